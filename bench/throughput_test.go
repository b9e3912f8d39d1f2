//go:build bench

package bench

import (
	_ "embed"
	"fmt"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// sameCalls makes the calls that handoff makes for the task $1.
//
//go:embed testdata/same_calls.sh
var sameCalls string

// fewestCalls makes the git, tmux and gate calls without which the task $1 could not land through the gate. It checks and records nothing.
// Git cannot add or remove worktrees side by side, so those calls take turns, as landings do.
const fewestCalls = `set -e
gate() { sh -c 'test -f README.md'; }
lane=~/shop_$1
flock ~/worktrees git worktree add -q -b "$1" "$lane" main
tmux new-window -d -n "$1" -c "$lane" "sleep 1; echo >$1; tmux wait-for -S $1; exec sleep 600" \; wait-for "$1"
(cd "$lane"; git add -A; git commit -qm "Add $1"; gate)
(
	flock 9
	flock ~/worktrees git worktree add -q --detach ~/merge main
	(cd ~/merge; git merge -q --no-ff -m "Add $1" "$1"; gate)
	git merge -q --ff-only "$(git -C ~/merge rev-parse HEAD)"
	flock ~/worktrees git worktree remove ~/merge
) 9>~/queue
tmux kill-window -t "=$1"
flock ~/worktrees sh -c 'git worktree remove "$0" && git branch -qD "$1"' "$lane" "$1"`

// A workload prepares a world, and returns the command that lands so many one-second tasks in it, eight at a time.
type workload func(w *rig.World, tasks int) rig.Cmd

func byHandoff(w *rig.World, tasks int) rig.Cmd {
	var plan strings.Builder
	for i := range tasks {
		fmt.Fprintf(&plan, "- [ ] Add part %d (id: part%[1]d)\n", i)
	}
	return doPlan(w, plan.String(), "sleep 1; echo >$HANDOFF_TASK", "--jobs", "8")
}

func byScript(script string) workload {
	return func(w *rig.World, tasks int) rig.Cmd {
		var keys strings.Builder
		for i := range tasks {
			fmt.Fprintf(&keys, "part%d\n", i)
		}
		w.Program("one-task", script)
		return rig.Cmd{Args: []string{"sh", "-c", "tmux new-session -d && xargs -n 1 -P 8 one-task"}, Stdin: keys.String()}
	}
}

// landAll returns the time in ms that a workload takes.
func landAll(w *rig.World, load workload, tasks int) float64 {
	took := command(w, load(w, tasks))()
	if landed := w.Git("rev-list", "--count", "--first-parent", "main"); landed != fmt.Sprint(tasks+1) {
		w.T.Fatalf("main has %s commits after %d tasks", landed, tasks)
	}
	return took.wall
}

// gitCallsPerTask counts in runs of their own, since counting takes time. The difference leaves out what a run does only once.
func gitCallsPerTask(t *testing.T, load workload) int {
	count := func(tasks int) int {
		w := rig.New(t)
		git := strings.TrimSpace(w.Do(rig.Cmd{Args: []string{"sh", "-c", `readlink -f "$(command -v git)"`}}).OK())
		w.Program("git", fmt.Sprintf(`echo >>'%s'; exec '%s' "$@"`, w.Path("~/calls"), git))
		landAll(w, load, tasks)
		return strings.Count(w.Read("~/calls"), "\n")
	}
	return count(2) - count(1)
}

func TestFortyTasksOfOneSecond(t *testing.T) {
	const tasks, mostDrift = 40, 2
	rig.NeedProgram(t, "flock")
	ourCalls, scriptCalls := gitCallsPerTask(t, byHandoff), gitCallsPerTask(t, byScript(sameCalls))
	report(row{name: "git calls of a task, against the script of the same calls", ours: float64(ourCalls), baseline: float64(scriptCalls)})
	if max(ourCalls-scriptCalls, scriptCalls-ourCalls) > mostDrift {
		t.Errorf("a task makes %d git calls, and testdata/same_calls.sh %d; bring the script up to date", ourCalls, scriptCalls)
	}
	// Each runs once, since a run is long enough to even out chance. Ours runs in the middle, so that it is next to both.
	same := landAll(rig.New(t), byScript(sameCalls), tasks)
	w := rig.New(t)
	ours := landAll(w, byHandoff, tasks)
	courier := ms(w.CPU(courierPID(w)))
	fewest := landAll(rig.New(t), byScript(fewestCalls), tasks)
	const name = "40 one-second tasks with --jobs 8, against a script of "
	report(row{name: name + "the same git, tmux and gate calls", unit: "ms", ours: ours, baseline: same, maxRatio: 1.3})
	report(row{name: name + "the fewest calls, with no checks", unit: "ms", ours: ours, baseline: fewest})
	report(row{name: "courier's CPU for each of those tasks", unit: "ms", ours: courier / tasks})
}
