package e2e

import (
	"strings"
	"testing"

	"handoff/internal/rig"
)

func TestAnApprovedWorkerIsWokenToReport(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"merge_needs_approval": true}`)
	c.start("--worktrees", c.puppet("lead"),
		c.standIn("w",
			map[string]any{"when": `Only approved work is merged`, "run": []string{"sh", "-c", "echo x > x && handoff lane commit -m X && handoff handback built"}},
			map[string]any{"when": `still waits for your report: handoff reply (\w+)`, "run": []string{"handoff", "reply", "$1", "ready to land"}}),
		c.standIn("audit", map[string]any{"when": `\] handback \w+ from`, "run": []string{"handoff", "verdict", "approve"}}))
	c.as("lead", "handoff dispatch w 'add x'")
	if report := c.logged("ready to land"); report.To != "lead" {
		t.Errorf("the report is %+v", report)
	}
	c.mentions(c.Handoff("merge", "w").OK(), "Merged w into main")
}

func TestATakeOverKnowsWhoWaitsForWhom(t *testing.T) {
	c := newCrew(t)
	c.start("--worktrees", c.puppet("lead"), c.standIn("w"))
	c.as("lead", "handoff dispatch w --fresh 'count the stock'")
	task := c.logged("Work only in your lane w")
	c.reaches(task, "read")

	worker := c.as("lead", "handoff next w")
	holds(t, "the worker's prompt", worker, "not for you", "Project `shop` in", "answer that mail")
	lacks(t, "the worker's prompt", worker, "end your turn", "GitHub")
	holds(t, "the chain", c.Handoff("chain", "w").OK(), "count the stock")
	holds(t, "the orchestrator's document", c.next("", "lead").Text, "task "+task.ID+` to w: "count the stock"`)
}

func TestALaunchPromptIsNoGoal(t *testing.T) {
	c := newCrew(t)
	c.pastSession("second", c.next("").Prompt)
	lacks(t, "the second document", c.next("").Text, "last asked for", "This is S2")
}

func TestAnAgentInItsOwnTerminal(t *testing.T) {
	c := newCrew(t)
	c.Terminal(rig.Cmd{Args: []string{"handoff", "run", "impl=stand-in"}})
	c.ready("impl")
	if out := c.Handoff("restore").OK(); !strings.Contains(out, "already running") || strings.Contains(out, "tmux session") {
		t.Errorf("restore opened no session, and says:\n%s", out)
	}
	c.mentions(c.Handoff("dispatch", "impl", "--fresh", "a task").Exits(1).Stderr, "leave --fresh out")
	lacks(t, "the chain after a refusal", c.Handoff("chain").OK(), "set aside")
}

func TestOnlySkillsPromiseNoTeam(t *testing.T) {
	c := newCrew(t)
	done := c.Handoff("setup", "--only", "skills", "--client", "claude", "--yes").Exits(0).Stderr
	holds(t, "setup's last word", done, "/handoff")
	lacks(t, "setup's last word", done, "handoff claim")
	c.mentions(c.Handoff("decide", "Use SQLite").Exits(1).Stderr, "`handoff decide TITLE --context WHY`")
}
