package e2e

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// follow runs the command that a refusal ends with.
func (c *crew) follow(refusal string) {
	c.T.Helper()
	command := regexp.MustCompile("`([^`]+)`\\s*$").FindStringSubmatch(refusal)
	if command == nil {
		c.T.Fatalf("no command to run in:\n%s", refusal)
	}
	c.Run("sh", "-c", command[1]).OK()
}

func TestAMovedLaneIsNotTakenForGone(t *testing.T) {
	for name, move := range map[string]string{
		"lane":       "mv code/shop_a code/elsewhere",
		"repository": "mv code/shop code/store",
		"both":       "mv code source",
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.Run("sh", "-c", "cd && git clone -q shop code/shop && cd code/shop && handoff lane add a && echo wip > ../shop_a/wip && cd && "+move).OK()
			root := map[string]string{"lane": "~/code/shop", "repository": "~/code/store", "both": "~/source/shop"}[name]
			handoff := func(args ...string) rig.Result {
				return c.Do(rig.Cmd{Args: append([]string{"handoff"}, args...), Dir: root})
			}
			for _, args := range [][]string{{"lane", "list"}, {"conflicts"}} {
				c.mentions(handoff(args...).Exits(0).Stderr, "worktree repair")
			}
			for _, args := range [][]string{{"lane", "close", "a", "--force"}, {"lane", "add", "a"}, {"merge", "a"}} {
				c.mentions(handoff(args...).Exits(1).Stderr, "git has lost the lane a")
			}
			c.mentions(handoff("sync").OK(), "git has lost")
			if name == "repository" {
				c.mentions(c.Do(rig.Cmd{Args: []string{"handoff", "lane", "list"}, Dir: "~/code/shop_a"}).Exits(1).Stderr, "worktree repair")
			}
			c.follow(handoff("lane", "close", "a").Stderr)
			c.mentions(handoff("lane", "close", "a").Exits(1).Stderr, "files that are in no commit: wip")
		})
	}
}

func TestACopiedRepositoryLaysNoClaimToTheLanes(t *testing.T) {
	c := newCrew(t)
	c.Handoff("lane", "add", "a").OK()
	c.Run("cp", "-R", ".", c.Path("~/copy")).OK()
	lacks(t, "the copy's list", c.Do(rig.Cmd{Args: []string{"handoff", "lane", "list"}, Dir: "~/copy"}).Exits(0).Stderr, "repair")
}

func TestARenamedBranchStaysTheLanes(t *testing.T) {
	c := newCrew(t)
	c.Handoff("lane", "add", "a").OK()
	check := rig.Cmd{Args: []string{"handoff", "lane", "check", "a"}, Dir: "~/shop_a"}
	c.Git("branch", "-m", "a", "coupons")
	c.Do(check).OK()
	c.Git("branch", "a")
	c.Do(check).Exits(3)
	c.Git("branch", "-d", "a")
	c.Handoff("lane", "close", "a").OK()
	c.mentions(c.Git("branch"), "coupons")
}

func TestALaneDeletedUnderItsAgentCanBeBroughtBack(t *testing.T) {
	c := newCrew(t)
	c.start("--worktrees", c.standIn("a"))
	c.Run("rm", "-rf", c.Path("~/shop_a")).OK()
	c.mentions(c.Handoff("next", "a").Exits(1).Stderr, "which is gone", "handoff lane add")
	c.follow(c.Handoff("dispatch", "a", "count the stock").Exits(1).Stderr)
	c.Handoff("dispatch", "a", "count the stock").OK()
}

