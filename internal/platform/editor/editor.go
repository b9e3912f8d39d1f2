// Package editor has the person edit a text in their own editor.
package editor

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
)

// Draft is an edited text, and the file that holds it until it is discarded.
type Draft struct{ Path, Text string }

// Discard removes the file.
func (d Draft) Discard() { _ = os.Remove(d.Path) }

// Named returns the command of the person's editor, or "" if they have named none.
func Named(env proc.Env) string { return cmp.Or(env.Get("VISUAL"), env.Get("EDITOR")) }

// Edit opens a text in a temporary file whose name fits the pattern, and waits until the editor ends.
func Edit(env proc.Env, pattern, text string, in, out *os.File) (Draft, error) {
	f, err := os.CreateTemp("", pattern)
	if err != nil {
		return Draft{}, fmt.Errorf("make a file for the editor: %w", err)
	}
	defer f.Close()
	d := Draft{Path: f.Name()}
	if _, err := f.WriteString(text); err != nil {
		return d, fmt.Errorf("write a file for the editor: %w", err)
	}
	// The variable may hold arguments too, so a shell reads it, as for git.
	command := cmp.Or(Named(env), "vi")
	cmd := exec.Command("/bin/sh", "-c", command+` "$@"`, command, d.Path)
	cmd.Env, cmd.Stdin, cmd.Stdout, cmd.Stderr = env, in, out, out
	if err := cmd.Run(); err != nil {
		return d, fault.Refuse("the editor %s failed, so nothing was changed: %w", command, err).WithHint("the text is in %s", d.Path)
	}
	d.Text, err = files.ReadText(d.Path)
	return d, err
}
