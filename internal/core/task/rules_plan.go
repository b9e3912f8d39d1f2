package task

import (
	"fmt"
	"slices"
	"strings"
	"time"
)

// maxAsking is how many tasks may wait at a dialog or a question, beyond the run's jobs, before no more start.
// Without it, a dialog that every session raises would open a pane for every task.
const maxAsking = 2

// planner is one pass over a scope's active tasks.
type planner struct {
	run   *Run
	tasks []*Task
	facts Facts
	now   time.Time
	// wake is the earliest time at which a decision may change although nothing else has.
	wake time.Time
}

// Plan brings the run and its active tasks, given oldest first, up to date with the facts, and records the next step
// of each task that has none. It returns when to plan again if nothing happens before, or the zero time.
func Plan(run *Run, tasks []*Task, facts Facts, now time.Time) time.Time {
	p := &planner{run: run, tasks: tasks, facts: facts, now: now}
	if run.IsOpen() {
		p.noteLimits()
		p.keepBudgets()
	}
	// A task that gets stuck or asks on the way frees its job, which the next one gets at once.
	for freed := true; freed; {
		if run.IsOpen() {
			p.holdRun()
		}
		p.startTasks()
		working, _ := p.countJobs()
		for _, t := range tasks {
			if t.Step == nil {
				p.chooseStep(t)
			}
		}
		stillWorking, _ := p.countJobs()
		freed = stillWorking < working
	}
	if run.IsOpen() {
		p.pauseWithoutEnvironment()
		p.judgeRun()
	}
	return p.wake
}

func (p *planner) wakeAt(at time.Time) {
	if p.wake.IsZero() || at.Before(p.wake) {
		p.wake = at
	}
}

func noEnvironment() Why {
	return Why{Cause: CauseEnvironment, Text: "the run was cut off, and needs your shell's environment to go on", Command: "handoff do"}
}

// holdRun notes why nothing new may start.
func (p *planner) holdRun() {
	var held Why
	kind := EventRunHeld
	switch overBudget := p.run.OverBudget(p.runUse(), Use{}); {
	case overBudget.Text != "":
		held, kind = overBudget, EventBudget
	case p.run.Streak.Count >= maxStreak:
		text := fmt.Sprintf("%d tasks in a row got stuck in the same way (%s), so nothing new starts", maxStreak, p.run.Streak.Cause)
		held = Why{Cause: p.run.Streak.Cause, Text: text, Command: "handoff do"}
	case !p.facts.HasEnvironment:
		held = noEnvironment()
	case p.facts.Stopped != "":
		held = Why{Text: p.facts.Stopped, Command: "handoff status"}
	}
	if held != p.run.Held && held.Text != "" {
		p.run.note(kind, held.String(), p.now)
	}
	p.run.Held = held
}

// countJobs counts the tasks that hold a job, by whether they wait for the person.
func (p *planner) countJobs() (working, asking int) {
	for _, t := range p.tasks {
		if t.HasJob && t.NeedsPerson() {
			asking++
		} else if t.HasJob {
			working++
		}
	}
	return working, asking
}

// startTasks gives the free jobs to the oldest tasks that are ready, and says of the others what they wait for.
func (p *planner) startTasks() {
	states := map[string]Earlier{}
	for _, t := range p.tasks {
		states[t.ID] = Earlier{Key: t.Key, State: t.State}
	}
	working, asking := p.countJobs()
	free := min(p.run.Jobs-working, p.run.Jobs+maxAsking-working-asking)
	for _, t := range p.tasks {
		if t.State != Waiting && t.State != Ready {
			continue
		}
		if p.run.IsOpen() {
			t.Run = p.run.N
		}
		if unfinished := p.unfinishedBefore(t, states); unfinished != "" {
			t.State, t.Why = Waiting, Why{Text: "after " + unfinished}
			continue
		}
		t.State, t.Why = Ready, p.obstacle(t)
		if t.Why.Text == "" && free > 0 {
			p.start(t)
			free--
		}
	}
}

// unfinishedBefore names the tasks that t comes after and that are not done. A stuck or cancelled one frees nothing.
func (p *planner) unfinishedBefore(t *Task, active map[string]Earlier) string {
	if t.Stage != StageNew {
		return ""
	}
	var names []string
	for _, id := range t.After {
		earlier, isActive := active[id]
		if !isActive {
			earlier = p.facts.Earlier[id]
		}
		switch earlier.State {
		case Done:
		case Stuck, Cancelled:
			names = append(names, fmt.Sprintf("%s (%s)", earlier.Key, earlier.State))
		case "":
			names = append(names, id+" (not found)")
		default:
			names = append(names, earlier.Key)
		}
	}
	return strings.Join(names, ", ")
}

