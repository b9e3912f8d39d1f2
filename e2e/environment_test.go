package e2e

import (
	"testing"

	"handoff/internal/rig"
)

func TestOurPanesHaveTheEnvironmentOfStartUnderEveryShell(t *testing.T) {
	t.Parallel()
	const posix = "export PATH=/usr/bin:/bin FROM_PROFILE=read\n"
	for shell, profile := range map[string][2]string{
		"bash": {"~/.bash_profile", posix},
		"sh":   {"~/.profile", posix},
		"zsh":  {"~/.zprofile", posix},
		"fish": {"~/.config/fish/config.fish", "set -gx PATH /usr/bin /bin; set -gx FROM_PROFILE read\n"},
	} {
		t.Run(shell, func(t *testing.T) {
			c := newCrew(t)
			rig.NeedProgram(t, shell)
			c.Setenv("SHELL", c.Run("sh", "-c", "command -v "+shell).OK())
			c.Write(profile[0], profile[1])
			c.Write("~/.zshrc", "")
			c.Do(rig.Cmd{Args: []string{"tmux", "new-session", "-d", "-s", "older", "cat"}, Env: []string{"OF_SERVER=leaked"}}).OK()
			c.Setenv("OF_START", "kept")
			c.start("impl=stand-in")
			agent := c.pane("impl")
			agent.Keys("C-d")
			c.becomes("impl", "gone")
			for label, pane := range map[string]*rig.Pane{"control": c.labelled("control"), "impl": agent} {
				c.Eventually("a shell in "+label, func() bool { return pane.Format("#{cursor_x}") != "0" && pane.Format("#{alternate_on}") == "0" })
				pane.Type(`handoff send user "` + label + ` $FROM_PROFILE $OF_START $OF_SERVER."` + "\r")
				c.mentions(c.logged(label+" ").Body, label+" read kept .")
			}
		})
	}
}
