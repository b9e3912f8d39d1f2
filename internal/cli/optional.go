package cli

import (
	"slices"
	"strings"

	"handoff/internal/core/mail"
	"handoff/internal/platform/proc"
)

// optionalText is text for a command that may have none. With no words, no file and no "-", it reads standard input
// only if that is of one of the given kinds, so that it neither waits at a terminal nor swallows the list of a loop.
func (a *app) optionalText(words []string, file string, reads ...proc.Input) (string, error) {
	if len(words) == 0 && file == "" {
		input := proc.InputOf(a.in)
		if input == proc.NoInput {
			return "", nil
		}
		if !slices.Contains(reads, input) {
			a.remark("note: standard input was not read, since it may be meant for another command; add - to take the text from it")
			return "", nil
		}
	}
	text, err := a.text(words, file)
	if err != nil || strings.TrimSpace(text) == "" {
		return "", err
	}
	return text, mail.CheckBody(text) // JSON would mend bad bytes on the way through a spool
}
