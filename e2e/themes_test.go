package e2e

import (
	"strings"
	"testing"

	"handoff/internal/rig"
)

// Codex and Copilot CLI draw another input once their terminal tells its colours.
func TestMailIsTypedIntoAShadedInput(t *testing.T) {
	t.Parallel()
	for client, theme := range map[rig.Client]rig.Option{rig.Codex: rig.Dark, rig.Copilot: rig.Light} {
		t.Run(string(client), func(t *testing.T) {
			c := newCrew(t, rig.With(client), theme)
			c.start("impl=" + string(client))
			c.getsByKeys(client, "to an idle agent")

			// A person is attached from here on, and their draft ends in an empty row.
			pane := c.narrow("impl")
			person := pane.Attach()
			person.Paste("half a thought\n")
			pane.WaitFor("half a thought")
			c.Eventually("the draft holds a new session back", func() bool {
				return strings.Contains(c.Handoff("dispatch", "impl", "--fresh", "too early").Exits(1).Stderr, "holds a draft")
			})
			person.Keys("BSpace", "C-u")
			pane.WaitGone("half a thought")

			if client == rig.Codex { // After Esc its queue stays shut, so only keys reach it.
				gate := c.Model.Gate()
				c.Model.On(rig.Has("a long job"), rig.Say("done").Held(gate))
				c.send("impl", "a long job")
				gate.Wait()
				pane.WaitFor("esc to interrupt")
				pane.Keys("Escape")
				c.becomes("impl", "idle")
			}
			c.getsByKeys(client, "with a person attached")

			before := c.agent("impl").Session
			c.Handoff("dispatch", "impl", "--fresh", "for a new session").OK()
			c.Model.WaitFor(client, "for a new session")
			if c.agent("impl").Session == before || len(c.Model.Requests(rig.Has("half a thought"))) > 0 {
				t.Error("the session is the old one, or the draft was sent")
			}
		})
	}
}

// getsByKeys sends impl a note, demands that a typed ring brings it, and waits for the end of that turn.
func (c *crew) getsByKeys(client rig.Client, note string) {
	c.T.Helper()
	m := c.send("impl", note)
	c.mentions(c.Model.WaitFor(client, note).New, "handoff ring k")
	c.reaches(m, "read")
	c.becomes("impl", "idle")
}
