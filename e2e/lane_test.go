package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"handoff/internal/rig"
)

type laneRow struct {
	Name, Dir, Branch, Issue string
	Agents                   []string
	Ahead, Behind, Dirty     int
}

func (c *crew) lanes() map[string]laneRow {
	c.T.Helper()
	var rows []laneRow
	c.Handoff("lane", "list", "--json").JSON(&rows)
	byName := map[string]laneRow{}
	for _, row := range rows {
		byName[row.Name] = row
	}
	return byName
}

func (c *crew) commitIn(dir, file, content string) {
	c.T.Helper()
	c.Write(dir+"/"+file, content)
	c.Git("-C", c.Path(dir), "add", file)
	c.Git("-C", c.Path(dir), "commit", "-qm", "Write "+file)
}

func TestTwentyLanesAtOnce(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"lane_setup": "echo $HANDOFF_LANE >> ~/set-up"}`)
	var adds []*rig.Process
	for i := range 25 { // five of them twice
		adds = append(adds, c.Start(rig.Cmd{Args: []string{"handoff", "lane", "add", fmt.Sprint("l", i%20), "--dir", fmt.Sprint("~/w", i%20)}}))
	}
	for _, add := range adds {
		add.Wait().OK()
	}
	lanes := c.lanes()
	for i := range 20 {
		if name := fmt.Sprint("l", i); lanes[name].Branch != name {
			t.Errorf("%s is %+v", name, lanes[name])
		}
	}
	if ran := strings.Fields(c.Read("~/set-up")); len(lanes) != 21 || len(ran) != 20 {
		t.Errorf("%d lanes, set up: %v", len(lanes), ran)
	}
}

func TestMergesTakeTurns(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"gate": "mkdir ~/gate && git log -1 && rmdir ~/gate"}`)
	names := []string{"a", "b", "c", "d"}
	for _, name := range names {
		c.Handoff("lane", "add", name).OK()
		c.commitIn("~/shop_"+name, name, name)
	}
	var merges []*rig.Process
	for _, name := range names {
		merges = append(merges, c.Start(rig.Cmd{Args: []string{"handoff", "merge", name}}))
	}
	for i, merge := range merges {
		if merge.Wait().OK(); !c.Exists(names[i]) {
			t.Errorf("%s did not land", names[i])
		}
	}
}

