package e2e

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
)

// A setback is something that goes wrong with a task of the night's plan.
type setback int

const (
	editsChangelog setback = iota // Two tasks that do so from one base conflict.
	breaksGate
	needsChanges
	workerIsKilled
	claudeHitsLimit
	courierAndTmuxAreKilled
)

type nightTask struct {
	key, after string
	setbacks   []setback
}

func (t nightTask) has(m setback) bool { return slices.Contains(t.setbacks, m) }

func planned(key, after string, setbacks ...setback) nightTask {
	return nightTask{key, after, setbacks}
}

func TestAPlanOfTenTasksLandsThroughEverySetback(t *testing.T) {
	workThroughTheNight(t,
		planned("table", "", editsChangelog),
		planned("cart", "", editsChangelog),
		planned("filter", "", workerIsKilled),
		planned("form", "table", needsChanges),
		planned("tax", "cart", breaksGate),
		planned("stock", "table, cart"),
		planned("export", "filter, form", claudeHitsLimit),
		planned("receipt", "export"),
		planned("manual", "export", courierAndTmuxAreKilled),
		planned("launch", "tax, stock, receipt, manual"),
	)
}

func TestAShortPlanLandsThroughItsSetbacks(t *testing.T) {
	workThroughTheNight(t,
		planned("table", "", editsChangelog, breaksGate),
		planned("cart", "", editsChangelog, needsChanges),
		planned("export", "table, cart", claudeHitsLimit, courierAndTmuxAreKilled),
	)
}

func TestAWorkerWhoseResumptionFailsGetsASuccessorWithItsBrief(t *testing.T) {
	c := newCartRun(newCrew(t, rig.With(rig.Claude)))
	c.Program("claude", `case " $* " in *' --resume'*) echo 'The conversation is damaged.'; exit 1 ;; esac
		exec `+plain.Shell(rig.Tool(t, "claude"))+` "$@"`)
	gate := c.Model.Gate()
	c.Model.On(rig.Has(toWorker), c.writes("half.txt"), rig.Say("Never said").Held(gate))
	c.finishesOn(rig.Has("was interrupted"))
	c.do("--client", "claude", "--review", "none")
	gate.Wait()
	old := c.worker()
	c.Eventually("the step to be on disk", func() bool { return strings.Contains(c.Read(old.Session.Transcript), "half.txt") })
	fixture.Must(t, old.Process.Kill())

	successor := c.Model.Wait(rig.Has("was interrupted"))
	c.mentions(successor.Text, "go on from the document", "half.txt", "Build the cart")
	c.landOnce("cart")
	c.wantFile("half.txt", "a cart")
	c.mentions(strings.Join(c.eventsOf("cart", task.EventLaunched), "\n"), "cart on claude (take over)")
}

