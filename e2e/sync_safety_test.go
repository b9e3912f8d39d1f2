package e2e

import (
	"strings"
	"testing"

	"handoff/internal/rig"
)

const (
	cents     = ".handoff/decisions/cents.yaml"
	centsText = "title: Count in cents\nstatus: accepted\ndate: 2026-01-31\ncontext: Floats round\n"
)

// laneBehindMain makes the lane a, which has a commit and an edited decision. Main has changed the same files in other lines.
func (c *crew) laneBehindMain() {
	c.T.Helper()
	c.commitIn(".", cents, centsText)
	c.inShell(".", `seq 9 >list; echo old >gone; git add .; git commit -qm Stock; handoff lane add a
		sed -i.old s/accepted/deprecated/ `+cents+`; rm `+cents+`.old gone; seq 0 9 >list; seq 9000 >new; git add .; git commit -qm Restock
		cd ~/shop_a; seq 10 >list; git commit -qam Ten; echo 'tags: [money]' >>`+cents)
}

// isSynced demands that the lane has all of main, its own commit and its edit, and nothing else.
func (c *crew) isSynced() {
	c.T.Helper()
	got := c.inShell("~/shop_a", "git merge-base --is-ancestor main HEAD; git status --porcelain; xargs <list; wc -l <new | xargs; cat "+cents+
		"; ls -A $(git rev-parse --git-dir) | grep -e handoff-update -e handoff-aside -e MERGE_HEAD -e index.lock || true")
	want := " M " + cents + "\n0 1 2 3 4 5 6 7 8 9 10\n9000\n" + strings.Replace(centsText, "accepted", "deprecated", 1) + "tags: [money]"
	if got != want {
		c.T.Fatalf("the lane is\n%s\nwant\n%s", got, want)
	}
}

func TestSyncMergesAnEditedDecision(t *testing.T) {
	c := newCrew(t)
	c.laneBehindMain()
	c.Handoff("sync").OK()
	c.isSynced()

	c.commitIn(".", cents, c.Read(cents)+"tags: [prices]\n")
	before := c.Git("rev-parse", "a") + c.Read("~/shop_a/"+cents)
	c.mentions(c.Handoff("sync").Exits(1).Stdout, "a: conflict", cents)
	if after := c.Git("rev-parse", "a") + c.Read("~/shop_a/"+cents); after != before {
		t.Errorf("the lane was %q, and is %q", before, after)
	}
}

func TestSyncSparesEditsThatGitStatusHides(t *testing.T) {
	c := newCrew(t)
	c.withParts()
	c.Git("config", "submodule.recurse", "true")
	c.commitIn(".", "local.conf", "shared\n")
	for _, name := range []string{"conflicts", "fails", "overlaps"} {
		c.Handoff("lane", "add", name).OK()
		c.inShell("~/shop_"+name, `git submodule -q update --init; git commit -q --allow-empty -m Apart
			git update-index --assume-unchanged local.conf; echo mine >>local.conf; echo mine >>parts/bolt`)
	}
	c.commitIn("~/shop_conflicts", "README.md", "the lane's\n")
	c.inShell("~/shop_fails", "mkdir -p .handoff/decisions; echo staged >"+cents+"; git add .handoff")
	c.inShell("~/shop_overlaps", "git update-index --assume-unchanged README.md; echo mine >>README.md")
	c.commitIn(".", "README.md", "main's\n")
	c.mentions(c.Handoff("sync").Exits(1).Stdout, "conflicts: conflict", "fails: failed", "overlaps: dirty")
	c.occurs(c.inShell("~", "cat shop_*/local.conf shop_*/parts/bolt shop_overlaps/README.md"), "mine", 7)
	c.mentions(c.Read("~/shop_fails/"+cents), "staged")
}

func TestSyncPutsNoFileOverASubmodule(t *testing.T) {
	c := newCrew(t)
	c.withParts()
	c.Handoff("lane", "add", "a").OK()
	c.inShell("~/shop_a", "git submodule -q update --init; echo mine >parts/a.key")
	c.inShell(".", "git rm -q parts; echo 'see the catalogue' >parts; git add parts; git commit -qm 'Drop the parts'")
	c.mentions(c.Handoff("sync").OK(), "a: dirty", "parts/")
	c.mentions(c.Read("~/shop_a/parts/a.key"), "mine")
}

