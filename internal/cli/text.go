package cli

import (
	"os"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/project"
)

// text returns what a command is to say: its words, the file, or standard input when there are none or they are "-".
func (a *app) text(words []string, file string) (string, error) {
	fromStdin := len(words) == 0 || len(words) == 1 && words[0] == "-"
	switch {
	case file != "" && len(words) > 0:
		return "", fault.Refuse("there is both a text and --file").WithHint("give one of them")
	case file != "" && file != "-":
		if err := a.mayOpen(file); err != nil {
			return "", err
		}
		f, err := os.Open(file)
		if err != nil {
			return "", fault.Refuse("cannot read --file: %w", err).WithHint("check the path")
		}
		defer f.Close()
		return mail.ReadBody(f)
	case fromStdin:
		if isTerminal(a.in) {
			a.remark("Type the text, then Ctrl-D:")
		}
		return mail.ReadBody(a.in)
	}
	return strings.Join(words, " "), nil
}

// mayOpen keeps a model, whose client runs our commands without asking, from reading outside its lane through us.
func (a *app) mayOpen(path string) error {
	if sandbox() != "" {
		return nil // the sandbox decides
	}
	d, err := a.desk(".")
	if err != nil {
		return err
	}
	a.ensureCourier(d.Home)
	lane := project.Root(".")
	if d.Agent != nil {
		lane = delivery.LaneDir(d.Agent)
	}
	if !d.IsPerson() && !files.Within(lane, path) {
		return fault.Refuse("%s is outside your lane %s", path, lane).WithHint("give the text on standard input instead")
	}
	return nil
}