// workThroughTheNight runs one command, presses no key, and demands that each task lands once.
func workThroughTheNight(t *testing.T, tasks ...nightTask) {
	c := newCartRun(newCrew(t, rig.With(rig.Claude, rig.Codex)), rig.Codex).crew
	c.Subscribe()
	c.commitIn(".", "CHANGES.md", "- the shop\n")
	base := c.Git("rev-parse", "main")
	model := &nightModel{home: c.Home, tasks: map[string]nightTask{}, never: c.Model.Gate(), held: map[string]bool{}}
	var plan, keys []string
	for _, nt := range tasks {
		item := fmt.Sprintf("- [ ] Build the %s (id: %[1]s)", nt.key)
		if nt.after != "" {
			item += " (after: " + nt.after + ")"
		}
		plan, keys = append(plan, item, "  check: test -f "+nt.key+".txt"), append(keys, nt.key)
		model.tasks[nt.key] = nt
	}
	c.Model.Always(rig.Any, rig.Compute(model.reply))

	do := c.Start(rig.Cmd{Args: []string{"handoff", "do", "--plan", c.Write("~/PLAN.md", strings.Join(plan, "\n")), "--yes", "--wait",
		"--jobs", "3", "--client", "claude", "--client", "codex", "--gate", refusesBroken}})
	defer func() { t.Log(do.Stdout(), do.Stderr()) }()
	for _, nt := range tasks {
		if !nt.has(workerIsKilled) && !nt.has(courierAndTmuxAreKilled) {
			continue
		}
		c.runsUntil("the worker of "+nt.key+" to be at work", func() bool { return model.holds(nt.key) || do.Done() })
		if do.Done() {
			t.Fatal("the run has stopped early")
		}
		if nt.has(workerIsKilled) {
			worker, err := team.Get(c.store(), "shop", nt.key)
			fixture.Must(t, err)
			fixture.Must(t, killProcess(worker.Process.PID))
		} else {
			fixture.Must(t, killProcess(c.courier()))
			c.Tmux("kill-server")
		}
	}
	c.runsUntil("the run to end", do.Done)
	do.Wait().OK()

	c.landOnce(keys...)
	c.wasNeverRed()
	c.occurs(c.Git("log", "--first-parent", "--format=commit %h", base+"..main"), "commit", len(tasks))
	c.wantClean(".")
	c.wentAsPlanned(tasks)
	c.occurs(c.Git("worktree", "list"), "[handoff/", 0)
	if left := c.storedTeam(); len(left) > 0 {
		t.Errorf("agents are left: %v", left)
	}
}

// wentAsPlanned demands that each setback took place and was dealt with, and that nobody was asked anything.
func (c *crew) wentAsPlanned(tasks []nightTask) {
	c.T.Helper()
	conflicts := 0
	for _, nt := range tasks {
		for _, kind := range []task.EventKind{task.EventAsks, task.EventRefused, task.EventStuck} {
			c.hasEvents(nt.key, kind, 0)
		}
		conflicts += len(c.eventsOf(nt.key, task.EventConflict))
		c.mentions(c.Git("log", "-1", "--format=%B", c.taskNamed(nt.key).Commit), "Verdict: approved by ")
		for _, m := range nt.setbacks {
			switch m {
			case editsChangelog:
				c.occurs(c.Read("CHANGES.md"), "- the "+nt.key+"\n", 1)
			case breaksGate:
				c.hasEvents(nt.key, task.EventFailed, 1)
			case needsChanges:
				c.hasEvents(nt.key, task.EventChanges, 1)
				c.mentions(c.Read(nt.key+".txt"), "validated")
			case workerIsKilled, courierAndTmuxAreKilled:
				c.mentions(strings.Join(c.eventsOf(nt.key, task.EventLaunched), "\n"), "(resume)")
			case claudeHitsLimit:
				c.mentions(strings.Join(c.eventsOf(nt.key, task.EventLaunched), "\n"), nt.key+" on claude (fresh)", nt.key+" on codex (take over)")
				c.wantFile(nt.key+"-rest.txt", "by codex")
				if until := c.lastRun().Limits["claude"]; time.Until(until) < time.Hour {
					c.T.Errorf("Claude Code is passed over only until %v, which is before its reset", until)
				}
			}
		}
	}
	if conflicts != 1 {
		c.T.Errorf("there were %d conflicts, want 1", conflicts)
	}
}

// nightModel plays every worker and reviewer. It goes by the conversation and the lane's files, so any session can go on from another.
type nightModel struct {
	home  string
	tasks map[string]nightTask
	never *rig.Gate

	mu        sync.Mutex
	held      map[string]bool // A reply to the worker of each of these tasks was held, so that it can be killed at work.
	isLimited bool
}

func (m *nightModel) holds(key string) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.held[key]
}

var (
	workersTask   = regexp.MustCompile(`That is the task (\w+), which the user`)
	reviewersTask = regexp.MustCompile(`Review the task (\w+), which another`)
	markerLine    = regexp.MustCompile(`(?m)^[<=>]{7}.*\n`)
)

