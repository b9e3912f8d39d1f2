package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
)

// standInRun is a run whose workers and reviewers are stand-ins, each of which runs a script on every message.
type standInRun struct {
	*crew
	worker, reviewer string
}

// agentTools begins both scripts. Their $1 is the message, which is also kept in ~/told.
const agentTools = `key=$HANDOFF_TASK
printf '%s\n' "$1" >>~/told/$key.$(basename "$0")
finish() { echo "the $key" >$key.txt; handoff handback "The $key is in"; }
once() { mkdir ~/once-$1 2>/dev/null; }
hang() { touch ~/hangs-$key; exec sleep 600; }
`

// newStandInRun takes the branches of two case statements on the task's key. By default a worker finishes, and a reviewer approves.
func newStandInRun(t *testing.T, work, review string, rules ...map[string]any) standInRun {
	c := standInRun{crew: newCrew(t)}
	c.Mkdir("~/told")
	c.Write("~/.handoffrc", `{"notifications": {"command": "echo \"$HANDOFF_TEXT\" >>~/notes"}}`)
	c.Program("work", agentTools+"case $key in\n"+work+"\n*) finish ;;\nesac")
	c.Program("judge", agentTools+"case $key in\n"+review+"\n*) handoff verdict approve ;;\nesac")
	rules = append(rules, map[string]any{"when": "(?s).*handoff handback 'REPORT'.*", "say": "It is done.", "run": []string{"work", "$0"}})
	_, c.worker, _ = strings.Cut(c.standIn("worker", rules...), "=")
	_, c.reviewer, _ = strings.Cut(c.standIn("reviewer", map[string]any{"when": "(?s).*Answer with .handoff verdict.*", "run": []string{"judge", "$0"}}), "=")
	return c
}

// do starts a plan with a task for each item, which is a key and any further fields.
func (c standInRun) do(items []string, flags ...string) {
	c.T.Helper()
	plan := ""
	for _, item := range items {
		key, fields, _ := strings.Cut(item, " ")
		plan += fmt.Sprintf("- [ ] Build the %s (id: %[1]s) %s\n", key, fields)
	}
	c.Handoff(append([]string{"do", "--yes", "--plan", c.Write("~/PLAN.md", plan), "--client", c.worker, "--review", c.reviewer,
		"--gate", refusesBroken}, flags...)...).OK()
}

func (c standInRun) hangs(keys ...string) {
	c.T.Helper()
	for _, key := range keys {
		c.runsUntil("an agent of "+key+" to hang", func() bool { return c.Exists("~/hangs-" + key) })
	}
}

func (c standInRun) processOf(agent string) proc.ID {
	c.T.Helper()
	a, err := team.Get(c.store(), "shop", agent)
	if err != nil || a == nil {
		c.T.Fatalf("there is no agent %s: %v", agent, err)
	}
	return a.Process
}

func killProcess(pid int) error {
	process, err := os.FindProcess(pid)
	if err != nil {
		return err
	}
	return process.Kill()
}

// cutPower stops every process before it kills any, so that none can act on the end of another.
func (c *crew) cutPower() {
	c.T.Helper()
	rig.Need(c.T, len(c.Processes()) > 0, "finding a World's processes needs Linux's /proc")
	c.Eventually("every process to end", func() bool {
		running := c.Processes()
		// Any of them may have ended by itself, so neither signal has to arrive.
		stop := []string{"-c", `kill -STOP "$@"`, "sh"}
		for _, pid := range running {
			stop = append(stop, strconv.Itoa(pid))
		}
		c.Run("sh", stop...)
		for _, pid := range running {
			_ = killProcess(pid)
		}
		return len(running) == 0
	})
}

