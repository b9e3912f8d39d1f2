package e2e

import (
	"testing"
	"time"

	"handoff/internal/rig"
)

func TestAWeeklyLimitIsShownAndWaitedOut(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.Subscribe()
	c.start("impl=claude")
	resets := time.Now().Add(72 * time.Hour).Truncate(time.Minute)
	c.Model.Always(rig.Any, rig.SubscriptionLimit(rig.Week, resets))
	pane := c.pane("impl")
	pane.Submit("Build the cart")
	pane.WaitFor("Stop and wait for limit to reset")

	m := c.send("impl", "Mind the cents")
	c.held(m, "usage limit; its dialog waits for the person")
	if state := c.agent("impl").State; state != "limited" {
		t.Errorf("at the dialog it is %s", state)
	}
	pane.Dismiss("Stop and wait for limit to reset")
	c.held(m, "it is woken at "+resets.Format("2006-01-02 15:04"))
}

func TestCodexIsRungAtTheResetThatItNames(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.start("impl=codex")
	resets := time.Now().Add(72 * time.Hour).Truncate(time.Minute)
	c.Model.Always(rig.Any, rig.Limit(resets))
	c.pane("impl").Submit("Go on")
	c.becomes("impl", "limited")
	c.Program("claude", "exit 1")
	c.mentions(c.Handoff().OK(), "at its usage limit", "handoff next impl --launch --client claude")
	c.held(c.send("impl", "Mind the cents"), "it is woken at "+resets.Format("2006-01-02 15:04"))
}

// Claude Code goes on by itself up to two minutes after the reset, so this test takes that long.
func TestASucceededSessionStaysStillWhenItsLimitResets(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.Subscribe()
	c.start("impl=claude")
	old := c.agent("impl")
	c.Model.On(rig.Has("Build the cart"), rig.Compute(func(rig.Request) rig.Reply {
		return rig.SubscriptionLimit(rig.FiveHours, time.Now().Add(15*time.Second))
	}))
	pane := c.Pane(old.Pane)
	pane.Submit("Build the cart")
	pane.WaitFor("Continuing automatically")
	c.Handoff("next", "impl", "--launch", "--client", c.standIn("impl")).OK()
	asked := len(c.Model.Requests(rig.Session(old.Session)))

	c.Eventually("the limit to reset", func() bool { return !pane.Shows("Continuing automatically at") })
	rig.Poll(func() bool { return !pane.Shows("Continuing") }) // the longest delay outlasts one wait
	pane.WaitFor("a successor has taken over")
	if now := len(c.Model.Requests(rig.Session(old.Session))); now != asked {
		t.Errorf("the old session called its model %d more times", now-asked)
	}
}

func TestASucceededSessionNeverWorksAgain(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		if client == rig.Gemini {
			c.Handoff("setup", "--yes").OK()
		}
		unasked := map[rig.Client]string{rig.Gemini: " --yolo", rig.Copilot: " --allow-all"}
		c.start("impl=" + string(client) + unasked[client])
		old := c.agent("impl")
		pane, gate := c.Pane(old.Pane), c.Model.Gate()
		c.Model.On(rig.Has("Build the cart"), rig.Shell("echo step one").Held(gate), rig.Say("I stop here"))
		pane.Submit("Build the cart")
		gate.Wait()
		c.Handoff("next", "impl", "--launch", "--defer", "turn", "--client", c.standIn("impl")).OK()
		gate.Open()
		if client == rig.Claude { // its hooks can end the turn
			pane.WaitFor("Change nothing more")
		} else {
			c.Model.WaitFor(client, "Change nothing more")
			pane.WaitFor("I stop here")
		}

		// Not even the end of its successor brings it back.
		pane.Paste("One more thing")
		pane.WaitFor("One more thing")
		c.ready("impl")
		c.pane("impl").Close()
		c.becomes("impl", "gone")
		pane.SubmitDraft()
		pane.WaitFor("all the same")
		if n := c.Model.Count(client, "One more thing"); n != 0 || c.agent("impl").State != "gone" {
			t.Errorf("its model got the prompt %d times, and impl is %+v", n, c.agent("impl"))
		}

		if client == rig.Claude {
			pane.Keys("C-u") // the refused prompt is put back
			pane.Type("!")
			pane.WaitFor("shell mode")
			pane.Submit("handoff claim elder")
			c.Eventually("it has a name", func() bool { return c.stored("elder").Session == old.Session })
			c.becomes("elder", "idle")
			pane.Submit("Back to work")
			c.Model.WaitFor(client, "Back to work")
		}
	}, rig.Claude, rig.Codex, rig.Gemini, rig.Copilot)
}
