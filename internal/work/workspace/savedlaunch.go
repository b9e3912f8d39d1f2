package workspace

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal/terminals"
)

// save writes the launch to a file, for `handoff launch` to take up in a new pane, and returns the file's path.
// The file holds only the variables that we added: the person's may have secrets, and reach the pane through a pipe.
func (l Launch) save() (string, error) {
	l.Session = l.storedSession()
	l.Argv = hideSecrets(l.Env, l.Argv...)
	l.Env = slices.DeleteFunc(slices.Clone(l.Env), func(variable string) bool { return slices.Contains(l.shellEnv, variable) })
	data, err := json.Marshal(l)
	if err != nil {
		return "", fmt.Errorf("encode the launch of %s: %w", l.Name, err)
	}
	path := filepath.Join(l.Session.Files, "launch-"+mail.NewID()+".json")
	// The file is of no use after a crash, so it is not synced.
	if err := os.WriteFile(path, data, 0o600); err != nil {
		_ = os.Remove(path) // A part of it may have been written.
		return "", fmt.Errorf("save the launch of %s: %w", l.Name, err)
	}
	return path, nil
}

// takeSavedLaunch reads and removes the file that save wrote. paneEnv gives the rest of the environment.
func takeSavedLaunch(path string, paneEnv proc.Env) (Launch, error) {
	usedUp := func(err error) error {
		return fault.Refuse("this launch is used up: %w", err).WithHint("run `handoff start` again")
	}
	data, err := files.Read(path, files.MaxText)
	if err != nil {
		return Launch{}, usedUp(err)
	}
	var l Launch
	if json.Unmarshal(data, &l) != nil || l.Session.Files != filepath.Dir(path) || l.Path == "" {
		return Launch{}, fault.Refuse("%s is no launch of handoff's", path).WithHint("start an agent with `handoff start` or `handoff run`")
	}
	if err := os.Remove(path); err != nil {
		return Launch{}, usedUp(err)
	}
	l.Env = paneEnv.With(l.Env...)
	l.pane = terminals.Here(paneEnv)
	l.Argv, err = fillSecrets(l.Env, l.Argv...)
	return l, err
}

// ExecSaved replaces this process, which runs in a new pane, with the client of a saved launch. It returns only on failure.
func ExecSaved(ctx context.Context, paneEnv proc.Env, path string) error {
	l, err := takeSavedLaunch(path, paneEnv)
	if err != nil {
		return err
	}
	svc, err := delivery.Open(l.Home)
	if err != nil {
		return err
	}
	return l.becomeClient(ctx, svc, paneEnv)
}
