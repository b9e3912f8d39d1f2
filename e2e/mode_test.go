package e2e

import (
	"testing"

	"handoff/internal/core/team"
	"handoff/internal/rig"
)

// talk has a turn with impl, typed by the person.
func (c *crew) talk(prompt string) {
	c.T.Helper()
	c.Model.On(rig.Has(prompt), rig.Say("heard "+prompt))
	c.pane("impl").Submit(prompt)
	c.pane("impl").WaitFor("heard " + prompt)
	c.becomes("impl", "idle")
}

// comesBack restores impl, and returns its pane.
func (c *crew) comesBack() *rig.Pane {
	c.T.Helper()
	c.mentions(c.Handoff("restore").OK(), "Restored impl")
	c.ready("impl")
	return c.pane("impl")
}

// succeeds gives an agent a successor, and returns its pane once its first turn is over.
func (c *crew) succeeds(name string, flags ...string) *rig.Pane {
	c.T.Helper()
	c.Model.On(rig.Has("Continue from session handoff"), rig.Say("taken over"))
	c.Handoff(append([]string{"next", name, "--launch"}, flags...)...).OK()
	c.pane(name).WaitFor("taken over")
	c.becomes(name, "idle")
	return c.pane(name)
}

func TestClaudeComesBackInTheModeItWasLeftIn(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude, rig.Copilot))
	c.start("impl=claude --permission-mode acceptEdits")
	pane := c.pane("impl")
	pane.Keys("BTab")
	pane.WaitFor("plan mode on")
	c.talk("Plan the cart")
	c.Handoff("kill", "--yes").OK()
	pane = c.comesBack()
	pane.WaitFor("plan mode on")

	// From here on no prompt follows a change, so no hook tells of it.
	pane.Keys("BTab")
	pane.WaitFor("auto mode on")
	pane.Keys("BTab")
	pane.WaitFor("manual mode on")
	pane = c.succeeds("impl")
	pane.WaitFor("manual mode on")
	pane.Keys("BTab", "BTab")
	pane.WaitFor("plan mode on")
	c.Tmux("kill-server")
	c.becomes("impl", "gone")
	c.comesBack().WaitFor("plan mode on")

	c.succeeds("impl", "--client", "copilot").WaitFor("· Plan ·")
	c.succeeds("impl", "--client", "claude --permission-mode acceptEdits").WaitFor("accept edits on")
}

func TestCodexComesBackInTheModeItWasLeftIn(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.start("impl=codex --sandbox danger-full-access")
	c.talk("Look around")
	pane := c.pane("impl")
	pane.Submit("/permissions")
	pane.WaitFor("4. Read Only")
	pane.PressUntil("4", "requested: Read Only")
	tryToWrite := func(file string) {
		t.Helper()
		c.Model.On(rig.Has("Write "+file), rig.Shell("touch "+file), rig.Say("tried "+file))
		c.reaches(c.send("impl", "Write "+file), "read")
		c.pane("impl").WaitFor("tried " + file)
		c.becomes("impl", "idle")
		if c.Exists(file) {
			t.Fatalf("it could write %s", file)
		}
	}
	c.Handoff("kill", "--yes").OK()
	c.comesBack()
	tryToWrite("restored")
	c.succeeds("impl")
	tryToWrite("succeeded")
}

func TestCopilotComesBackInTheModeItWasLeftIn(t *testing.T) {
	c := newCrew(t, rig.With(rig.Copilot))
	c.start("impl=copilot --allow-all")
	c.talk("Look around")
	pane := c.pane("impl")
	pane.Submit("/allow-all off")
	pane.WaitFor("Interactive · Manual Approval")
	pane.Keys("BTab")
	pane.WaitFor("Plan · Manual Approval")
	c.Handoff("kill", "--yes").OK()
	c.comesBack().WaitFor("Plan · Manual Approval")
	c.pane("impl").WaitFor("ready for mail") // its launch is known for a ring in plan mode too
	c.succeeds("impl").WaitFor("Plan · Manual Approval")
}

func TestGeminiComesBackInTheModeItWasLeftIn(t *testing.T) {
	c := newCrew(t, rig.With(rig.Gemini))
	c.Handoff("setup", "--yes").OK()
	c.start("impl=gemini --yolo")
	pane := c.pane("impl")
	pane.Keys("C-y")
	pane.WaitFor("Shift+Tab to accept edits")
	c.talk("Look around")
	db := c.store()
	defer db.Close()
	c.Eventually("the courier to note the mode", func() bool {
		a, err := team.Get(db, "shop", "impl")
		return err == nil && a.Session.Mode == "default"
	})
	c.Tmux("kill-server")
	c.becomes("impl", "gone")
	pane = c.comesBack()
	pane.WaitFor("Shift+Tab to accept edits")
	pane.Keys("BTab")
	pane.WaitFor("auto-accept edits")
	c.succeeds("impl").WaitFor("auto-accept edits")
}
