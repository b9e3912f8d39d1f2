package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"handoff/internal/rig"
)

func TestLaneAddKilledAtEveryStep(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	c.addSubmodules()
	c.Write("~/.handoffrc", `{"lane_setup": "cp lib/core/version ~/set-up"}`)
	c.killAtEveryGitCall([]string{"lane", "add", "ann"}, func() {
		if said := c.Handoff("lane", "add", "ann").Exits(0).Stderr; said != "" {
			t.Errorf("the next run says: %s", said)
		}
		c.wantFile("~/set-up", "1")
		c.wantFile("~/shop_ann/README.md", "# shop")
		c.wantClean("~/shop_ann")
		c.mentions(c.Read(".git/worktrees/shop_ann/handoff-lane"), `"forked":true`)
	})
}

func TestMergeKilledAtEveryStep(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"gate": "test -e new"}`)
	c.Handoff("lane", "add", "ann", "--issue", "42").OK()
	c.commitIn("~/shop_ann", "new", "x")
	c.commitIn("~/shop_ann", "README.md", "changed")
	c.killAtEveryGitCall([]string{"merge", "ann"}, func() {
		c.wantClean(".")
		c.mentions(c.Handoff("merge", "ann").OK(), "Merged ann into main")
		c.wantFile("README.md", "changed")
		left := c.shellIn(".", "git status --porcelain; git rev-list --merges --count main; ls .git/worktrees; cd; ls -d shop*")
		if left != "1\nshop_ann\nshop\nshop_ann" || c.Exists(".git/worktrees/shop_ann/handoff-issue") {
			t.Errorf("the issue is still marked, or these are the changes, merges, worktrees and folders:\n%s", left)
		}
	})
}

// inCheckout has a filter run the script while git writes the file "middle" in dir, after "first" and before "order".
// The script finds handoff's process, which leads its group, in $handoff.
func (c *crew) inCheckout(dir, script string, args ...string) rig.Result {
	c.T.Helper()
	c.Git("config", "filter.stop.smudge", fmt.Sprintf(`handoff=$(cat ~/pid); if [ "$PWD" = '%s' ]; then %s; fi; cat`, c.Path(dir), script))
	defer c.Git("config", "--unset", "filter.stop.smudge")
	return c.Run("sh", append([]string{"-c", `echo $$ >~/pid; exec handoff "$@"`, "sh"}, args...)...)
}

func (c *crew) commitThreeFiles(dir string) {
	c.T.Helper()
	c.shellIn(dir, `echo 'middle filter=stop' >~/shop/.git/info/attributes
		for name in first middle order; do echo $name >$name; done; git add .; git commit -qm 'Add three files'`)
}

// Ways in which a checkout is stopped. $PPID is git.
var stops = map[string]string{
	"Ctrl-C":    "kill -INT -$handoff",
	"killed":    "kill -KILL -$handoff $PPID", // handoff first, or it might see git fail and clean up
	"git fails": "kill -TERM $PPID",
}

func TestLaneAddStoppedInItsCheckout(t *testing.T) {
	t.Parallel()
	for name, stop := range stops {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.commitThreeFiles(".")
			if result := c.inCheckout("~/shop_ann", stop, "lane", "add", "ann"); result.Code == 0 {
				t.Fatalf("it was not stopped: %v", result)
			}
			if name == "killed" {
				c.mentions(c.Handoff("merge", "ann").Exits(1).Stderr, "only half made")
				c.mentions(c.handoffIn("~/shop_ann", "lane", "commit", "-m", "All").Exits(1).Stderr, "only half made")
				c.Write("~/shop_ann/idea", "by hand")
				c.mentions(c.Handoff("lane", "add", "ann").Exits(0).Stderr, "Set aside in the trash: idea.")
			} else {
				if branches := c.Git("branch"); c.Exists("~/shop_ann") || strings.Contains(branches, "ann") {
					t.Errorf("the folder is left, or the branch: %s", branches)
				}
				c.Handoff("lane", "add", "ann").OK()
			}
			c.wantFile("~/shop_ann/order", "order")
			c.wantClean("~/shop_ann")
		})
	}
}

func TestMergeStoppedWhileItUpdatesTheMainWorktree(t *testing.T) {
	t.Parallel()
	for name, stop := range stops {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.Handoff("lane", "add", "ann").OK()
			c.commitThreeFiles("~/shop_ann")
			c.inCheckout(".", stop, "merge", "ann")
			if name != "killed" {
				c.wantClean(".")
			}
			c.Handoff("merge", "ann").OK()
			c.wantFile("order", "order")
			c.wantClean(".")
		})
	}
}

func TestLaneAddOnAFullDisk(t *testing.T) {
	c := newCrew(t)
	c.commitIn(".", "large", strings.Repeat("a row\n", 100_000))
	// A limit on the size of files fails git's write as a full disk does.
	c.mentions(c.Run("sh", "-c", "trap '' XFSZ; ulimit -f 200; exec handoff lane add ann").Exits(1).Stderr, "cannot make the lane ann")
	if branches := c.Git("branch"); c.Exists("~/shop_ann") || strings.Contains(branches, "ann") {
		t.Errorf("the folder is left, or the branch: %s", branches)
	}
	c.Handoff("lane", "add", "ann").OK()
	c.wantClean("~/shop_ann")
}

func TestMergeOnAFullDisk(t *testing.T) {
	c := newCrew(t)
	c.Handoff("lane", "add", "ann").OK()
	c.commitIn("~/shop_ann", "large", strings.Repeat("a row\n", 400_000))
	before := c.Git("rev-parse", "main")
	c.mentions(c.Run("sh", "-c", "trap '' XFSZ; ulimit -f 2000; exec handoff merge ann").Exits(1).Stderr, "cannot merge the lane ann")
	if left := c.shellIn("~", "ls -d shop*"); left != "shop\nshop_ann" || c.Git("rev-parse", "main") != before {
		t.Errorf("main has moved, or there are these folders:\n%s", left)
	}
	c.Handoff("merge", "ann").OK()
	c.wantClean(".")
}

func TestLaneMadeAgainKeepsItsSubmodulesCommits(t *testing.T) {
	c := newCrew(t)
	c.addSubmodules()
	c.Handoff("lane", "add", "ann").OK()
	c.shellIn("~/shop_ann", "echo 2 >lib/version; git -C lib commit -qam 'Go on'; git commit -qam 'Take the new library'")
	if err := os.RemoveAll(c.Path("~/shop_ann")); err != nil {
		t.Fatal(err)
	}
	c.Handoff("lane", "add", "ann").OK()
	c.wantFile("~/shop_ann/lib/version", "2")
	c.wantFile("~/shop_ann/lib/core/version", "1")
	c.wantClean("~/shop_ann")
}
