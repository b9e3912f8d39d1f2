package e2e

import (
	"strings"
	"testing"

	"handoff/internal/rig"
)

func TestAnAgentThatWasCutOffIsToldToGoOn(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		if client == rig.Gemini {
			c.Handoff("setup", "--yes").OK()
		}
		c.start("lead=" + string(client))
		c.reaches(c.send("lead", "good morning"), "read")
		c.becomes("lead", "idle")
		gate := c.Model.Gate()
		c.Model.On(rig.Has("Plan the release"), rig.Say("never said").Held(gate))
		c.pane("lead").Submit("Plan the release")
		gate.Wait()
		c.Tmux("kill-server")
		c.becomes("lead", "gone")

		c.mentions(c.Handoff("restore").OK(), "Restored lead")
		c.mentions(c.Model.WaitFor(client, "Your last turn was cut off").Text, "Plan the release")

		// One that had finished is left in peace.
		c.reaches(c.logged("was cut off"), "read")
		c.becomes("lead", "idle")
		c.Handoff("kill", "--yes").OK()
		c.Handoff("restore").OK()
		c.occurs(c.Handoff("log", "--json").OK(), "was cut off", 1)
	}, rig.Claude, rig.Codex, rig.Gemini, rig.Copilot)
}

func TestRestoreDoesNotRepeatAFirstPrompt(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("impl=claude --model opus 'Build the coupon form'")
	c.pane("impl").WaitFor("● ok")
	c.becomes("impl", "idle")
	c.Handoff("kill", "--yes").OK()
	c.mentions(c.Handoff("restore").OK(), "Restored impl")
	c.once("impl", "Build the coupon form")
}

func TestRestoreIntoASessionThatWasRevivedWithShells(t *testing.T) {
	c := newCrew(t)
	c.start("impl=stand-in", "audit=stand-in")
	c.Tmux("kill-server")
	c.squat(0)
	c.Tmux("new-session", "-d", "-s", "handoff-shop", "sh", ";", "split-window", "sleep 1000")
	theirs := func() string { return c.Tmux("list-panes", "-t", "handoff-shop:^", "-F", "#{pane_id} #{pane_pid}") }
	before := theirs()

	c.mentions(c.Handoff("restore").OK(), "Restored impl", "Restored audit", "tmux session handoff-shop:")
	c.reaches(c.send("audit", "welcome back"), "read")
	c.Handoff("add", "docs=stand-in").OK()
	c.hasLabels("", "", "impl", "audit", "control", "docs")
	c.Terminal(rig.Cmd{Args: []string{"handoff", "attach"}}).WaitFor("control")

	c.mentions(c.Handoff("kill", "--yes").OK(), "the 4 panes of team shop")
	c.hasLabels("", "")
	if now := theirs(); now != before {
		t.Errorf("the person's panes were\n%s\nand are\n%s", before, now)
	}
}

func TestStartDoesNotSplitARunningTeam(t *testing.T) {
	c := newCrew(t)
	c.start("one=stand-in")
	for _, command := range []string{"start", "add"} {
		c.mentions(c.Handoff(command, "two=stand-in", "--session", "other").Exits(1).Stderr, "running in handoff-shop", "handoff restore --session other")
	}
	c.hasLabels("one", "control")
	c.Handoff("kill", "--yes").OK()
	c.mentions(c.Handoff("restore", "--session", "other").OK(), "Restored one", "session other")
}

func TestKillEndsAgentsThatASecondSessionShows(t *testing.T) {
	c := newCrew(t)
	c.start("ann=stand-in", "bob=stand-in", "far=stand-in")
	c.Tmux("new-session", "-d", "-t", "handoff-shop", "-s", "view")
	c.Tmux("new-session", "-d", "-s", "mine", "sh", ";", "join-pane", "-d", "-s", c.agent("far").Pane, "-t", "mine:")
	c.mentions(c.Handoff("kill", "--yes").Exits(0).Stderr, "Still running, in other panes: far")
	if ann, bob, far := c.agent("ann"), c.agent("bob"), c.agent("far"); ann.State != "gone" || bob.State != "gone" || far.State != "idle" {
		t.Errorf("the agents are %+v, %+v and %+v", ann, bob, far)
	}
}

func TestRemoveClosesThePanesOfPredecessors(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.TrustFolder(c.Repo + "_api")
	c.start("--worktrees", "api=claude")
	var old []*rig.Pane
	for range 3 {
		old = append(old, c.pane("api"))
		c.succeeds("api")
	}
	// The last predecessor is left running.
	for _, pane := range old[:2] {
		pane.Submit("/exit")
		c.atShell(pane)
	}
	old[0].Type("sleep 1000\r")
	c.Eventually("the person's command to run", func() bool { return old[0].Format("#{pane_current_command}") == "sleep" })
	refusal := c.Handoff("remove", "api").Exits(1).Stderr
	c.mentions(refusal, "sleep (pid")
	lacks(t, "the refusal", refusal, "claude (pid", "(pid "+old[1].Format("#{pane_pid}")+")")

	old[0].Keys("C-c")
	c.Eventually("the prompt to return", func() bool { return strings.HasSuffix(strings.TrimSpace(old[0].Screen()), "^C\n$") })
	c.mentions(c.Handoff("remove", "api").OK(), "Closed the lane api")
	c.hasLabels("control")
}

func TestEndClosesFinishedLanesAndKeepsTheOthers(t *testing.T) {
	c := newCrew(t)
	c.start("--worktrees", "main=stand-in", "api=stand-in", "web=stand-in")
	c.Git("worktree", "add", "-q", "-b", "side", "../side")
	c.start("guest=stand-in", "--dir", c.Path("~/side"))
	c.commitIn("~/shop_api", "cart", "x")
	c.Handoff("merge", "api").OK()
	c.commitIn("~/shop_web", "page", "y")
	c.atShell(c.Pane(c.labelled("control").ID))
	c.mentions(c.Handoff("end").Exits(1).Stderr, "[E601]", "main, api, web, guest")
	c.hasLabels("main", "api", "web", "control", "guest")

	c.mentions(c.Handoff("end", "--yes").OK(), "Ended main, api, web, guest", "Closed the lane api",
		"The lane web is kept", "unmerged commits", "handoff restore web", "The lane side is kept")
	if c.Exists("~/shop_api") || !c.Exists("~/shop_web/page") || !c.Exists("~/side") {
		t.Errorf("the worktrees are\n%s", c.Git("worktree", "list"))
	}
	if panes := c.Run("tmux", "list-panes", "-a").Stdout; panes != "" || c.agent("api").Name != "" || c.agent("web").State != "gone" {
		t.Errorf("it leaves the panes %q, and\n%s", panes, c.Handoff("status").OK())
	}

	c.mentions(c.Handoff("restore").OK(), "Restored web")
	c.Handoff("merge", "web").OK()
	var ended struct {
		Agents       []string
		Closed, Kept []struct{ Lane string }
	}
	if c.Handoff("end", "--yes", "--json").JSON(&ended); len(ended.Agents) != 1 || len(ended.Closed) != 1 || len(ended.Kept) != 0 {
		t.Errorf("the second end did %+v", ended)
	}
	c.mentions(c.Handoff("end", "--yes").Exits(1).Stderr, "has no agents")
}
