package succession

import (
	"cmp"
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/brief"
	"handoff/internal/client"
	"handoff/internal/platform/redact"
)

// scrubber removes the secrets that a session's tools printed. Repeated without its name, a password looks like any word.
type scrubber struct{ *strings.Replacer }

func cleaner(h *client.History) scrubber {
	const shortest = 6
	var secrets, pairs []string
	exposed := h.Exposed
	if h.Failure != nil {
		exposed = append(slices.Clone(exposed), h.Failure.Output)
	}
	for _, text := range exposed {
		cleared := strings.Split(redact.Text(text), "\n")
		for i, line := range strings.Split(text, "\n") {
			before, after, found := strings.Cut(cleared[min(i, len(cleared)-1)], redact.Mark)
			secret := strings.Trim(strings.TrimSuffix(strings.TrimPrefix(line, before), after), "\"' \r")
			if found && len(secret) >= shortest && !strings.Contains(secret, redact.Mark) {
				secrets = append(secrets, secret)
			}
		}
	}
	// Under a harmless name, a value in a file of secrets counts too, unless it reads like a plain word or a path.
	for _, text := range h.Exposed {
		for line := range strings.Lines(text) {
			_, value, _ := strings.Cut(line, "=")
			value = strings.Trim(value, "\"' \r\n")
			if len(value) >= 2*shortest && !strings.ContainsAny(value, ` /\`) && strings.Trim(value, "abcdefghijklmnopqrstuvwxyz") != "" {
				secrets = append(secrets, value)
			}
		}
	}
	slices.SortFunc(secrets, func(a, b string) int { return cmp.Compare(len(b), len(a)) }) // one may begin with another
	for _, secret := range secrets {
		pairs = append(pairs, secret, redact.Mark)
	}
	return scrubber{strings.NewReplacer(pairs...)}
}

func (s scrubber) text(text string) string { return brief.Clean(s.Replace(ansi.Strip(text))) }
func (s scrubber) line(text string) string { return brief.CleanLine(s.Replace(text)) }
func (s scrubber) code(text string) string { return brief.Code(s.Replace(text)) }
