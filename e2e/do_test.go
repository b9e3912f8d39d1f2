package e2e

import (
	"os"
	"strings"
	"testing"

	"handoff/internal/core/task"
	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
)

// fileMaker returns a stand-in that makes the file that a task names, and hands back.
func (c *crew) fileMaker() string {
	rules := `[{"when": "Make (\\w+)\\.txt[\\s\\S]*which the user has given you", "run": ["sh", "-c", "echo made > $1.txt; handoff handback made"]}]`
	return "stand-in --rules " + c.Write("~/maker.json", rules)
}

func (c *crew) lastRun() *task.Run {
	c.T.Helper()
	run, err := task.LastRun(c.store(), "shop")
	if err != nil {
		c.T.Fatal(err)
	}
	return run
}

func (c *crew) taskReaches(key string, stage task.Stage) {
	c.T.Helper()
	c.Eventually("the task "+key+" is in the stage "+string(stage), func() bool {
		t, err := task.Find(c.store(), "shop", key)
		return err == nil && t.Stage == stage
	})
}

func TestDoAsksTriesTheBaseAndWaitsForTheVerdict(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	plan := c.Write("~/PLAN.md", "- [ ] Make one.txt (id: one)\r\n- [ ] Make two.txt (id: two, after: one)\r\n\tcheck: test -f two.txt\r\n")
	do := func(flags ...string) rig.Result {
		return c.Handoff(append([]string{"do", "--plan", plan, "--client", c.fileMaker(), "--review", "me"}, flags...)...)
	}
	c.mentions(do("--dry-run").OK(), "check of two: test -f two.txt", "merged into main")
	c.mentions(do().Exits(1).Stderr, "no terminal", "--yes")
	c.mentions(do("--yes", "--gate", "echo broken; false").Exits(1).Stderr, "broken", "--red-base")
	c.mentions(c.Handoff("task", "list", "--all", "--json").OK(), "[]")

	c.mentions(do("--yes", "--wait").Exits(1).Stderr, "2 of 2 tasks not done", "handoff task approve one", "after one")
	c.mentions(c.Handoff("status").OK(), "the run is stalled")
	c.mentions(c.Handoff("task", "diff", "one").OK(), "+made")
	c.Handoff("task", "approve", "one").OK()
	c.taskReaches("two", task.StageApproval)
	keeper := c.lastRun().Keeper
	c.mentions(c.Handoff("task", "cancel", "two").OK(), "handoff/two")
	c.Eventually("the keeper has ended with its run", func() bool { return !keeper.Alive() })
	if !c.Exists("one.txt") || c.Exists("two.txt") || c.Git("show", "handoff/two:two.txt") == "" {
		t.Errorf("main has %q", c.Git("ls-files"))
	}
	c.mentions(do("--yes").Exits(0).Stderr, "Nothing is left to do", "handoff task retry two")
}

func TestTheKeeperHoldsTheEnvironmentAndOutlivesTheCourier(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	const secret = "s3cr3t-0f-the-shell"
	c.Program("systemd-inhibit", "echo awake > ~/awake; cat; rm ~/awake")
	c.Setenv("SHOP_TOKEN", secret)
	gate := `test -n "$SHOP_TOKEN" && { ! test -f one.txt || until test -f ~/go; do sleep 0.1; done; }`
	c.Handoff("task", "list").OK() // This makes the store.
	waiting := c.Start(rig.Cmd{Args: []string{"handoff", "do", "Make one.txt (id: one)", "-y", "--wait", "--client", c.fileMaker(), "--review", "none", "--gate", gate}})
	c.taskReaches("one", task.StageCheck)
	waiting.Signal(os.Interrupt)
	c.mentions(waiting.Wait().Stderr, "the run goes on")
	c.Eventually("the machine is kept awake", func() bool { return c.Exists("~/awake") })

	c.killCourier()
	c.Eventually("the keeper has started another courier", func() bool { return strings.Count(c.courierLog(), " started\n") == 2 })

	first := c.lastRun().Keeper
	c.Handoff("do").OK()
	c.Eventually("the first keeper has ended", func() bool { return !first.Alive() })

	second := c.lastRun().Keeper
	c.mentions(c.Handoff("end", "--yes").OK(), "paused", "its task is open")
	c.Eventually("the machine may sleep", func() bool { return !second.Alive() && !c.Exists("~/awake") })
	c.mentions(c.Handoff("status").OK(), "handoff do")

	c.Write("~/go", "")
	c.Handoff("restore", "--detach").OK()
	c.taskReaches("one", task.StageClosed)
	c.wantFile("one.txt", "made")
	c.holdsNowhere(secret)
}