func TestNoWordOfAModelMakesATaskDone(t *testing.T) {
	rig.Slow(t)
	c := newStandInRun(t, `
		boast) case $1 in *'Hand it back'*) finish ;; *) echo half >boast.txt ;; esac ;;
		hollow) handoff handback 'It is done.' ;;
		endless) echo more >>endless.txt; handoff handback 'Now it is right.' ;;`, `
		endless) handoff verdict changes "Finding $(wc -l <endless.txt)" ;;`)
	c.SetJSON("~/.handoffrc", 3, "review", "max_rounds")
	c.do([]string{"boast", "hollow", "endless", "sound", "both (after: sound, boast)"})
	c.taskSays("boast", "without a hand-back: It is done.; run `handoff task retry boast`")
	c.taskSays("hollow", "the same tree twice; run `handoff task retry hollow`")
	c.taskSays("endless", "hand-back 3 was its last")
	c.landOnce("sound") // The stuck tasks held none of the two jobs.
	c.taskSays("both", "after boast (stuck)")
	c.hasEvents("boast", task.EventReminded, 2)
	c.hasEvents("hollow", task.EventPassed, 0)
	c.hasEvents("endless", task.EventChanges, 3)
	c.mentions(c.Read("~/told/endless.judge"), "Round 2:\n| Finding 2")
	c.wantFile("~/shop_boast/boast.txt", "half")
	if !c.processOf("boast").Alive() || c.Exists("~/shop_both") {
		t.Error("a stuck task has lost its agent, or one that comes after it has started")
	}

	c.Handoff("task", "retry", "boast", "Hand it back.").OK()
	c.landOnce("sound", "boast", "both")
	told := c.Read("~/told/both.work")
	c.mentions(told, "Build the both", `Its worker reported: "The sound is in"`, `Its worker reported: "The boast is in"`)
}

func TestACourierThatDiesJustAfterTheMergeLandsOnce(t *testing.T) {
	rig.Slow(t)
	c := newStandInRun(t, "", "")
	git := c.Run("sh", "-c", "command -v git").OK()
	c.Program("git", fmt.Sprintf(`%s "$@"; status=$?
		read tip <~/shop/.git/refs/heads/main
		if [ "$tip" != %s ] && mkdir ~/killed 2>/dev/null; then kill -9 "$(handoff courier status --json | jq .pid)"; fi
		exit $status`, git, c.Git("rev-parse", "main")))
	c.do([]string{"table", "form (after: table)"})
	c.landOnce("table", "form")
	c.occurs(c.courierLog(), " started\n", 2)
	c.occurs(c.Git("reflog", "--format=moved %h", "main"), "moved", 3)
	c.wantClean(".")
}

func TestARunGoesOnAfterARebootWhereverItWas(t *testing.T) {
	rig.Slow(t)
	for _, command := range []string{"do", "restore --detach"} {
		t.Run(command, func(t *testing.T) {
			c := newStandInRun(t, `working) once working && echo half >half.txt && hang; echo "$BOOT" >boot.txt; finish ;;`,
				`judged) once judged && hang; handoff verdict approve ;;`)
			// The gate hangs once in the lane of one task, and once on the merged tree of another.
			c.Program("gate", agentTools+`
				[ -f gated.txt ] && key=gated && once gated && hang
				[ -f merged.txt ] && [ "$PWD" != ~/shop_merged ] && key=merged && once merged && hang
				[ ! -f gated.txt ] || [ "$BOOT" = second ]`)
			c.Setenv("BOOT", "first")
			c.do([]string{"working", "judged", "gated", "merged", "later (after: working, judged, gated, merged)"}, "--jobs", "4", "--gate", "gate")
			c.hangs("working", "judged", "gated", "merged")
			c.cutPower()

			c.Setenv("BOOT", "second")
			c.mentions(c.Handoff().OK(), "handoff do")
			c.mentions(c.Handoff("attach").Exits(1).Stderr, "handoff do")
			c.Handoff(strings.Fields(command)...).OK()
			c.landOnce("working", "judged", "gated", "merged", "later")
			c.wantFile("half.txt", "half")
			c.wantFile("boot.txt", "second")
			c.mentions(strings.Join(c.eventsOf("working", task.EventLaunched), "\n"), "working on stand-in (resume)")
			c.hasEvents("gated", task.EventFailed, 0)
			c.occurs(c.Git("worktree", "list"), "[handoff/", 0)
		})
	}
}

func TestThreeTasksWhoseAgentsKeepDyingHoldTheRun(t *testing.T) {
	rig.Slow(t)
	c := newStandInRun(t, `one|two) if [ -f ~/mended ]; then finish; else kill -9 $PPID; fi ;;`,
		`three) if [ -f ~/mended ]; then handoff verdict approve; else kill -9 $PPID; fi ;;`)
	c.do([]string{"one", "two", "three", "four"}, "--jobs", "1")
	c.taskSays("four", "3 tasks in a row got stuck in the same way")
	c.taskSays("one", "its worker has died 3 times")
	c.taskSays("three", "its reviewer has died 3 times")
	c.hasEvents("three", task.EventChanges, 0)
	c.hasEvents("four", task.EventStarted, 0)
	c.notified("nothing new starts")

	c.Write("~/mended", "")
	for _, key := range []string{"one", "two", "three"} {
		c.Handoff("task", "retry", key).OK()
	}
	c.Handoff("do").OK()
	c.landOnce("one", "two", "three", "four")
}

