package e2e

import (
	"context"
	"errors"
	"testing"

	"handoff/internal/rig"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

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
			ctx, server, pane := context.Background(), tmux.Server{Env: c.Env()}, c.pane("impl")
			panes, err := server.Panes(ctx)
			if err != nil {
				t.Fatal(err)
			}
			seen, err := server.Look(ctx, panes[0].Pane)
			if err != nil {
				t.Fatal(err)
			}
			change(c, pane)
			keys := c.watchKeys()
			enter, paste := server.Enter(ctx, panes[0].Pane, seen), server.Paste(ctx, panes[0].Pane, seen, "a ring")
			if name == "nothing" {
				pane.WaitFor("» a ring")
			} else if !errors.Is(enter, terminal.ErrChanged) || !errors.Is(paste, terminal.ErrChanged) || keys() != 0 {
				t.Errorf("Enter: %v; paste: %v; %d keys", enter, paste, keys())
			}
		})
	}
}