func TestATaskThatIsCancelledInAPausedRunIsCleanedUp(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	c.Handoff("do", "Make one.txt (id: one)", "-y", "--wait", "--client", c.fileMaker(), "--review", "me").Exits(1)
	keeper := c.lastRun().Keeper
	fixture.Must(t, keeper.Kill())
	c.Eventually("the keeper has ended", func() bool { return !keeper.Alive() })
	c.Handoff("task", "cancel", "one").OK()
	c.taskReaches("one", task.StageClosed)
	c.hasEvents("one", task.EventError, 0)
	if c.Exists("../shop_one") || len(c.storedTeam()) > 0 {
		t.Errorf("its lane or its agent is left: %s", c.taskNamed("one").Why)
	}
}

func TestUninstallEndsTheKeeper(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	c.Handoff("do", "Make one.txt", "-y", "--wait", "--client", c.fileMaker(), "--review", "me").Exits(1)
	keeper := c.lastRun().Keeper
	c.mentions(c.Handoff("uninstall", "--dry-run").OK(), "pause", "~/shop")
	c.mentions(c.Handoff("uninstall", "--yes").Exits(0).Stderr, "keep their lanes", "`handoff do` goes on")
	c.Eventually("the keeper has ended", func() bool { return !keeper.Alive() })
	c.mentions(c.read("courier", "status").OK(), "not running")
}

func TestDispatchLandsFromTheAgentsOwnLane(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"gate": "true", "tasks": {"client": "stand-in", "review": "none"}}`)
	c.Handoff("start", "--detach", "--worktrees", "ann="+c.fileMaker()).OK()
	c.becomes("ann", "idle")
	c.Handoff("dispatch", "ann", "--land", "--yes", "Make one.txt (id: one)").OK()
	c.taskReaches("one", task.StageClosed)
	c.wantFile("one.txt", "made")
	c.becomes("ann", "idle")
	c.wantFile("~/shop_ann/one.txt", "made")
}

func TestAnAgentAddsTasksByMCPAndThePersonEditsThem(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	lead := c.toolUser()
	lead.gets("claim", arguments{"name": "lead"}, `"lead"`)
	lead.gets("task_add", arguments{"text": "Add the table\ncheck: touch ran"}, "will not be run")
	lead.isRefused("task_plan", arguments{"plan": "- [ ] Add the form\n- [ ] Add the tax (after: nothing)"}, "line 2")
	lead.gets("task_plan", arguments{"plan": "- [ ] Add the form (after: table)"}, `"state":"waiting"`)
	lead.gets("task_diff", arguments{"id": "form"}, "It has changed nothing")

	c.Setenv("EDITOR", c.Program("my-editor", `sed 's/the form/the coupon form/' "$1" > "$1.new" && mv "$1.new" "$1"`))
	c.Handoff("task", "edit", "form").OK()
	lead.gets("task_list", arguments{}, "Add the coupon form")
	lead.gets("task_show", arguments{"id": "form"}, `"after_keys":["table"]`)
	c.mentions(c.Handoff("__complete", "task", "approve", "fo").OK(), "form\twaiting: Add the coupon form")
}