func TestKilledMergeLeavesNothing(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"gate": "touch ~/began; while test ! -e ~/go; do sleep 0.05; done"}`)
	c.Handoff("lane", "add", "a").OK()
	c.commitIn("~/shop_a", "new", "a")
	merge := c.Start(rig.Cmd{Args: []string{"handoff", "merge", "a"}})
	c.Eventually("the gate runs", func() bool { return c.Exists("~/began") })
	sync := c.Terminal(rig.Cmd{Args: []string{"handoff", "sync"}})
	sync.WaitFor("Waiting for another merge")
	merge.Signal(os.Kill)
	merge.Wait()
	sync.WaitExit()
	if c.Exists("new") || len(c.lanes()) != 2 {
		t.Fatalf("it landed, or its worktree counts as a lane: %v", c.lanes())
	}
	c.Write("~/go", "")
	c.Handoff("merge", "a").OK()
	if list := c.Git("worktree", "list"); strings.Contains(list, "handoff-merge") || !c.Exists("new") {
		t.Errorf("worktrees:\n%s", list)
	}
}

func TestCloseLosesNothing(t *testing.T) {
	c := newCrew(t)
	const dir = "~/la né"
	c.commitIn(".", ".gitignore", ".env\nbuild/\n*.log\n")
	c.commitIn(".", "old", "old")
	c.commitIn(".", "local.conf", "shared")
	c.Handoff("lane", "add", "a", "--dir", dir).OK()
	c.Git("-C", c.Path(dir), "update-index", "--skip-worktree", "local.conf")
	c.Write(dir+"/local.conf", "my own")
	c.commitIn(dir, "done", "committed")
	c.Write(dir+"/staged", "as staged")
	c.Git("-C", c.Path(dir), "add", "staged")
	c.Git("-C", c.Path(dir), "rm", "-q", "old")
	for _, file := range []string{"staged", "new file", ".env", "build/out", "run.log"} {
		c.Write(dir+"/"+file, "on disk")
	}
	c.Do(rig.Cmd{Args: []string{"handoff", "decide", "Count in cents", "-c", "Floats round"}, Dir: dir}).OK()
	sleeper := c.Start(rig.Cmd{Args: []string{"sleep", "600"}, Dir: dir + "/build"})
	// Git and the system decide, and no state of ours.
	c.Run("sh", "-c", "rm -rf ~/.local/state .git/worktrees/*/handoff-lane").OK()

	for _, portable := range []string{"", "1"} {
		if portable != "" {
			rig.NeedProgram(t, "lsof")
		}
		refusal := c.Do(rig.Cmd{Args: []string{"handoff", "lane", "close", "a"}, Env: []string{"HANDOFF_PORTABLE=" + portable}}).Exits(1).Stderr
		c.mentions(refusal, "Write done", "new file", ".env", "local.conf", fmt.Sprintf("sleep (pid %d)", sleeper.Pid()))
		if strings.Contains(refusal, "build/") || strings.Contains(refusal, "run.log") || strings.Contains(refusal, "decisions") {
			t.Errorf("it names what is no loss:\n%s", refusal)
		}
	}

	c.Git("init", "-q", c.Path(dir+"/clone"))
	c.mentions(c.Handoff("lane", "close", "a", "--force").Exits(1).Stderr, "clone/", "not even --force")
	c.Run("rm", "-rf", c.Path(dir+"/clone")).OK()

	var closed struct{ Saved, Restore string }
	c.Handoff("lane", "close", "a", "--force", "--json").JSON(&closed)
	if c.Exists(dir) || sleeper.Done() {
		t.Fatal("the folder is there, or the process was ended")
	}
	c.mentions(c.Handoff("decisions").OK(), "Count in cents")
	c.Git("gc", "-q", "--prune=now")
	c.Run("sh", "-c", closed.Restore).OK()
	if got := c.Read(dir+"/done") + c.Read(dir+"/staged") + c.Read(dir+"/new file") + c.Read(dir+"/.env"); got != "committedon diskon diskon disk" || c.Exists(dir+"/old") {
		t.Errorf("restored: %q", got)
	}
	c.mentions(c.Read(dir+"/local.conf"), "my own")
	c.mentions(c.Git("show", closed.Saved+"^2:staged"), "as staged")
}

func TestCloseDeletesOnlyOurMergedBranch(t *testing.T) {
	c := newCrew(t)
	c.Git("branch", "theirs")
	for _, name := range []string{"ours", "theirs"} {
		c.Handoff("lane", "add", name).OK()
		c.Handoff("lane", "close", name).OK()
	}
	c.Handoff("lane", "add", "gone").OK()
	c.Run("rm", "-rf", c.Path("~/shop_gone")).OK()
	c.Handoff("lane", "close", "gone").OK()
	c.Handoff("lane", "close", "main").Exits(1)
	if branches := c.Git("branch", "--format=%(refname:short)"); branches != "main\ntheirs" || len(c.lanes()) != 1 {
		t.Errorf("branches %q, lanes %v", branches, c.lanes())
	}
}

func TestDispatchAndBusyLanes(t *testing.T) {
	c := newCrew(t)
	c.Program("gh", `test "$3" = 42 && printf '%s' '{"title":"Coupons","body":"One code\nan order","url":"u"}'`)
	c.Handoff("lane", "add", "side").OK()
	c.start("--dir", c.Path("~/shop_side"), c.standIn("w", map[string]any{"when": "take long", "run": []string{"sh", "-c", "touch ~/began; while test ! -e ~/go; do sleep 0.05; done"}}))
	c.commitIn(".", "new", "x")

	c.mentions(c.Handoff("dispatch", "nobody", "x").Exits(1).Stderr, "its agents are: w")
	c.Handoff("dispatch", "w").Exits(1)
	var task message
	c.Handoff("dispatch", "side", "--issue", "42", "--json", "take long").JSON(&task)
	c.Eventually("the worker works", func() bool { return c.Exists("~/began") })
	c.mentions(c.given("w"), "| Coupons", "| an order", c.Git("rev-parse", "main"), "1 commit behind", c.Path("~/shop_side"), "handoff reply "+task.ID)
	if task.Type != "task" || task.Ref != "42" || c.lanes()["side"].Issue != "42" {
		t.Errorf("task %+v, lanes %+v", task, c.lanes())
	}
	c.mentions(c.Handoff("sync").OK(), "side: skipped (w is busy)")
	c.Write("~/go", "")
	c.becomes("w", "idle")
	c.mentions(c.Handoff("sync").OK(), "side: updated")

	second := c.Handoff("dispatch", "w", "--issue", "43")
	c.mentions(second.Exits(0).Stderr, "without the text of issue #43", "was marked with #42")
	c.Eventually("the worker is told", func() bool { return strings.Contains(c.given("w"), "Resolve issue #43") })
	c.mentions(c.given("w"), "before you edit them: new")
}

func TestCloseSavesWorkWithoutACommit(t *testing.T) {
	c := newCrew(t)
	c.Handoff("lane", "add", "draft").OK()
	c.Write("~/shop_draft/idea", "half")
	var closed struct{ Restore string }
	c.Handoff("lane", "close", "draft", "--force", "--json").JSON(&closed)
	c.Run("sh", "-c", closed.Restore).OK()
	c.mentions(c.Read("~/shop_draft/idea"), "half")
}

func TestDispatchFresh(t *testing.T) {
	c := newCrew(t)
	c.start("--worktrees", c.standIn("w"))
	before := c.agent("w")
	var task message
	c.Handoff("dispatch", "w", "--fresh", "--json", "start afresh").JSON(&task)
	c.reaches(task, "read")
	if after := c.agent("w"); after.Session == before.Session || after.Dir != before.Dir {
		t.Errorf("before %+v, after %+v", before, after)
	}
	c.mentions(c.given("w"), "start afresh")
}

func TestProjectFromATypedPanesConf(t *testing.T) {
	c := newCrew(t)
	c.Git("clone", "-q", ".", c.Path("~/mein läden"))
	c.Git("-C", c.Path("~/mein läden"), "branch", "develop")
	c.Write("~/.claude/panes.conf", "\ufeffbad ~/shop main two s:1\r\n\r\nladen\t\"~/mein läden\"\tdevelop\t2\tladen:1  # mine\r\nlost ~/nowhere main 1 s:1\r\n")
	c.mentions(c.Handoff("start", "--project", "bad").Exits(1).Stderr, "panes.conf: line 1", `pane count "two"`)
	c.mentions(c.Handoff("start", "--project", "lost").Exits(1).Stderr, "panes.conf: line 4", "not the root of a git repository")
	c.mentions(c.Handoff("start", "--project", "other").Exits(1).Stderr, "it has: laden, lost")
	c.Handoff("start", "--project", "laden", "--detach", c.standIn("a"), c.standIn("b")).OK()

	const pane = "~/mein läden_pane2"
	c.commitIn(pane, "new", "x")
	c.mentions(c.Do(rig.Cmd{Args: []string{"handoff", "merge"}, Dir: pane}).OK(), "Merged pane2 into develop")
}

func TestSyncEndsThoughItsFetchHangs(t *testing.T) {
	c := newCrew(t)
	c.Program("ssh", "touch ~/began; exec sleep 1000")
	c.Git("config", "ssh.variant", "simple")
	c.Git("remote", "add", "origin", "localhost:shop")
	sync := c.Start(rig.Cmd{Args: []string{"handoff", "sync"}})
	c.Eventually("the fetch runs", func() bool { return c.Exists("~/began") })
	sync.Signal(os.Interrupt)
	c.Eventually("sync ends", sync.Done)
}

func TestAKilledMergeDoesNotBringBackAnOlderBrief(t *testing.T) {
	c := newCrew(t)
	const brief = "---\nhandoff_version: 2.0\n"
	c.Handoff("lane", "add", "a").OK()
	c.commitIn(".", "HANDOFF.md", brief+"committed")
	c.Write(".git/worktrees/shop_a/handoff-aside/HANDOFF.md", brief+"left by a dead merge")
	c.Write("~/shop_a/HANDOFF.md", brief+"newest")
	c.mentions(c.Handoff("sync").OK(), "a: updated")
	c.mentions(c.Read("~/shop_a/HANDOFF.md"), "newest")
}

func TestDispatchWarnsOfAnAgentOnTheIntegrationBranch(t *testing.T) {
	c := newCrew(t)
	c.start("w=stand-in")
	c.mentions(c.Handoff("dispatch", "w", "Add coupons").Exits(0).Stderr, "w works on main itself")
}
