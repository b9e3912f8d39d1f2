package e2e

import (
	"os"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// runs has an agent's model run a command, and returns what that printed.
func (c *crew) runs(name, command string) string {
	c.T.Helper()
	m := c.asks(name, "run this: "+command, rig.Shell(command))
	r := c.Model.Wait(rig.After(m).And(rig.Session(m.Session)))
	c.becomes(name, "idle")
	return strings.Join(r.Results, "\n")
}

// asks types a prompt into an agent's pane, and returns the request that its model answers with the reply.
func (c *crew) asks(name, prompt string, reply rig.Reply) rig.Request {
	c.T.Helper()
	fresh := rig.After(rig.Request{N: len(c.Model.All())}).Has(prompt)
	c.Model.On(fresh, reply)
	c.pane(name).Submit(prompt)
	return c.Model.Wait(fresh)
}

// talksTo has an agent go through one turn on a prompt of the person's.
func (c *crew) talksTo(name, prompt string) rig.Request {
	c.T.Helper()
	r := c.asks(name, prompt, rig.Say("noted"))
	c.becomes(name, "idle")
	return r
}

// visitsAgentsView opens Claude Code's agents view and comes back, which moves the conversation to the daemon.
func (c *crew) visitsAgentsView(name string) {
	c.T.Helper()
	before, pane := c.stored(name).Session, c.pane(name)
	pane.Keys("Left")
	pane.WaitFor("describe a task for a new session")
	c.Eventually(name+" has its new session", func() bool { return c.stored(name).Session != before })
	pane.Dismiss("describe a task for a new session")
	pane.WaitPrompt(rig.Claude)
}

// sandboxed turns on Claude Code's own sandbox.
func (c *crew) sandboxed() {
	c.T.Helper()
	for _, program := range []string{"bwrap", "socat"} {
		if err := os.Symlink(rig.Tool(c.T, program), c.Bin+"/"+program); err != nil {
			c.T.Fatal(err)
		}
	}
	c.SetJSON(rig.ClaudeSettings, true, "sandbox", "enabled")
}

func TestAgentsUnderClaudesDaemonKeepTheirOwnMailAndNames(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("one=claude", "two=claude")
	c.talksTo("one", "remember the tulips")
	c.visitsAgentsView("one")
	c.visitsAgentsView("two") // It has had no prompt, which Claude Code records in another way.

	m := c.send("one", "for the conversation in the pane")
	c.reaches(m, "read")
	c.mentions(c.Model.Wait(rig.Has(m.ID)).Text, "remember the tulips")
	c.pane("one").WaitFor("for the conversation in the pane")

	c.mentions(c.runs("two", "handoff send user hi-from-the-second; handoff status; echo $HANDOFF_SPOOL"), "you are two", "spool/shop/two")
	if from := c.logged("hi-from-the-second").From; from != "two" {
		t.Errorf("the mail is from %s", from)
	}

	own := c.stored("one").Session
	c.Model.On(rig.Has("an errand for the fork"), rig.Shell("handoff inbox; handoff status"))
	c.pane("one").Submit("/fork an errand for the fork")
	fork := c.Model.Wait(rig.Has("Team shop").And(func(r rig.Request) bool { return strings.Contains(r.Text, "an errand for the fork") }))
	lacks(t, "the fork's status", fork.New, "you are one", "you are two")
	if now := c.stored("one").Session; now != own || fork.Session == own {
		t.Errorf("one had the session %s and has %s; the fork is %s", own, now, fork.Session)
	}

	c.Handoff("remove", "two").OK()
	if panes := c.Tmux("list-panes", "-a", "-F", "#{pane_current_command}"); strings.Count(panes, "claude") != 1 {
		t.Errorf("after remove, the panes run:\n%s", panes)
	}
	c.Handoff("kill", "--yes").OK()
	c.becomes("one", "gone")
	c.Handoff("restore", "--detach").OK()
	c.ready("one")
	c.once("one", "remember the tulips", "for the conversation in the pane")
}

func TestABackgroundConversationIsRestoredAndReplaced(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("impl=claude")
	c.talksTo("impl", "remember the tulips")
	c.visitsAgentsView("impl")
	c.Handoff("kill", "--yes").OK() // The moved conversation has had no turn, and so has no transcript of its own yet.
	c.Handoff("restore", "--detach").OK()
	c.ready("impl")
	c.visitsAgentsView("impl")
	c.talksTo("impl", "and the roses")
	c.Tmux("kill-server")
	c.reaches(c.send("impl", "it works on without a pane"), "read")
	c.becomes("impl", "idle")

	c.Handoff("restore", "--detach").OK()
	c.ready("impl")
	c.mentions(c.talksTo("impl", "and the lilies").Text, "remember the tulips", "and the roses")
	c.visitsAgentsView("impl")
	c.Handoff("next", "impl", "--replace").OK()
	c.mentions(c.Model.WaitFor(rig.Claude, "Continue from session handoff").Text, "remember the tulips")
}

func TestAnAgentFollowsClaudeIntoAWorktree(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("impl=claude")
	tree := c.Path(".claude/worktrees/side")
	c.Model.On(rig.Has("work apart"), rig.Call("EnterWorktree", arguments{"name": "side"}),
		rig.Shell("echo 1 > coupon.txt && handoff handback added-a-coupon"))
	c.send("impl", "work apart")
	handback := c.logged("added-a-coupon").Body
	holds(t, "the hand-back", handback, "coupon.txt")
	lacks(t, "the hand-back", handback, "submodule")
	c.becomes("impl", "idle")
	c.once("impl", "work apart")
	c.becomes("impl", "idle")
	if a := c.agent("impl"); a.Dir != tree || a.Lane != "side" {
		t.Errorf("status has impl in the lane %s at %s", a.Lane, a.Dir)
	}
	plan := c.Handoff("next", "impl", "--launch", "--dry-run").OK()
	holds(t, "the plan", plan, "WORKTREE: "+tree, "coupon.txt", "branch `worktree-side`")
	lacks(t, "the main worktree's diff", c.Handoff("diff").OK(), "worktrees")

	c.Handoff("kill", "--yes").OK()
	c.Handoff("restore", "--detach").OK()
	c.ready("impl")
	c.mentions(c.runs("impl", "pwd"), tree)
	c.mentions(c.Model.Latest(rig.Any).Text, "work apart")

	c.asks("impl", "come back", rig.Call("ExitWorktree", arguments{"action": "keep"}))
	c.Eventually("impl is back", func() bool { return c.stored("impl").Dir == c.Repo })
	c.becomes("impl", "idle")
	c.mentions(c.runs("impl", "cd .claude/worktrees/side && echo 2 > tax.txt && handoff handback added-a-tax"), "audit")
	holds(t, "the second hand-back", c.logged("added-a-tax").Body, "tax.txt")
	c.Eventually("impl follows its shell", func() bool { return c.stored("impl").Dir == tree })

	web := c.Mkdir("web")
	c.pane("impl").Submit("/cd " + web) // No hook tells of this.
	c.Eventually("status follows /cd", func() bool { return c.agent("impl").Dir == web })
}

func TestAClientBehindAPrefixKeepsItsHooks(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude, rig.Codex))
	c.Setenv("WORK_KEY", "tulip-garden-77")
	c.Write("~/.handoffrc", `{"agents": {"work": {"command": "ACCOUNT=work KEY=$WORK_KEY claude"},
		"slow": {"command": "env ACCOUNT=slow timeout --foreground 600 codex"}}}`)
	c.start("one=work", "two=slow", "three=env ACCOUNT=typed claude")
	for name, account := range map[string]string{"one": "work", "two": "slow", "three": "typed"} {
		c.Model.On(rig.Has("which account, "+name), rig.Shell("echo account-$ACCOUNT"))
		c.reaches(c.send(name, "which account, "+name), "read")
		c.Model.Wait(rig.Has("account-" + account))
	}
	if found := c.Run("grep", "-rl", "tulip-garden-77", c.StateDir()); found.Code != 1 {
		t.Errorf("the prefix's secret is stored: %s", found)
	}
}

