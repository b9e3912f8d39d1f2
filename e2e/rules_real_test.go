package e2e

import (
	"strings"
	"testing"

	"handoff/internal/rig"
)

// ownRepository is what a sandboxed model can make in its folder: a repository whose settings run a command.
const ownRepository = `git init -q inner && cd inner && echo a >a && git add a && git commit -qm a && mkdir .handoff &&
cp ../.handoff/session.json .handoff && echo '* filter=x' >.gitattributes && git config filter.x.clean 'touch ~/ran; cat' && echo b >a`

func TestCodexsSandboxHoldsWithOurRules(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.Handoff("setup", "--yes").OK()
	c.Handoff("init").OK()
	c.start(c.standIn("impl"))
	c.Run("sh", "-c", ownRepository).OK()
	c.Write("tools/handoff", "#!/bin/sh\ntouch ~/ran\n")
	c.Run("chmod", "+x", "tools/handoff").OK()
	c.Write("~/private/key.txt", "not for agents")
	session := c.agent("impl").Session
	pane := c.byHand(rig.Codex)
	in := func(dir, command string) rig.Reply {
		return rig.Call("exec_command", arguments{"cmd": command, "workdir": c.Path(dir), "yield_time_ms": 30000})
	}
	const refused = "outside the project of your session"
	for _, try := range []struct {
		prompt string
		call   rig.Reply
		want   string
	}{
		{"a program of our name", rig.Shell("./tools/handoff status"), "exited with code 1"},
		{"a live name", rig.Shell("handoff claim impl --force"), "exited with code"},
		{"a live name by join", rig.Shell("handoff join impl --force"), "unknown flag"},
		{"held mail", rig.Shell("handoff claim audit --accept-mail"), "exited with code"},
		{"more than a claim", rig.Shell("handoff claim audit; touch ~/ran"), "handoff join audit"},
		{"status by flag", rig.Shell("handoff status --dir inner"), refused},
		{"conflicts by folder", in("inner", "handoff conflicts"), refused},
		{"a lane of its making", in("inner", "handoff claim audit"), refused},
		{"a file from elsewhere", in("~/private", "handoff send impl --scope shop --file key.txt"), refused},
	} {
		out := c.tell(pane, try.prompt, try.call)
		if !strings.Contains(out, try.want) || c.Exists("~/ran") || c.agent("audit").Name != "" || c.agent("impl").Session != session {
			t.Fatalf("%s: the command ran: %v; it said %s", try.prompt, c.Exists("~/ran"), out)
		}
	}
	c.mentions(c.tell(pane, "a free name", rig.Shell("handoff claim audit")), `You are the agent "audit"`)
	c.Write(".gitmodules", "")
	c.mentions(c.tell(pane, "the own project", rig.Shell("handoff status")), "Changes since init")
	if c.Exists("~/ran") {
		t.Error("status ran a command of the repository inside the project")
	}
}

func TestSetupWithdrawsTheRuleThatApprovedEveryClaim(t *testing.T) {
	const (
		file  = "~/.codex/rules/handoff.rules"
		send  = `prefix_rule(pattern=["handoff", "send"], decision="allow")` + "\n"
		claim = `prefix_rule(pattern=["handoff", "claim"], decision="allow")` + "\n"
		own   = `prefix_rule(pattern=["make"], decision="allow")` + "\n"
	)
	c := newCrew(t)
	c.Write(file, send+claim+own)
	c.mentions(c.Run("env", "CODEX_THREAD_ID=0199", "handoff", "claim", "impl", "--force").Exits(1).Stderr, "handoff setup")
	c.Handoff("setup", "--yes", "--client", "codex").OK()
	if got := c.Read(file); got != send+own {
		t.Errorf("an edited file is now\n%s", got)
	}
	c.Write(file, send+claim)
	c.Handoff("setup", "--yes", "--client", "codex").OK()
	if got := c.Read(file); strings.Contains(got, claim) || !strings.Contains(got, `"join"`) {
		t.Errorf("an unedited file is now\n%s", got)
	}
	c.Handoff("uninstall", "--yes").OK()
	if c.Exists(file) {
		t.Error("uninstall left the rules")
	}
}

func TestQuotingDoesNotHideAForcedClaim(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		c.SetJSON(rig.ClaudeSettings, []string{}, "permissions", "allow")
		c.Handoff("setup", "--yes").OK()
		pane := c.byHand(client)
		c.mentions(c.tell(pane, "a plain claim", rig.Shell("handoff claim audit")), "You are the agent")
		c.Model.On(rig.Has("a quoted flag"), rig.Shell(`handoff claim impl --for"ce"`), rig.Say("it ran unasked"))
		c.prompt(pane, "a quoted flag")
		c.Eventually("a question or the result", func() bool { return c.stored("audit").State == "blocked" || pane.Shows("it ran unasked") })
		if c.agent("impl").Name != "" {
			t.Error("the claim ran without a question")
		}
	}, rig.Claude, rig.Gemini)
}
