package e2e

import (
	"testing"

	"handoff/internal/rig"
)

func TestRigTerminalAnswersColourQueries(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		theme rig.Option
		want  string
	}{"dark": {rig.Dark, "rgb:1b1b/1f1f/2727"}, "light": {rig.Light, "rgb:fbfb/fafa/f7f7"}} {
		t.Run(name, func(t *testing.T) {
			w := rig.New(t, c.theme, rig.AsUser)
			ask := []string{"sh", "-c", `stty -icanon -echo; printf '\033]11;?\007'; cat -v`}
			w.Open(ask...).WaitFor(c.want)
			w.Terminal(rig.Cmd{Args: ask}).WaitFor(c.want)
		})
	}
}
