package e2e

import (
	"context"
	"errors"
	"strings"
	"testing"

	"handoff/internal/rig"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

// lookAtFirstPane looks as the guard does, and returns a function that presses Enter and pastes on the strength of that look.
func (c *crew) lookAtFirstPane() func() (enter, paste error) {
	ctx, server := context.Background(), tmux.Server{Env: c.Env()}
	panes, err := server.Panes(ctx)
	if err != nil {
		c.T.Fatal(err)
	}
	seen, err := server.Look(ctx, panes[0].Pane)
	if err != nil {
		c.T.Fatal(err)
	}
	return func() (error, error) {
		return server.PressIfUnchanged(ctx, panes[0].Pane, seen, terminal.Enter), server.Paste(ctx, panes[0].Pane, seen, "a ring")
	}
}

// Between the guard's look and its keys, the server itself checks once more.
func TestNoKeyGoesOutIfThePaneChangedSinceItWasSeen(t *testing.T) {
	for name, change := range map[string]func(c *crew, pane *rig.Pane){
		"nothing":      func(*crew, *rig.Pane) {},
		"typing":       func(_ *crew, pane *rig.Pane) { pane.Type("x"); pane.WaitFor("» x") },
		"copy mode":    func(c *crew, pane *rig.Pane) { c.Tmux("copy-mode", "-t", pane.ID) },
		"synchronized": func(c *crew, pane *rig.Pane) { c.Tmux("set-option", "-w", "-t", pane.ID, "synchronize-panes", "on") },
		"exit": func(c *crew, pane *rig.Pane) {
			pane.Submit("/exit")
			c.Eventually("a shell runs", func() bool { return pane.Format("#{pane_current_command}") == "bash" })
		},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.start(c.standIn("impl"))
			pane, press := c.pane("impl"), c.lookAtFirstPane()
			change(c, pane)
			keys := c.watchKeys()
			enter, paste := press()
			if name == "nothing" {
				pane.WaitFor("» a ring")
			} else if !errors.Is(enter, terminal.ErrChanged) || !errors.Is(paste, terminal.ErrChanged) || keys() != 0 {
				t.Errorf("Enter: %v; paste: %v; %d keys", enter, paste, keys())
			}
		})
	}
}

// Here tmux shows an idle screen, as it was a moment before, for as long as no paste is on record.
func TestADialogThatOpensWhileAPasteIsRecordedGetsNoKey(t *testing.T) {
	c := newCrew(t)
	rig.NeedProgram(t, "python3")
	tmuxPath := c.Run("sh", "-c", `readlink -f "$(command -v tmux)"`).OK()
	c.Program("tmux", `case "$*" in *capture-pane*)
	if [ -e ~/idle ] && ! python3 -c 'import sqlite3, sys
sys.exit(not sqlite3.connect(sys.argv[1]).execute("SELECT json_extract(data, ?) FROM agents", ["$.ring.typed"]).fetchone()[0])' `+storeFile+`
	then exec cat ~/idle; fi
	[ ! -e ~/note ] || { `+tmuxPath+` "$@" > ~/seen.$$; cat ~/seen.$$; exec mv ~/seen.$$ ~/seen; };;
esac
exec `+tmuxPath+` "$@"`)
	c.start(c.standIn("impl", rule{"when": "ask me", "dialog": true}, rule{"when": "fill", "say": strings.Repeat("line\n", 200) + "full"}))
	pane := c.pane("impl")
	pane.Submit("fill") // on a full screen its dialog leaves the cursor where it was
	pane.WaitFor("full")
	c.becomes("impl", "idle")
	c.Handoff("courier", "stop").OK()
	c.Write("~/note", "")
	c.Run("env", "HANDOFF_COURIER=off", "handoff", "status").OK()
	idle := c.Read("~/seen")
	pane.Submit("ask me")
	pane.WaitFor("Allow this")
	c.Write("~/idle", idle)
	c.sql(`UPDATE agents SET data = json_set(data, '$.state', 'idle', '$.turn.running', json('false'))`)
	keys := c.watchKeys()
	c.send("impl", "mail behind a dialog")
	c.Eventually("the guard has looked again", func() bool { return strings.Contains(c.courierLog(), "held: dialog open") || keys() > 0 })
	if keys() > 0 || !pane.Shows("Allow this") {
		t.Errorf("the dialog got %d keys", keys())
	}
}