func TestCloseNamesWhatItDeletes(t *testing.T) {
	c := newCrew(t)
	c.commitIn(".", ".gitignore", "out/\nnotes/\n*.log\n")
	c.Handoff("lane", "add", "a").OK()
	for _, file := range []string{"out/app", "run.log", "notes/out/talk.md", "notes/node_modules/x.js", "notes/node_modules/.package-lock.json"} {
		c.Write("~/shop_a/"+file, "x")
	}
	c.mentions(c.Handoff("lane", "close", "a").Exits(1).Stderr, "files that are in no commit: notes/out/talk.md\n")
	c.mentions(c.Run("sh", "-c", "cd ~/shop_a && rm -r notes/out && handoff lane close a; exit $?").Exits(1).Stderr, "your own shell, with `cd ")
	c.Write("~/shop_a/HANDOFF.md", "written by hand")
	c.Handoff("export", "--dir", c.Path("~/shop_a")).OK()
	c.mentions(c.Handoff("lane", "close", "a").Exits(1).Stderr, "files that are in no commit: .handoff/replaced-")
	c.Run("sh", "-c", "rm ~/shop_a/.handoff/replaced-*").OK()
	brief := c.Read("~/shop_a/HANDOFF.md")
	c.Write("~/shop_a/HANDOFF.md", brief+"a line of my own\n")
	c.mentions(c.Handoff("lane", "close", "a").Exits(1).Stderr, "files that are in no commit: HANDOFF.md")
	c.Write("~/shop_a/HANDOFF.md", brief)
	const deleted, kept = " as generated: notes/node_modules/\n", " aside in the trash: .handoff/, HANDOFF.md, out/, run.log"
	c.mentions(c.Handoff("lane", "close", "a", "--dry-run").OK(), "Would delete"+deleted, "Would set"+kept)
	c.mentions(c.Handoff("lane", "close", "a").OK(), "Deleted"+deleted, "Set"+kept)
}

func TestAnInterruptedGateSaysSo(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"gate": "touch ~/began; sleep 600"}`)
	c.Handoff("lane", "add", "a").OK()
	c.commitIn("~/shop_a", "x", "x")
	merge := c.Start(rig.Cmd{Args: []string{"handoff", "merge", "a"}})
	c.Eventually("the gate runs", func() bool { return c.Exists("~/began") })
	merge.Signal(os.Interrupt)
	c.mentions(merge.Wait().Exits(1).Stderr, "error: interrupted")
}

func TestASyncThatChangesNoFileAsksForNoReading(t *testing.T) {
	c := newCrew(t)
	c.start("--worktrees", c.standIn("a"))
	c.Git("commit", "-q", "--allow-empty", "-m", "Nothing")
	c.Handoff("sync").OK()
	c.mentions(c.logged("was brought up to main").Body, "No file changed.")
}

func TestATakeOverGoesOnOnTheWorkersOwnBranch(t *testing.T) {
	c := newCrew(t)
	c.start("--worktrees", c.puppet("a"))
	old := c.pane("a")
	c.as("a", "git switch -c coupons")
	id := c.next("", "a").ID
	c.Git("-C", c.Path("~/shop_a"), "switch", "-c", "other")
	c.mentions(c.Handoff("next", "--launch", "--document", id).Exits(1).Stderr, "the branch other does not belong")
	c.Git("-C", c.Path("~/shop_a"), "switch", "coupons")

	old.Submit("do: touch ~/began; until [ -e ~/go ]; do sleep 0.05; done; handoff handback done >~/said 2>&1; touch ~/tried")
	c.Eventually("the old session is in a turn", func() bool { return c.Exists("~/began") })
	c.Handoff("next", "--launch", "--document", id, "--defer", "all").OK()
	c.Eventually("the successor has its document", func() bool { return strings.Contains(c.given("a"), "you are S2") })
	lacks(t, "the successor's greeting", c.given("a"), "lane check failed")

	c.Write("~/go", "")
	c.Eventually("the old session has tried to hand back", func() bool { return c.Exists("~/tried") })
	c.mentions(c.Read("~/said"), "another session has taken over as a")
}

func TestARepositoryNeedsTrustToChangeAClient(t *testing.T) {
	c := newCrew(t)
	for _, entry := range []string{`{"readyPattern": ".*"}`, `{"command": ""}`} {
		c.Write(".handoff/config.json", `{"agents": {"stand-in": `+entry+`}}`)
		c.mentions(c.Handoff("start", "stand-in").Exits(1).Stderr, "handoff trust")
	}
}
