package succession

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/brief"
	"handoff/internal/platform/redact"
)

// scrubber clears text of secrets, and also of those that a session's tools printed. Repeated without its name,
// a password looks like any word.
type scrubber struct{ *strings.Replacer }

func scrubberFor(h *history) scrubber {
	secrets := redact.ValuesIn(h.Exposed...)
	if h.Failure != nil {
		secrets = slices.Concat(secrets, redact.SecretsIn(h.Failure.Output))
	}
	return scrubber{redact.Replacer(secrets)}
}

func (s scrubber) text(text string) string { return brief.Clean(s.Replace(ansi.Strip(text))) }
func (s scrubber) line(text string) string { return brief.CleanLine(s.Replace(text)) }
func (s scrubber) code(text string) string { return brief.Code(s.Replace(text)) }