func (m *nightModel) reply(r rig.Request) rig.Reply {
	m.mu.Lock()
	defer m.mu.Unlock()
	if r.Client == rig.Claude && m.isLimited {
		return claudesLimit()
	}
	if found := reviewersTask.FindStringSubmatch(r.Text); found != nil {
		return m.review(r, m.tasks[found[1]])
	}
	if found := workersTask.FindStringSubmatch(r.Text); found != nil {
		return m.work(r, m.tasks[found[1]])
	}
	return rig.Say("I have no task yet.")
}

func claudesLimit() rig.Reply {
	return rig.SubscriptionLimit(rig.FiveHours, time.Now().Add(2*time.Hour))
}

// hasAnswered reports whether handoff has told the model to end its turn since it last asked for something.
func hasAnswered(r rig.Request, asking string) bool {
	told := max(strings.LastIndex(r.Text, "End your turn: you get mail"), strings.LastIndex(r.Text, "has not reached you yet"))
	return told > strings.LastIndex(r.Text, asking)
}

func (m *nightModel) review(r rig.Request, t nightTask) rig.Reply {
	switch {
	case hasAnswered(r, "Answer with `handoff verdict approve`"):
		return rig.Say("Judged.")
	case t.has(needsChanges) && !strings.Contains(r.Text, "validated"):
		return rig.Shell("handoff verdict changes 'Nothing checks its input'")
	}
	return rig.Shell("handoff verdict approve")
}

func (m *nightModel) work(r rig.Request, t nightTask) rig.Reply {
	if hasAnswered(r, "`handoff handback 'REPORT'`") {
		return rig.Say("Handed back.")
	}
	content := "the " + t.key + "\n"
	if t.has(breaksGate) && !strings.Contains(r.Text, "Your hand-back of "+t.key+" failed") {
		content += "BROKEN\n"
	}
	if strings.Contains(r.Text, "Nothing checks its input") {
		content += "validated\n"
	}
	if m.read(t, t.key+".txt") != content {
		return m.write(r, t, t.key+".txt", content)
	}
	if log := m.read(t, "CHANGES.md"); t.has(editsChangelog) {
		if markerLine.MatchString(log) {
			return m.write(r, t, "CHANGES.md", markerLine.ReplaceAllString(log, ""))
		}
		if line := "- the " + t.key + "\n"; !strings.Contains(log, line) {
			return m.write(r, t, "CHANGES.md", line+log)
		}
	}
	if t.has(claudeHitsLimit) && m.read(t, t.key+"-rest.txt") == "" {
		if r.Client == rig.Claude {
			m.isLimited = true
			return claudesLimit()
		}
		return m.write(r, t, t.key+"-rest.txt", "by "+string(r.Client)+"\n")
	}
	isToBeKilled := t.has(workerIsKilled) || t.has(courierAndTmuxAreKilled)
	if isToBeKilled && !m.held[t.key] {
		m.held[t.key] = true
		return rig.Say("Never said").Held(m.never)
	}
	return rig.Shell("handoff handback 'The " + t.key + " is in'")
}

func (m *nightModel) path(t nightTask, file string) string {
	return m.home + "/shop_" + t.key + "/" + file
}

// read returns "" for a file that is not there.
func (m *nightModel) read(t nightTask, file string) string {
	data, _ := os.ReadFile(m.path(t, file))
	return string(data)
}

// write edits a file by the client's own means. Claude Code overwrites only what it has just read.
func (m *nightModel) write(r rig.Request, t nightTask, file, content string) rig.Reply {
	if r.Client == rig.Codex {
		return rig.Shell(plain.Shell("echo", strings.TrimSuffix(content, "\n")) + " > " + file)
	}
	path := m.path(t, file)
	edit := map[string]any{"file_path": path, "content": content}
	if m.read(t, file) == "" {
		return rig.Call("Write", edit)
	}
	return rig.Call("Read", map[string]any{"file_path": path}).Call("Write", edit)
}
