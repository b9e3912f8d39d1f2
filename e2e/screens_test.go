package e2e

import (
	"context"
	"testing"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/rig"
	"handoff/internal/terminal/tmux"
)

// The rules are tried on the live clients, so a new version that draws otherwise fails here.
func TestOnlyAnEmptyInputReadsAsEmpty(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, kind rig.Client) {
		server, pane := tmux.Server{Env: c.Env()}, c.pane("impl")
		panes, err := server.Panes(context.Background())
		if err != nil {
			t.Fatal(err)
		}
		reads := func(what string, want func(client.ScreenState) bool) {
			c.Eventually(what, func() bool {
				view, err := server.Look(context.Background(), panes[0].Pane)
				return err == nil && want(clients.Named(string(kind)).ReadScreen(view.Screen, client.Session{}))
			})
		}
		empty := func(r client.ScreenState) bool { return r.Empty && r.Activity == client.Waiting }
		for _, width := range []string{"100", "50"} {
			c.Tmux("resize-pane", "-t", pane.ID, "-x", width)
			for _, draft := range []struct {
				what        string
				keys, clear []string
			}{
				{"one letter with the cursor on it", []string{"x", "Left"}, []string{"DC"}},
				{"a draft with the cursor at its start", []string{"a", "b", "C-a"}, []string{"DC", "DC"}},
				{"spaces", []string{"Space", "Space"}, []string{"BSpace", "BSpace"}},
				{"a draft whose first line is empty", []string{"C-j", "z", "C-a", "Left"}, []string{"DC", "DC"}},
				{"shell mode", []string{"!"}, []string{"BSpace"}},
				{"the slash menu", []string{"/"}, []string{"BSpace"}},
			} {
				reads("the input reads as empty", empty)
				for _, key := range draft.keys {
					before := pane.Styled() + pane.Format("#{cursor_x},#{cursor_y}")
					pane.Keys(key)
					c.Eventually(key+" is drawn", func() bool { return pane.Styled()+pane.Format("#{cursor_x},#{cursor_y}") != before })
				}
				reads(draft.what+" does not read as empty", func(r client.ScreenState) bool { return !r.Empty })
				pane.Keys(draft.clear...)
			}
		}
		reads("the input reads as empty", empty)
		pane.Submit("/model")
		reads("a picker reads as a dialog", func(r client.ScreenState) bool { return r.Activity == client.Asking })
		m := c.send("impl", "behind a picker")
		c.held(m, "dialog open")
		pane.Keys("Escape")
		c.reaches(m, "read")
	})
}
