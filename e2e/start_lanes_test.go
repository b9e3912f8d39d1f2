package e2e

import (
	"os"
	"strconv"
	"testing"

	"handoff/internal/rig"
)

func TestStartGivesEachAgentALane(t *testing.T) {
	c := newCrew(t)
	c.Write(".gitignore", ".env\nready\n")
	c.Write(".worktreeinclude", ".env\n")
	c.Git("add", ".")
	c.Git("commit", "-qm", "Ignore secrets")
	c.Write(".env", "PORT=1\n")
	c.Write("~/.handoffrc", `{"lane_setup": "echo once >> ready"}`)
	team := []string{"--worktrees", "main=stand-in", "api=stand-in", "web=stand-in"}

	plan := c.Do(rig.Cmd{Args: append([]string{"handoff", "start"}, team...), Env: []string{"DRY_RUN=1"}}).OK()
	c.mentions(plan, "DRY_RUN: git worktree add", "DRY_RUN: start web in "+c.Repo+"_web", "echo once")
	if flagged := c.Handoff(append([]string{"start", "--dry-run"}, team...)...).OK(); flagged != plan {
		t.Errorf("--dry-run says:\n%s\nand DRY_RUN=1:\n%s", flagged, plan)
	}
	c.leftNothing()

	c.start(team...)
	c.Write("~/shop_api/work.txt", "unfinished")
	c.pane("api").Close()
	c.start(team...)
	if api := c.agent("api"); api.Lane != "api" || api.Dir != c.Repo+"_api" || c.agent("main").Dir != c.Repo {
		t.Errorf("api is %+v, and main %+v", api, c.agent("main"))
	}
	if got := c.Read("~/shop_api/.env") + c.Read("~/shop_api/ready") + c.Read("~/shop_api/work.txt"); got != "PORT=1\nonce\nunfinished" {
		t.Errorf("the lane holds %q", got)
	}

	// A lane whose folder has gone is made again from its branch.
	c.Git("-C", c.Repo+"_web", "commit", "--allow-empty", "-qm", "Begin the web shop")
	c.Handoff("kill", "--yes").OK()
	if err := os.RemoveAll(c.Repo + "_web"); err != nil {
		t.Fatal(err)
	}
	c.Handoff("restore").OK()
	c.ready("web")
	c.mentions(c.Git("-C", c.agent("web").Dir, "log", "-1"), "Begin the web shop")
}

func TestStartAProjectOfPanesConf(t *testing.T) {
	c := newCrew(t)
	c.Git("checkout", "-qb", "develop")
	c.Git("commit", "--allow-empty", "-qm", "Only on develop")
	c.Git("checkout", "-q", "main")
	c.Program("claude", "exec cat")
	c.Write("~/.tmux.conf", "set -g base-index 0\nset -g renumber-windows on\n")
	c.Write("~/.claude/panes.conf", "\ufeff# projects\r\nbroken ~/shop develop many b:1\r\nshop\t\"~/shop\"\tdevelop\t3\twork:2  # mine\r\n")
	start := func(args ...string) rig.Result {
		return c.Do(rig.Cmd{Args: append([]string{"handoff", "start", "--project"}, args...), Dir: "~/"})
	}
	c.mentions(start("broken").Exits(1).Stderr, "line 2", "many")
	c.mentions(start("nonesuch").Exits(1).Stderr, "no project", "shop")
	c.mentions(start("shop", "claude", "codex").Exits(1).Stderr, "3 panes")
	c.mentions(start("shop", "--dry-run").OK(), "DRY_RUN: start pane3 in "+c.Repo+"_pane3: claude")
	c.leftNothing()

	c.mentions(start("shop", "stand-in").OK(), "handoff attach --session work")
	c.pane("pane2").Close()
	start("shop").OK()
	c.hasLabels("pane1", "pane2", "pane3", "control")
	c.Handoff("kill", "--yes").OK()
	c.Handoff("restore").OK()
	for n := 1; n <= 3; n++ {
		name := "pane" + strconv.Itoa(n)
		a := c.agent(name)
		if a.Client != "stand-in" || a.Pane != c.labelled("work:2."+strconv.Itoa(n)).ID || a.Pane != c.labelled("work:"+name).ID {
			t.Errorf("%s is %+v, among %+v", name, a, c.panes())
		}
		c.mentions(c.Git("-C", c.Repo+"_"+name, "log", "-1", "--format=%D: %s"), "HEAD -> "+name, "Only on develop")
	}
}