// obstacle says what keeps a ready task from starting, other than the number of jobs.
func (p *planner) obstacle(t *Task) Why {
	if !p.run.IsOpen() {
		return Why{Text: "no run is going", Command: "handoff do"}
	}
	// The run shows the command, so that the person is not asked once for every task.
	if p.run.Held.Text != "" {
		return Why{Text: p.run.Held.String()}
	}
	if t.Stage == StageNew && p.firstWithRoom(p.clientsFor(t, Worker), true) == "" {
		return Why{Text: waitsForRoom}
	}
	return Why{}
}

func (p *planner) start(t *Task) {
	t.HasJob = true
	if t.Stage != StageNew {
		t.enter(t.Stage)
		return
	}
	if t.Options == nil {
		options := p.run.Options
		t.Options = &options
	}
	if t.Worker.Name == "" {
		t.Worker.Name = t.Key
	}
	t.Reviewer.Name = ReviewerName(t.Key)
	t.Worker.Unsent = slices.Insert(t.Worker.Unsent, 0, Message{Kind: Assignment})
	t.Started = p.now
	t.enter(StageLane)
	t.Note(EventStarted, "", p.now)
}

// ReviewerName returns the name of the agent that reviews the task with this key. Its worker has the key as its name.
func ReviewerName(key string) string { return key + "-review" }

func (t *Task) record(step Step) {
	t.Steps++
	step.N = t.Steps
	t.Step = &step
}

// longestPause is longer than any pause between two tries of a step. One that seems longer is due to a clock that was set back.
const longestPause = time.Hour

func (p *planner) chooseStep(t *Task) {
	if t.State == Stuck || t.State == Waiting || t.State == Ready {
		return
	}
	if !p.facts.HasEnvironment && t.Stage != StageCleanUp {
		return
	}
	if pause := t.NotBefore.Sub(p.now); pause > 0 && pause < longestPause {
		p.wakeAt(t.NotBefore)
		return
	}
	switch t.Stage {
	case StageLane:
		t.record(Step{Kind: StepMakeLane})
	case StageWork:
		p.attend(t, Worker)
	case StageCheck:
		t.record(Step{Kind: StepCheck})
	case StageReview:
		p.attend(t, Reviewer)
	case StageLand:
		if t.Options.Land == LandPR {
			t.record(Step{Kind: StepPublish})
		} else if !slices.ContainsFunc(p.tasks, isLanding) {
			t.record(Step{Kind: StepLand})
		}
	case StagePull:
		t.record(Step{Kind: StepFollowPull})
	case StageCleanUp:
		t.record(Step{Kind: StepCleanUp})
	}
}

func isLanding(t *Task) bool { return t.Step != nil && t.Step.Kind == StepLand }

// isUnderWay reports whether the task has started, and is neither stuck nor waiting for a job or a verdict of the person's.
func (t *Task) isUnderWay() bool {
	inProgress := t.State == Working || t.State == InReview || t.State == Landing
	return inProgress && t.Stage != StageApproval
}

// pauseWithoutEnvironment says on each task under way that it cannot go on, and takes that back once it can.
func (p *planner) pauseWithoutEnvironment() {
	for _, t := range p.tasks {
		switch {
		case !t.isUnderWay():
		case !p.facts.HasEnvironment:
			t.Why = noEnvironment()
		case t.Why.Cause == CauseEnvironment:
			t.Why = Why{}
		}
	}
}

// judgeRun ends a run that has nothing left to do, and notes when one can no longer move.
func (p *planner) judgeRun() {
	if !slices.ContainsFunc(p.tasks, (*Task).IsActive) {
		p.run.Ended, p.run.Stalled, p.run.Held = p.now, false, Why{}
		p.run.note(EventRunEnded, "no task is left", p.now)
		return
	}
	stalled := !slices.ContainsFunc(p.tasks, p.canMove)
	if stalled && !p.run.Stalled {
		p.run.note(EventRunStalled, "no task can move without you", p.now)
	}
	p.run.Stalled = stalled
}

func (p *planner) canMove(t *Task) bool {
	switch {
	case t.Stage == StageCleanUp:
		return true
	case t.State == Ready:
		return t.Why.Text == waitsForRoom
	case p.facts.Stopped != "" && t.Step == nil:
		return false
	}
	return t.isUnderWay() && !t.NeedsPerson()
}
