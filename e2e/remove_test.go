package e2e

import (
	"testing"

	"handoff/internal/rig"
)

func TestRemoveTellsWhoIsOwedAnAnswerThoughNoProcessWasProved(t *testing.T) {
	c := newCrew(t)
	// A client with no terminal may be a daemon, so its session is known by its id alone.
	c.Run("env", "CODEX_THREAD_ID=0199", "handoff", "claim", "far").OK()
	task := c.send("far", "Count the stock", "--type", "task")
	c.Handoff("remove", "far", "--force").OK()
	c.logged("without answering your task " + task.ID)
}

func TestRemoveWaitsForWhatTheClientStarted(t *testing.T) {
	c := newCrew(t)
	// Its child outlives it, and then leaves behind a process that was not there when the removal began.
	c.Program("parent", `(trap '' HUP; touch ~/up; while kill -0 $$; do sleep 0.05; done; sleep 1; sleep 1 &) & exec cat`)
	c.Write("~/.handoffrc", `{"agents": {"parent": {"command": "parent"}}}`)
	c.Handoff("start", "--worktrees", "parent").OK()
	c.Eventually("its child runs", func() bool { return c.Exists("~/up") })
	c.mentions(c.Handoff("remove", "parent").OK(), "Closed the lane parent")
}

func TestRemoveGivesTheTerminalBackFromCodex(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	own := c.Open("bash")
	c.atShell(own)
	own.Type("handoff run guest=codex\r")
	own.AcceptHookReview()
	own.WaitFor("ready for mail")
	c.Handoff("remove", "guest", "--force").OK()
	c.Eventually("the shell's screen is back", func() bool { return own.Format("#{alternate_on}") == "0" })
}

func TestRemoveLeavesNoNoticeForTheNextAgent(t *testing.T) {
	c := newCrew(t)
	c.start("--worktrees", "api=stand-in")
	c.commitIn("~/shop_api", "cart", "x")
	c.Handoff("merge", "api").OK()
	var removed struct{ Unread int }
	if c.Handoff("remove", "api", "--json").JSON(&removed); removed.Unread != 0 {
		t.Errorf("it leaves %+v", c.log())
	}
}
