package project

import (
	"crypto/sha256"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/files"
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

// written is the briefs that were last written to one path, as digests.
type written struct {
	Start string   `json:"start"` // the first lines, which name the session
	Texts []string `json:"texts"`
}

func digests(brief []byte) (start, whole string) {
	text := []byte(strings.TrimSpace(files.Text(brief)))
	return fmt.Sprintf("%.8x", sha256.Sum256(text[:min(len(text), 96)])), fmt.Sprintf("%.8x", sha256.Sum256(text))
}

func readWritten(root, path string) (w written, record string) {
	record = filepath.Join(root, Folder, fmt.Sprintf("written-%.4x.json", sha256.Sum256([]byte(files.Real(path)))))
	_ = ReadJSON(record, &w) // with no record, nothing counts as edited
	return w, record
}

// NoteWritten remembers the brief that was written to path.
func NoteWritten(root, path string, brief []byte) error {
	const remembered = 200
	if err := Prepare(root); err != nil {
		return err
	}
	w, record := readWritten(root, path)
	start, whole := digests(brief)
	return WriteJSON(record, written{start, append(w.Texts[max(0, len(w.Texts)-remembered):], whole)})
}

// WasWritten reports whether data is exactly one of the briefs that were written to path.
func WasWritten(root, path string, data []byte) bool {
	w, _ := readWritten(root, path)
	_, whole := digests(data)
	return slices.Contains(w.Texts, whole)
}

// Edited reports whether data, read from path, is a brief that was written there and then changed by somebody.
// An earlier brief or another session's, which git may have checked out, is not.
func Edited(root, path string, data []byte) bool {
	w, _ := readWritten(root, path)
	start, whole := digests(data)
	return start == w.Start && !slices.Contains(w.Texts, whole)
}