func TestADialogOrSilenceIsToldAndHoldsUpNoOtherTask(t *testing.T) {
	rig.Slow(t)
	c := newStandInRun(t, `quiet) until [ -f ~/speak ]; do sleep 0.2; done; finish ;;`, "",
		map[string]any{"when": "Build the asker", "dialog": true})
	c.SetJSON("~/.handoffrc", 1, "tasks", "silent_seconds")
	c.do([]string{"asker", "quiet", "other"})
	c.taskSays("asker", "run `handoff attach asker`")
	c.taskSays("quiet", "quiet has been silent since")
	quiet := c.processOf("quiet")
	c.notified("handoff attach asker")
	c.notified("quiet has been silent")
	c.landOnce("other")
	if keys := c.transcript("asker", "dialog"); len(keys) > 0 || !quiet.Alive() {
		t.Errorf("the dialog got %q, or the silent worker was ended", keys)
	}

	c.Write("~/speak", "")
	c.pane("asker").Type("y")
	c.landOnce("other", "quiet", "asker")
	c.hasEvents("quiet", task.EventDied, 0)
}

func TestTheLastApprovalStartsTheNextTaskWhileNoAgentRuns(t *testing.T) {
	rig.Slow(t)
	c := newStandInRun(t, `ci) mkdir -p .github/workflows; echo 'on: push' >.github/workflows/ci.yml; echo more >>README.md; rm cart_test.go
		sleep 600 >/dev/null 2>&1 & echo $! >~/server; finish ;;`, "")
	c.commitIn(".", "cart_test.go", "package cart\n\nfunc TestTotal(t *testing.T) {}\n")
	c.do([]string{"ci", "form (after: ci)"})
	c.taskSays("ci", "protected path .github/workflows/ci.yml; run `handoff task approve ci`")
	c.mentions(c.Read("~/told/ci.judge"), "Build the ci", "+on: push", "Tests that it deletes", "cart_test.go")
	var pid int
	_, err := fmt.Sscan(c.Read("~/server"), &pid)
	fixture.Must(t, err)
	server, _ := proc.Get(pid)
	worker, reviewer := c.processOf("ci"), c.processOf("ci-review")
	c.Tmux("kill-server")
	c.Eventually("the agents to end", func() bool { return !worker.Alive() && !reviewer.Alive() })

	c.Write("README.md", "# my own edit\n")
	c.Handoff("task", "approve", "ci").OK()
	c.taskSays("ci", "README.md")
	c.wantFile("README.md", "# my own edit")
	c.sh(c.taskNamed("ci").Why.Command)
	c.landOnce("ci", "form")
	c.mentions(c.Git("log", "-1", "--format=%B", c.taskNamed("ci").Commit), "Verdict: approved by stand-in and the user")
	if server.Alive() || c.Exists("~/shop_ci") {
		t.Error("the worker's server or its lane is left")
	}
}

func TestTenTasksThatEachAddTheChangelogsFirstLineAllLand(t *testing.T) {
	rig.Slow(t)
	c := newStandInRun(t, `*) { echo "- $key"; grep -vE "^([<=>]{7}|- $key$)" CHANGES.md; } >next; mv next CHANGES.md; finish ;;`, "")
	c.commitIn(".", "CHANGES.md", "- the shop\n")
	c.SetJSON("~/.handoffrc", 2, "review", "max_rounds") // Conflicts are no rounds.
	keys := strings.Fields("ant bee cat dog eel fox gnu hen ibis jay")
	c.do(keys, "--jobs", "4")
	c.landOnce(keys...)
	c.wasNeverRed()
	conflicts := 0
	for _, key := range keys {
		c.occurs(c.Read("CHANGES.md"), "- "+key+"\n", 1)
		conflicts += len(c.eventsOf(key, task.EventConflict))
		c.hasEvents(key, task.EventApproved, 1+len(c.eventsOf(key, task.EventConflict)))
	}
	lanes, _ := filepath.Glob(c.Path("~/shop_*"))
	if conflicts == 0 || len(lanes) > 0 {
		t.Errorf("there were %d conflicts, and these lanes are left: %q", conflicts, lanes)
	}
}
