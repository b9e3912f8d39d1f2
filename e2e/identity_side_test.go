package e2e

import (
	"strings"
	"testing"

	"handoff/internal/rig"
)

func TestACodexSideChatIsNotTheAgent(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.start("impl=codex")
	main := c.talksTo("impl", "remember the tulips").Session
	pane := c.pane("impl")
	pane.Submit("/side")
	pane.WaitFor("Ask a follow-up")
	side := c.asks("impl", "a question on the side", rig.Shell("handoff inbox; handoff claim impl")).Session
	c.Model.Wait(rig.Session(side).And(func(r rig.Request) bool { return len(r.Results) > 0 }))

	m := c.send("impl", "a task for the main thread", "--type", "task")
	c.reaches(m, "read")
	if got := c.Model.Wait(rig.Has(m.ID)).Session; got != main || c.stored("impl").Session != main {
		t.Fatalf("the task went to %s; the main thread is %s, the side chat %s", got, main, side)
	}
	c.becomes("impl", "idle")
	c.talksTo("impl", "one more word on the side")
	for what, h := range map[string]handedOff{"impl's document": c.next("", "impl"), "the folder's latest": c.next("")} {
		holds(t, what, h.Prompt, "remember the tulips")
		lacks(t, what, h.Text, "on the side")
	}

	c.Handoff("kill", "--yes").OK()
	c.Handoff("restore", "--detach").OK()
	c.ready("impl")
	c.once("impl", "remember the tulips")
	if r := c.Model.Latest(rig.Has("the last word")); r.Session != main {
		t.Errorf("restore brought back %s, and the main thread is %s", r.Session, main)
	}
}

func TestCodexKeepsItsNameFromAThreadOfTheModelsAndFollowsCd(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.start("impl=codex")
	pane := c.pane("impl")
	gate := c.Model.Gate()
	c.Model.On(rig.Has("an errand of its own"), rig.Say("working").Held(gate))
	main := c.asks("impl", "start a task", rig.Call("mcp__codex_tui.create_thread", arguments{"prompt": "an errand of its own"})).Session
	pane.Choose("1. Allow")
	gate.Wait()
	m := c.send("impl", "for the agent")
	gate.Open()
	c.reaches(m, "read")
	if got := c.Model.Wait(rig.Has(m.ID)).Session; got != main {
		t.Fatalf("the mail went to %s, and the agent's thread is %s", got, main)
	}
	lacks(t, "the other thread", c.Model.Wait(rig.Has("an errand of its own")).Text, "You are the agent")

	c.becomes("impl", "idle")
	c.followsInto("/cd", "Working directory changed")
	c.mentions(c.Model.Latest(rig.Has("carry on there")).New, `You are the agent "impl"`)
}

// followsInto has the person move impl to another worktree with a command of its client, and demands that handoff follows.
func (c *crew) followsInto(command, confirmation string) {
	c.T.Helper()
	tree := c.Path("apart")
	c.Git("worktree", "add", "-q", tree)
	c.Write(tree+"/coupon.txt", "1\n")
	c.pane("impl").Submit(command + " " + tree)
	c.pane("impl").WaitFor(confirmation)
	c.talksTo("impl", "carry on there")
	c.Eventually("impl works in the worktree", func() bool { return c.stored("impl").Dir == tree })
	c.mentions(c.next("", "impl", "--dry-run").Text, "branch `apart`", "coupon.txt")
}

func TestCopilotFollowsCwdAndItsSubagentTakesNoMail(t *testing.T) {
	c := newCrew(t, rig.With(rig.Copilot))
	c.start("impl=copilot --allow-all")
	c.followsInto("/cwd", "Changed working directory")
	c.subagentLeavesMail(rig.Call("task", arguments{"name": "errand", "prompt": "an errand", "agent_type": "general-purpose", "description": "An errand"}),
		rig.Say("errand done"))
}

func TestAGeminiSubagentCannotFetchItsParentsMail(t *testing.T) {
	c := newCrew(t, rig.With(rig.Gemini))
	c.Handoff("setup", "--yes").OK()
	c.start("impl=gemini --yolo")
	c.subagentLeavesMail(rig.Call("invoke_agent", arguments{"agent_name": "generalist", "prompt": "an errand"}),
		rig.Call("complete_task", arguments{"result": "errand done"}))
}

// subagentLeavesMail has a subagent of impl run `handoff inbox` while mail waits, and demands that impl itself gets the mail.
func (c *crew) subagentLeavesMail(delegate, finish rig.Reply) {
	c.T.Helper()
	gate := c.Model.Gate()
	c.Model.On(rig.Has("delegate this"), delegate, rig.Shell("handoff inbox").Held(gate), finish)
	c.send("impl", "delegate this")
	gate.Wait()
	m := c.send("impl", "for the agent itself")
	gate.Open()
	c.reaches(m, "read")
	for _, r := range c.Model.Requests(rig.Has("for the agent itself")) {
		if !strings.Contains(r.Text, "delegate this") {
			c.T.Errorf("the subagent was given the mail:\n%s", r.New)
		}
	}
	c.once("impl", "for the agent itself")
}
