package e2e

import (
	"strings"
	"testing"

	"handoff/internal/rig"
)

func TestAClientThatExitsAtLaunchFailsStartAndIsNamed(t *testing.T) {
	c := newCrew(t)
	c.Program("quits", `echo 'cannot reach the licence server'; echo "API_TOKEN=$API_TOKEN"; exit 3`)
	c.Write("~/.handoffrc", `{"agents": {"quits": {"command": "quits"}}}`)
	const secret = "ghp_0123456789abcdefghijklmnopqrstuvwxyzAB"
	c.Setenv("API_TOKEN", secret)
	const printed = "cannot reach the licence server"

	started := c.Handoff("start", "good=stand-in", "bad=quits", "--detach").Exits(1)
	c.mentions(started.Stdout, "Started good")
	c.mentions(started.Stderr, "bad: its client exited at launch", printed, "not started: bad")
	c.ready("good")
	status := c.Handoff("status").OK()
	c.mentions(status, printed, "handoff start bad=quits")
	c.mentions(c.Handoff("doctor").Stdout, "shop/bad", printed)
	c.mentions(c.send("bad", "hi").Held, "gone", printed)
	if all := started.Stdout + started.Stderr + status; strings.Contains(all, secret) || strings.Contains(all, "Started bad") {
		t.Errorf("the output is:\n%s", all)
	}

	c.mentions(c.Handoff("restore").Exits(1).Stderr, printed, "not restored: bad")
	c.mentions(c.Handoff("add", "third=quits").Exits(1).Stderr, printed)
	c.mentions(c.Handoff("bridge", "spawn", "fourth=quits").Exits(1).Stderr, printed)

	c.start("bad=stand-in")
	c.occurs(c.Handoff("status").OK(), "handoff start bad=", 0)
}

func TestALauncherThatFailsIsQuoted(t *testing.T) {
	c := newCrew(t)
	// While ~/sweep exists, each saved launch is deleted just before its pane opens.
	tmux := strings.TrimSpace(c.Run("sh", "-c", `readlink -f "$(command -v tmux)"`).OK())
	c.Mkdir("~/first")
	c.Write("~/first/tmux", "#!/bin/sh\n"+`for word; do case $word in */launch-*.json) [ ! -e `+c.Path("~/sweep")+` ] || rm "$word" ;; esac; done
		exec `+tmux+` "$@"`)
	c.Run("chmod", "+x", c.Path("~/first/tmux")).OK()
	c.Setenv("PATH", c.Path("~/first")+":"+c.Getenv("PATH"))
	c.start("impl=stand-in")
	c.Write("~/sweep", "")
	const printed = "this launch is used up"

	c.mentions(c.Handoff("add", "audit=stand-in").Exits(1).Stderr, "the pane of audit did not start its client", printed)
	c.mentions(c.Handoff("bridge", "spawn", "audit=stand-in").Exits(1).Stderr, printed)
	c.mentions(c.Handoff("next", "impl", "--launch", "--defer", "all").Exits(1).Stderr, "the old session stays in charge", printed)
	c.Handoff("do", "--yes", "--client", "stand-in", "--review", "none", "--gate", "true", "Add tax").OK()
	c.runsUntil("the task to be stuck", func() bool { return strings.Contains(c.Handoff("task", "list").OK(), printed) })
	c.ready("impl")
}

func TestAttachShowsTheNamedAgent(t *testing.T) {
	c := newCrew(t)
	c.start("impl=stand-in", "audit=stand-in")
	for target, dir := range map[string]string{"impl": ".", "shop/audit": "~"} {
		pane := c.pane(strings.TrimPrefix(target, "shop/"))
		person := c.Terminal(rig.Cmd{Args: []string{"handoff", "attach", target}, Dir: dir})
		c.Eventually("the person sees "+target, func() bool { return pane.Format("#{session_attached} #{pane_active}") == "1 1" })
		c.Tmux("detach-client", "-s", "handoff-shop")
		if code := person.WaitExit(); code != 0 {
			t.Errorf("attach %s exits %d", target, code)
		}
	}
	c.mentions(c.Handoff("attach", "nobody").Exits(1).Stderr, "nobody")
}

func TestDoctorSaysWhenALoginShellCannotFindHandoff(t *testing.T) {
	c := newCrew(t, rig.Without("tmux")) // which spares doctor its round trip
	c.Program("codex", "echo codex-cli 0.1.0")
	const warning = "your login profile takes handoff off PATH"
	c.mentions(c.Handoff("doctor").Stdout, warning, c.Bin)
	c.PathInProfile()
	c.occurs(c.Handoff("doctor").Stdout, warning, 0)
}
