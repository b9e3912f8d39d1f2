package e2e

import (
	"strings"
	"testing"

	"handoff/internal/rig"
)

// byHand starts a client as a person would, with no arguments.
func (c *crew) byHand(client rig.Client) *rig.Pane {
	c.T.Helper()
	pane := c.Open(string(client))
	if client == rig.Codex && !c.reviewed {
		pane.AcceptHookReview()
		c.reviewed = true
	}
	pane.WaitPrompt(client)
	return pane
}

func onEach(t *testing.T, test func(t *testing.T, c *crew, client rig.Client), clients ...rig.Client) {
	t.Parallel()
	for _, client := range clients {
		t.Run(string(client), func(t *testing.T) { test(t, newCrew(t, rig.With(client)), client) })
	}
}

func TestSetupLetsASessionClaimAName(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		c.SetJSON(rig.ClaudeSettings, []string{}, "permissions", "allow")
		c.Handoff("setup", "--yes").OK()
		c.Model.On(rig.Has("join the team"), rig.Shell("handoff claim impl"), rig.Say("joined"))
		c.byHand(client).Submit("join the team")
		if r := c.Model.Wait(rig.Has("join the team")); !strings.Contains(string(r.Raw), "handoff-brief") {
			t.Error("the model was not offered our skills")
		}
		c.ready("impl")
		c.reaches(c.send("impl", "a first letter"), "read")
		c.once("impl", "a first letter")
	}, rig.Claude, rig.Codex)
}
