package project

import (
	"strings"

	"handoff/internal/files"
)

// IsBrief reports whether data begins like a HANDOFF.md or a HANDOFF.json.
func IsBrief(data []byte) bool {
	start := strings.TrimSpace(files.Text(data[:min(len(data), 256)]))
	if rest, ok := strings.CutPrefix(start, "{"); ok {
		return strings.HasPrefix(strings.TrimSpace(rest), `"handoff_version"`)
	}
	rest, ok := strings.CutPrefix(start, "---")
	return ok && strings.HasPrefix(strings.TrimSpace(rest), "handoff_version:")
}
