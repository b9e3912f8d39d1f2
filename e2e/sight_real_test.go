package e2e

import (
	"strconv"
	"strings"
	"testing"
	"time"

	"handoff/internal/rig"
)

const (
	takeIssue = `gh issue edit --add-label "in progress" `
	fakeGH    = `case "$*" in *13) exit 1;; esac`
)

func TestStatusLineInClaudeCode(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.Program("gh", fakeGH)
	c.TrustFolder(c.Path("~/shop_impl"))
	c.start("--worktrees", "impl=claude")
	pane := c.pane("impl")
	pane.WaitFor("impl ~/shop_impl impl [shop_impl] [Opus")

	c.Model.On(rig.Has("take it"), rig.Shell(takeIssue+"42"), rig.Shell(takeIssue+"13"), rig.Shell("git -C ../shop status"), rig.Say("taken").Tokens(100_000))
	pane.Submit("take it")
	pane.WaitFor("[shop_impl] → main [shop] #42 [Opus")
	c.Eventually("status has the line's context use", func() bool {
		percent := c.Run("sh", "-c", "handoff status --json | jq .agents[0].context").OK()
		return len(percent) == 2 && pane.Shows("ctx:"+percent+"%")
	})
	c.becomes("impl", "idle")
	c.Handoff("halt").OK()
	pane.WaitFor("HALT impl")
}

func TestOwnStatusLineStays(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.SetJSON(rig.ClaudeSettings, map[string]any{"type": "command", "command": "echo all mine"}, "statusLine")
	c.start("impl=claude")
	c.pane("impl").WaitFor("all mine")
	c.Model.On(rig.Has("fill it"), rig.Shell("true").Tokens(300_000), rig.Shell("true").Tokens(300_000), rig.Say("full").Tokens(300_000))
	c.pane("impl").Submit("fill it")
	c.pane("impl").Attach().WaitFor("impl ctx:30% main ~/shop")
}

func TestTrackingInCodex(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	gh := c.Program("gh", fakeGH)
	c.start("impl=codex")
	take := strings.Replace(takeIssue, "gh", gh, 1)
	c.Model.On(rig.Has("take it"), rig.Shell(take+"42"), rig.Shell(take+"13"), rig.Say("taken").Tokens(129_200))
	c.pane("impl").Submit("take it")
	c.pane("impl").Attach().WaitFor("impl ctx:50% #42 main ~/shop")
}

func TestStatesOnRealClients(t *testing.T) {
	onBoth(t, func(t *testing.T, c *crew, client rig.Client) {
		pane, top, gate := c.pane("impl"), c.top(), c.Model.Gate()
		// top comes first, since status would tell it.
		is := func(state string) {
			t.Helper()
			c.draws(top, `> impl +. `+state)
			c.becomes("impl", state)
		}
		c.Model.On(rig.Has("work on"), rig.Say("Thinking it over").Midway(gate))
		pane.Submit("work on it")
		gate.Wait()
		is("busy")
		pane.Keys("Escape")
		is("idle")

		risky, question := rig.Call("Write", map[string]any{"file_path": c.Path("~/outside"), "content": "x"}), "Do you want to"
		if client == rig.Codex {
			risky, question = rig.Call("exec_command", map[string]any{"cmd": "touch ~/outside", "sandbox_permissions": "require_escalated", "justification": "May I go outside?"}), "May I go outside?"
		}
		c.Model.On(rig.Has("take a risk"), risky)
		pane.Submit("take a risk")
		pane.WaitFor(question)
		is("blocked")
		pane.Dismiss(question)
		is("idle")

		c.Model.Always(rig.Has("overdo"), rig.Limit(time.Now().Add(time.Hour)))
		pane.Submit("overdo it")
		is("limited")

		pid := c.Run("sh", "-c", `ps -o tpgid= -p "$0"`, pane.Format("#{pane_pid}")).OK()
		if group, err := strconv.Atoi(strings.TrimSpace(pid)); err != nil || group < 2 {
			t.Fatalf("the client's process group is %q", pid)
		}
		c.Run("sh", "-c", "kill -9 -"+strings.TrimSpace(pid)).OK()
		is("gone")
	})
}