func TestASandboxsPlaceholdersAreNoChanges(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.sandboxed()
	c.start("--worktrees", "impl=claude")
	out := c.runs("impl", "test -c .zshrc && echo 1 > real.txt && handoff handback one-file && handoff export && handoff lane commit -m one")
	handback := c.logged("one-file").Body
	dir := c.stored("impl").Dir
	for what, text := range map[string]string{
		"the hand-back": handback, "the brief": c.Read(dir + "/HANDOFF.md"), "the commit": c.Git("-C", dir, "show", "--stat"),
	} {
		holds(t, what, text, "real.txt")
		lacks(t, what, text, ".bashrc", ".gitmodules", ".claude", "could not read")
	}
	c.mentions(out, "1 added")
}

func TestASuccessorIsToldOnlyItsOwnGoal(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("one=claude", "two=claude")
	goals := map[string]string{"one": "Plant the tulips", "two": "Paint the fence"}
	for name, goal := range goals {
		c.talksTo(name, goal)
	}
	c.Write(c.projectFolder()+"/memory/MEMORY.md", "- Deploys are on Fridays\n- [session-handoff](session-handoff.md) — Session handoff — Paint the fence\n")
	for _, pair := range [][2]string{{"one", "two"}, {"two", "one"}} {
		c.next("", pair[1])
		h := c.next("", pair[0], "--launch")
		c.next("", pair[1])
		given := string(c.Model.Wait(rig.Has(h.ID)).Raw)
		holds(t, pair[0]+"'s successor", given, goals[pair[0]], "Deploys are on Fridays")
		lacks(t, pair[0]+"'s successor", given, goals[pair[1]])
		c.becomes(pair[0], "idle")
	}
	c.start("three=claude")
	lacks(t, "a new agent", string(c.talksTo("three", "hello").Raw), goals["one"], goals["two"])
}

func TestStatusAndTopSayThatAJobRuns(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		command, running, finish := c.tool("server")
		call := rig.Call("Bash", arguments{"command": command, "run_in_background": true})
		flags := ""
		switch client {
		case rig.Codex:
			call = rig.Call("exec_command", arguments{"cmd": command, "yield_time_ms": 250})
		case rig.Gemini:
			c.Handoff("setup", "--yes").OK()
			call, flags = rig.Call("run_shell_command", arguments{"command": command, "is_background": true}), " --yolo"
		}
		c.start("impl=" + string(client) + flags)
		c.Model.On(rig.Has("start the server"), call)
		c.send("impl", "start the server")
		running()
		c.Eventually("status tells of the job", func() bool { return strings.Contains(c.Handoff("status").OK(), "idle (a job runs)") })
		c.mentions(c.Handoff("status", "--json").OK(), `"job": true`)
		c.Open("handoff", "top").WaitFor("a job runs")
		c.reaches(c.send("impl", "mail still comes"), "read")
		finish()
		c.Eventually("the job has ended", func() bool { return strings.Contains(c.Handoff("status").OK(), "idle  ") })
	}, rig.Claude, rig.Codex, rig.Gemini)
}
