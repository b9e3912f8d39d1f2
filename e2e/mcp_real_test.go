package e2e

import (
	"testing"

	"handoff/internal/rig"
)

func TestASubagentTakesNoMailByTheTool(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.Handoff("setup", "--yes").OK()
	c.start("impl=claude")
	parent, subagent := c.Model.Gate(), c.Model.Gate()
	c.Model.On(rig.Has("delegate it"), rig.Call("Agent", arguments{"description": "search", "prompt": "you are the subagent"}))
	c.Model.On(rig.Has("you are the subagent"), rig.Call("mcp__handoff__inbox", nil).Held(subagent))
	c.Model.On(rig.Has("Async agent launched"), rig.Say("waiting").Held(parent))
	c.pane("impl").Submit("delegate it")
	parent.Wait()
	subagent.Wait()
	m := c.send("impl", "for the main agent")
	subagent.Open()
	c.Model.WaitFor(rig.Claude, "A subagent takes no mail")
	parent.Open()
	c.reaches(m, "read")
	c.once("impl", "for the main agent", "delegate it")
}
