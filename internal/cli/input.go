package cli

import (
	"bufio"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/core/mail"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
)

// text returns what a command is to say: its words, the file, or standard input when there are no words or they are "-".
func (a *app) text(words []string, file string) (string, error) {
	switch {
	case file != "" && len(words) > 0:
		return "", fault.Refuse("there is both a text and --file").WithHint("give one of them")
	case file != "" && file != "-":
		return op.ReadBodyFile(a.ctx, a.here(), file)
	case len(words) == 0 || slices.Equal(words, []string{"-"}):
		if isTerminal(a.in) {
			a.remark("Type the text, then Ctrl-D:")
		}
		return mail.ReadBody(a.in)
	}
	return strings.Join(words, " "), nil
}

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
	// The text is checked here, since JSON would mend bad bytes on the way through a spool.
	return text, mail.CheckBody(text)
}

// agree asks a person at a terminal a question whose default answer is no. Without a terminal the answer is no.
func (a *app) agree(format string, args ...any) bool {
	if !isTerminal(a.in) {
		return false
	}
	fmt.Fprintf(a.err, format+" [y/N] ", args...)
	answer, _ := bufio.NewReader(a.in).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
