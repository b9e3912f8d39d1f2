package e2e

import (
	"strings"
	"testing"

	"handoff/internal/rig"
)

// stubborn is a gate that never ends. One child ignores SIGTERM, and another leaves both its session and its parent.
const stubborn = `
(trap '' TERM; exec sleep 900) & echo $! >> ~/pids
perl -MPOSIX -e 'exit if fork; setsid; open my $f, ">>", "$ENV{HOME}/pids"; print $f "$$\n"; close $f; exec "sleep", 900'
echo stuck in "$HANDOFF_LANE"
wait`

// laneWithWork makes a lane with one commit, and returns its folder.
func (c *crew) laneWithWork(name string) string {
	c.T.Helper()
	c.Handoff("lane", "add", name).OK()
	dir := c.Path("~/shop_" + name)
	c.Write(dir+"/"+name+".txt", name)
	c.Git("-C", dir, "add", ".")
	c.Git("-C", dir, "commit", "-m", "Add "+name)
	return dir
}

// haveEnded waits until the processes listed in ~/pids are gone, and empties the list.
func (c *crew) haveEnded(want int) {
	c.T.Helper()
	pids := strings.Fields(c.Read("~/pids"))
	if len(pids) != want {
		c.T.Fatalf("the command started %q, want %d processes", pids, want)
	}
	for _, pid := range pids {
		c.Eventually("process "+pid+" has ended", func() bool {
			state := strings.TrimSpace(c.Run("ps", "-o", "stat=", "-p", pid).Stdout)
			return state == "" || state[0] == 'Z'
		})
	}
	c.Write("~/pids", "")
}

func TestAGateEndsAtItsTimeLimitWithItsChildren(t *testing.T) {
	c := newCrew(t)
	c.Program("stubborn", stubborn)
	dir := c.laneWithWork("ann")
	c.Write("~/.handoffrc", `{"gate": "stubborn", "gate_timeout_seconds": 2}`)
	c.mentions(c.Do(rig.Cmd{Args: []string{"handoff", "handback"}, Dir: dir}).OK(), "FAILED and ended at its time limit of 2 seconds", "stuck in ann")
	c.haveEnded(2)

	before := c.Git("rev-parse", "main")
	c.mentions(c.Handoff("merge", "ann").Exits(1).Stderr, "the gate `stubborn` was ended", "gate_timeout_seconds")
	c.haveEnded(2)
	if c.Git("rev-parse", "main") != before {
		t.Error("the lane was merged")
	}

	c.Write("~/.handoffrc", `{"lane_setup": "stubborn", "gate_timeout_seconds": 2}`)
	c.mentions(c.Handoff("lane", "add", "bob").Exits(1).Stderr, "the set-up `stubborn` was ended")
	c.haveEnded(2)
}

func TestAGateEndsWithTheHandoffThatWasKilled(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"gate": "sleep 900 & echo $! > ~/pids; until handoff status | grep -q 'Under way'; do sleep 0.05; done; kill -9 $PPID; wait"}`)
	c.Run("sh", "-c", "handoff handback; true")
	c.haveEnded(1)
	c.occurs(c.Handoff("status").OK(), "Under way", 0)
}

func TestARunningGateIsShown(t *testing.T) {
	c := newCrew(t)
	c.laneWithWork("ann")
	c.laneWithWork("bob")
	c.Write("~/.handoffrc", `{"gate": "test -e ~/pass || { touch ~/hanging; sleep 900; }"}`)
	first := c.Start(rig.Cmd{Args: []string{"handoff", "merge", "ann"}})
	const shown = "the gate of the lane ann has run for"
	c.Eventually("status shows the gate", func() bool { return strings.Contains(c.read("status").OK(), shown) })
	c.mentions(c.Handoff("top").OK(), shown)
	c.mentions(c.Handoff("doctor").Stdout, shown, "kill -TERM -")

	c.Eventually("the gate hangs", func() bool { return c.Exists("~/hanging") })
	c.Write("~/pass", "")
	second := c.Start(rig.Cmd{Args: []string{"handoff", "merge", "bob"}})
	c.Eventually("the second merge names the gate", func() bool { return strings.Contains(second.Stderr(), shown) })
	_, command, _ := strings.Cut(second.Stderr(), "To end it now: ")
	c.sh(command)
	first.Wait().Exits(1)
	second.Wait().OK()
	c.occurs(c.Handoff("status").OK(), "Under way", 0)
}

func TestTheGateOfAHandBackKnowsItsLane(t *testing.T) {
	c := newCrew(t)
	dir := c.laneWithWork("ann")
	c.Write("~/.handoffrc", `{"gate": "echo $HANDOFF_LANE $HANDOFF_MAIN > ~/told"}`)
	c.Do(rig.Cmd{Args: []string{"handoff", "handback"}, Dir: dir}).OK()
	if got, want := c.Read("~/told"), "ann "+c.Path("~/shop")+"\n"; got != want {
		t.Errorf("the gate was told %q, want %q", got, want)
	}
}

func TestAnUntrustedGateIsNamedUntilStartIsToldToTrustIt(t *testing.T) {
	c := newCrew(t)
	c.Write(".handoff/config.json", `{"gate": "make check"}`)
	const named = "The gate `make check` in "
	c.mentions(c.Handoff("status").OK(), named, "handoff trust")
	c.mentions(c.Handoff("start", "impl=stand-in", "--detach").Exits(0).Stderr, named, "handoff trust")
	c.mentions(c.Handoff("status").OK(), named, "handoff trust")
	c.mentions(c.Handoff("top").OK(), named, "handoff trust")
	c.mentions(c.Handoff("doctor").Stdout, named, "fix: handoff trust")

	pane := c.Open("sh", "-c", "handoff start impl=stand-in --detach; exec cat")
	pane.WaitFor("[y/N]")
	pane.Submit("y")
	pane.WaitFor("already running")
	c.occurs(c.Handoff("status").OK(), "not trusted", 0)
}

func TestAGateInCodexsSandboxIsShownAndEnded(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.Write("~/.handoffrc", `{"gate": "echo stuck in $HANDOFF_LANE; sleep 900", "gate_timeout_seconds": 8}`)
	c.start("impl=codex")
	c.Model.On(rig.Has("Add a total"), rig.Shell("handoff handback"), rig.Say("ok"))
	c.send("impl", "Add a total")
	c.Eventually("status shows the gate", func() bool { return strings.Contains(c.read("status").OK(), "the gate of the lane main has run") })
	c.mentions(c.logged("round 1.").Body, "ended at its time limit", "in its own sandbox", "stuck in main")
}
