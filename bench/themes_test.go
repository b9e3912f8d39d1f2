//go:build bench

package bench

import (
	"fmt"
	"testing"
	"time"

	"handoff/internal/rig"
)

// toIdleAgent starts a client on a terminal of its own, and returns a run that lasts from `send` until its model has the text.
func toIdleAgent(t *testing.T, client rig.Client, theme rig.Option) func() sample {
	w := rig.New(t, rig.With(client), theme)
	var started struct{ Agents []struct{ Pane string } }
	w.Handoff("start", "--json", "impl="+string(client)).JSON(&started)
	if client == rig.Codex {
		w.Pane(started.Agents[0].Pane).AcceptHookReview()
	}
	return func() sample {
		idle(w, "impl")
		time.Sleep(2 * time.Second) // Claude Code's socket takes one message in two seconds.
		start := time.Now()
		text := fmt.Sprintf("probe %d.", start.UnixMilli())
		w.Handoff("send", "impl", text).OK()
		return sample{wall: ms(w.Model.WaitFor(client, text).At.Sub(start))}
	}
}

// Codex and Copilot CLI draw a shaded input on a terminal that answers colour queries, and plain rules on any other.
func TestMailOnAColourTerminal(t *testing.T) {
	for _, client := range []rig.Client{rig.Claude, rig.Codex, rig.Copilot} {
		t.Run(string(client), func(t *testing.T) {
			colour, plain := interleave(9, toIdleAgent(t, client, rig.Dark), toIdleAgent(t, client, rig.NoColours))
			report(row{name: "mail to an idle " + string(client) + ": colour terminal, against plain rules", unit: "ms", ours: colour.wall, baseline: plain.wall, maxExtra: 100})
		})
	}
}
