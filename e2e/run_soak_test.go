//go:build soak

package e2e

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/rig/fixture"
)

var soakTasks = flag.Int("tasks", 200, "how many tasks TestSoakTasksUnderKills runs")

// By the last digit of its key, a task edits the changelog, fails the gate once, or is asked for changes.
const (
	soakWork = `
		*[05]) { echo "- $key"; grep -vE "^([<=>]{7}|- $key$)" CHANGES.md; } >~/next-$key && mv ~/next-$key CHANGES.md && finish ;;
		*3) if once $key; then echo BROKEN >$key.txt; handoff handback 'It may work'; else finish; fi ;;
		*7) if grep -q 'asks for changes' ~/told/$key.work; then echo better >$key-too.txt; fi; finish ;;`
	soakReview = `*7) if [ -f $key-too.txt ]; then handoff verdict approve; else handoff verdict changes 'Do better'; fi ;;`
)

// taskStorm kills parts of a run, and plays the person who runs whatever command a task names.
type taskStorm struct {
	standInRun
	random *rand.Rand
	counts map[string]int
}

func TestSoakTasksUnderKills(t *testing.T) {
	s := &taskStorm{newStandInRun(t, soakWork, soakReview), rand.New(rand.NewPCG(*faultSeed, 0)), map[string]int{}}
	s.ExpectInLog(`tmux|pane|window`)
	s.commitIn(".", "CHANGES.md", "- the shop\n")
	var keys, items []string
	for i := range *soakTasks {
		key := fmt.Sprint("part", i)
		item := key
		if i > 0 && s.random.IntN(3) == 0 {
			item += " (after: " + keys[s.random.IntN(i)] + ")"
		}
		keys, items = append(keys, key), append(items, item)
	}
	s.do(items, "--jobs", "4")
	defer func() { t.Logf("with the seed %d: %v", *faultSeed, s.counts) }()

	for s.waitAWhile(); s.view().Run.IsOpen(); s.waitAWhile() {
		if s.isAtRest() {
			s.free()
		} else {
			s.strike()
		}
	}
	s.landOnce(keys...)
	s.wasNeverRed()
	s.wantClean(".")
	s.occurs(s.Git("worktree", "list"), "[handoff/", 0)
	s.Git("fsck", "--no-dangling")
	for _, key := range keys {
		s.wantFile(key+".txt", "the "+key+"")
		if strings.HasSuffix(key, "0") || strings.HasSuffix(key, "5") {
			s.occurs(s.Read("CHANGES.md"), "- "+key+"\n", 1)
		}
	}
	if left := s.storedTeam(); len(left) > 0 {
		t.Errorf("agents are left: %v", left)
	}
}

func (s *taskStorm) view() task.View {
	db := s.store()
	defer db.Close()
	view, err := task.Load(db, "shop")
	fixture.Must(s.T, err)
	return view
}

// isAtRest reports whether the run has ended, or says that it needs the person.
func (s *taskStorm) isAtRest() bool {
	run := s.view().Run
	return !run.IsOpen() || run.Stalled || !run.Keeper.Alive()
}

// waitAWhile goes by events, so that a slow machine gets as many kills for each task as a fast one. The pause moves the kill between two of them.
func (s *taskStorm) waitAWhile() {
	until := s.lastTaskEvent() + 1 + s.random.Int64N(10)
	s.runsUntil("the run to move, or to say what it needs", func() bool { return s.lastTaskEvent() >= until || s.isAtRest() })
	time.Sleep(time.Duration(s.random.IntN(200)) * time.Millisecond)
}

// strike kills something. It may have ended by itself just before.
func (s *taskStorm) strike() {
	victims := []string{"courier", "courier", "courier", "agent", "agent", "agent", "tmux", "keeper", "everything"}
	victim := victims[s.random.IntN(len(victims))]
	s.counts["killed "+victim]++
	switch victim {
	case "courier":
		if pid := s.courier(); pid != 0 {
			_ = killProcess(pid)
		}
	case "agent":
		db := s.store()
		defer db.Close()
		agents, err := team.List(db, "shop")
		fixture.Must(s.T, err)
		if len(agents) > 0 {
			_ = agents[s.random.IntN(len(agents))].Process.Kill()
		}
	case "tmux":
		s.Run("tmux", "kill-server")
	case "keeper":
		_ = s.view().Run.Keeper.Kill()
	case "everything":
		s.cutPower()
	}
}

// free runs the commands that the run and its stuck tasks name. Only a kill may have made a task stuck.
func (s *taskStorm) free() {
	view := s.view()
	commands := []string{}
	for _, t := range view.Tasks {
		if t.State != task.Stuck {
			continue
		}
		s.T.Logf("%s is stuck: %s", t.Key, t.Why)
		s.counts["stuck"]++
		if t.Why.Command == "" || len(s.eventsOf(t.Key, task.EventStuck)) > 5 {
			s.T.Fatalf("nothing frees the task %s", t.Key)
		}
		commands = append(commands, t.Why.Command)
	}
	if view.Run.Held.Text != "" || !view.Run.Keeper.Alive() {
		commands = append(commands, view.Run.Trouble().Command)
	}
	// A task that waits for the person, without being stuck, names a command too.
	if at := slices.IndexFunc(view.Tasks, (*task.Task).NeedsPerson); len(commands) == 0 && at >= 0 {
		s.T.Logf("%s waits: %s", view.Tasks[at].Key, view.Tasks[at].Why)
		s.counts["waited"]++
		commands = append(commands, view.Tasks[at].Why.Command)
	}
	for _, command := range commands {
		s.sh(command)
	}
	s.Eventually("the run to go on", func() bool { return !s.isAtRest() || !s.view().Run.IsOpen() })
}