func TestAKilledSyncThatConflictedIsTakenBackUnlessAPersonTookOver(t *testing.T) {
	c := newCrew(t)
	c.Program("git", `case "$KILL $*" in 1*"merge --abort"*) kill -9 $PPID; exit;; esac; exec `+c.inShell(".", "command -v git")+` "$@"`)
	c.Handoff("lane", "add", "a").OK()
	c.commitIn("~/shop_a", "README.md", "the lane's\n")
	c.commitIn(".", "README.md", "main's\n")
	c.Run("env", "KILL=1", "handoff", "sync").Exits(-1)
	c.Write("~/shop_a/README.md", "half resolved\n")
	again := c.Handoff("sync").Exits(1)
	c.mentions(again.Stdout+again.Stderr, "a: conflict", "set aside in the trash: README.md")
	c.mentions(c.inShell(trashDir, "cat */files/README.md"), "half resolved")
	if left := c.inShell("~/shop_a", "git status --porcelain"); left != "" {
		t.Fatalf("the lane has %s", left)
	}

	c.Run("env", "KILL=1", "handoff", "sync").Exits(-1)
	c.inShell("~/shop_a", "git merge --abort; git merge main || echo resolved >README.md")
	c.mentions(c.Handoff("sync").OK(), "a: skipped (it is in the middle of a merge)")
	c.mentions(c.Read("~/shop_a/README.md"), "resolved")
}

func TestSyncKilledAtEveryStep(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	c.laneBehindMain()
	c.inShell(".", "git clone -q --bare . ~/remote; git remote add origin ~/remote; git reset -q --hard HEAD^")
	c.killAtEveryGitCall([]string{"sync"}, func() {
		c.Handoff("sync").OK()
		c.isSynced()
		if left := c.inShell(".", "git status --porcelain; git for-each-ref refs/handoff; handoff trash 2>/dev/null"); left != "" {
			t.Errorf("left behind: %s", left)
		}
	})
}

// Here git dies too, in the middle of its own work.
func TestSyncKilledInsideGit(t *testing.T) {
	const killBoth = `[ -e ~/armed ] || exit 0; rm ~/armed; kill -9 $(cat ~/pid) $PPID`
	for name, trap := range map[string]string{
		"writing a file":    `echo 'new filter=trap' >.git/info/attributes; git config filter.trap.smudge 'cat; exec ~/trap'`,
		"before its commit": "cp ~/trap .git/hooks/pre-merge-commit",
		"writing its notes": "cp ~/trap .git/hooks/commit-msg",
		"after its commit":  "cp ~/trap .git/hooks/post-merge",
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.laneBehindMain()
			c.Write("~/trap", "#!/bin/sh\n"+killBoth+"\n")
			c.inShell(".", "chmod +x ~/trap; touch ~/armed; "+trap)
			c.Run("sh", "-c", "echo $$ >~/pid; exec handoff sync").Exits(-1)
			c.Write("~/shop_a/later", "written since")
			c.Handoff("sync").OK()
			c.inShell("~/shop_a", "rm later")
			c.Handoff("sync").OK()
			c.isSynced()
		})
	}
}

func TestSyncOnAFullDiskLeavesTheLaneAsItWas(t *testing.T) {
	c := newCrew(t)
	c.laneBehindMain()
	state := func() string {
		return c.inShell("~/shop_a", "git rev-parse HEAD; git status --porcelain; git diff HEAD")
	}
	before := state()
	// The limit on a file's size stops git in the middle of the largest file.
	c.Program("git", "trap '' XFSZ; [ -z \"$FULL\" ] || ulimit -f 16; exec "+c.inShell(".", "command -v git")+` "$@"`)
	c.mentions(c.Run("env", "FULL=1", "handoff", "sync").Exits(1).Stdout, "a: failed")
	if after := state(); after != before {
		t.Fatalf("the lane was\n%s\nand is\n%s", before, after)
	}
	c.Handoff("sync").OK()
	c.isSynced()
}

func TestCloseKilledAtEveryStep(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	c.commitIn(".", ".gitignore", ".env\n")
	c.Handoff("lane", "add", "a").OK()
	c.commitIn("~/shop_a", "done", "committed\n")
	c.Write("~/shop_a/"+cents, centsText)
	c.inShell("~/shop_a", "echo secret >.env; echo draft >draft")
	c.killAtEveryGitCall([]string{"lane", "close", "a", "--force"}, func() {
		c.inShell(".", c.closeLane("a", "--force").Restore)
		c.mentions(c.inShell("~/shop_a", "cat done draft .env ../shop/"+cents), "committed\ndraft\nsecret\ntitle")
	})
}

func TestACloseThatWasKilledLateIsFinished(t *testing.T) {
	c := newCrew(t)
	c.commitIn(".", ".gitignore", "*.log\n")
	c.Program("git", `case "$KILL $*" in 1*"update-ref -d"*) kill -9 $PPID; exit;; esac; exec `+c.inShell(".", "command -v git")+` "$@"`)
	for _, next := range [][]string{{"lane", "close", "a"}, {"lane", "list"}} {
		c.Handoff("lane", "add", "a").OK()
		c.Write("~/shop_a/run.log", "results")
		c.Run("env", "KILL=1", "handoff", "lane", "close", "a").Exits(-1)
		c.mentions(c.Handoff(next...).Exits(0).Stderr, "is now finished", "run.log", "handoff trash restore")
		if branches := c.Git("branch"); branches != "* main" || len(c.lanes()) != 1 {
			t.Fatalf("branches %q, lanes %v", branches, c.lanes())
		}
	}
}
