package terminals

import (
	"testing"

	"handoff/internal/platform/proc"
)

func TestInheritedVariablesOfAnOuterTerminalDoNotCount(t *testing.T) {
	const inITerm = "ITERM_SESSION_ID=w0t1p2:ABC"
	for name, c := range map[string]struct {
		env  proc.Env
		want string
	}{
		"iTerm2":                        {proc.Env{inITerm, "TERM_PROGRAM=iTerm.app"}, "ABC"},
		"tmux inside iTerm2":            {proc.Env{inITerm, "TMUX=/s,0,0", "TMUX_PANE=%1"}, "%1"},
		"an editor opened from iTerm2":  {proc.Env{inITerm, "TERM_PROGRAM=vscode"}, ""},
		"a terminal that we cannot use": {proc.Env{}, ""},
	} {
		if got := Here(c.env).ID; got != c.want {
			t.Errorf("%s: the pane is %q", name, got)
		}
	}
}
