package task

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"handoff/internal/rig/fixture"
)

// simulation plays the world around the rules: agents that work, die and hit limits, a gate, a branch, and a courier
// that may crash before or after any step.
type simulation struct {
	*scene
	dice *rand.Rand
	// told has the messages that were sent, by task and step, as the mail's keys do.
	told     map[string]bool
	gated    map[string]bool
	approved map[string]bool
	branch   map[string][]string // This has the commits that have landed, by their task.
	trees    int
	// forgetful takes out the check for a merge that was made already.
	forgetful bool
	faults    []string
}

func newSimulation(t *testing.T, seed uint64, tasks int) *simulation {
	s := &simulation{scene: newScene(t), dice: rand.New(rand.NewPCG(seed, 0)),
		told: map[string]bool{}, gated: map[string]bool{}, approved: map[string]bool{}, branch: map[string][]string{}}
	s.run.Jobs = 1 + s.dice.IntN(4)
	for i := range tasks {
		var after []string
		for i > 0 && len(after) < 3 && s.chance(25) {
			after = append(after, fmt.Sprint("t", s.dice.IntN(i)))
		}
		s.add(fmt.Sprint("t", i), after...)
	}
	return s
}

func (s *simulation) chance(percent int) bool { return s.dice.IntN(100) < percent }

func (s *simulation) fault(format string, args ...any) {
	s.faults = append(s.faults, fmt.Sprintf(format, args...))
}

// play goes on until the run has ended, or has stalled with no hold that a `do` would lift.
func (s *simulation) play() {
	for range 20_000 {
		s.plan()
		s.checkJobs()
		if !s.run.IsOpen() {
			return
		}
		if s.run.Stalled && s.run.Held.Text == "" {
			return
		}
		if s.run.Stalled {
			s.facts.HasEnvironment = true
			Continue(s.run, s.tasks, s.now)
			continue
		}
		for _, t := range s.tasks {
			s.takeStep(t)
			s.act(t)
			t.events = nil
		}
		s.passTime()
	}
	s.fault("the run never comes to rest")
}

func (s *simulation) passTime() {
	s.now = s.now.Add(time.Duration(1+s.dice.IntN(120)) * time.Second)
	if s.dice.IntN(400) == 0 { // The machine reboots.
		clear(s.facts.Sessions)
		s.facts.HasEnvironment = false
		reload(s.t, s.run)
		for _, t := range s.tasks {
			reload(s.t, t)
		}
	}
}

func (s *simulation) checkJobs() {
	jobs, landings := 0, 0
	for _, t := range s.tasks {
		if t.HasJob {
			jobs++
		}
		if isLanding(t) {
			landings++
		}
		if t.State == Working && !t.HasJob {
			s.fault("%s works without a job", t.Key)
		}
	}
	if jobs > s.run.Jobs+maxAsking || landings > 1 {
		s.fault("%d jobs of %d are held, and %d tasks land at once", jobs, s.run.Jobs, landings)
	}
}

// takeStep may crash before the step, or between the step and its record. Either way the step is taken again.
func (s *simulation) takeStep(t *Task) {
	if t.Step == nil || s.chance(10) {
		return
	}
	if !s.facts.HasEnvironment && t.Step.Kind != StepCleanUp {
		return
	}
	outcome := s.effect(t, *t.Step)
	if s.chance(15) {
		return
	}
	Finish(s.run, t, *t.Step, outcome, s.now)
}

func (s *simulation) effect(t *Task, step Step) Outcome {
	hasLanded := len(s.branch[t.ID]) > 0
	if step.Kind == StepLand && hasLanded && !s.forgetful {
		return Outcome{Commit: s.branch[t.ID][0]}
	}
	if s.chance(2) {
		return Outcome{Result: Errored, Text: "the disk is full"}
	}
	name := t.Seat(step.Role).Name
	switch step.Kind {
	case StepMakeLane:
		for _, id := range t.After {
			if len(s.branch[id]) == 0 {
				s.fault("%s starts without the work of %s", t.Key, id)
			}
		}
	case StepLaunch:
		s.see(name, Session{Activity: Idle, Since: s.now, CameUp: s.chance(80)})
	case StepTell:
		key := fmt.Sprint(t.ID, " ", step.N)
		if !s.told[key] && s.facts.Sessions[name].Activity == Idle {
			s.see(name, Session{Activity: Busy, Since: s.now, CameUp: true})
		}
		s.told[key] = true
	case StepCheck:
		return s.check(t)
	case StepLand:
		return s.land(t)
	}
	return Outcome{}
}

func (s *simulation) check(t *Task) Outcome {
	if t.LastTree != "" && s.chance(3) {
		return Outcome{Checked: t.Checked}
	}
	s.trees++
	commit := fmt.Sprint("c", s.trees)
	outcome := Outcome{Checked: Checked{Commit: commit, Tree: commit}}
	if s.gated[commit] = s.chance(85); !s.gated[commit] {
		outcome.Result, outcome.Text = Rejected, "the gate failed"
	}
	return outcome
}

func (s *simulation) land(t *Task) Outcome {
	commit := t.Checked.Commit
	switch {
	case s.chance(10):
		return Outcome{Result: Conflicted, Text: "CHANGELOG.md"}
	case s.chance(3):
		return Outcome{Result: Rejected, Text: "the gate failed on the merged tree"}
	case s.chance(4):
		return Outcome{Result: Postponed, Text: "another merge is under way"}
	}
	if !s.gated[commit] || !s.approved[commit] {
		s.fault("%s lands %s, which has not passed both its gate and its review", t.Key, commit)
	}
	s.branch[t.ID] = append(s.branch[t.ID], commit)
	return Outcome{Commit: commit}
}

// act lets the agent that has the task do something.
func (s *simulation) act(t *Task) {
	role := t.role()
	name := t.Seat(role).Name
	session := s.facts.Sessions[name]
	if session.Activity == Limited && !s.now.Before(session.Resets) {
		s.see(name, Session{Activity: Busy, Since: s.now, CameUp: true})
	}
	if session.Activity != Busy || s.chance(30) {
		return
	}
	s.see(name, Session{Activity: Idle, Since: s.now, CameUp: true, ContextFull: s.chance(2)})
	switch {
	case s.chance(4):
		s.see(name, Session{CameUp: true})
	case s.chance(2):
		s.see(name, Session{Activity: Limited, Resets: s.now.Add(20 * time.Minute), CameUp: true})
	case s.chance(8): // It stops without an answer.
	case role == Worker:
		_ = HandBack(t, "It is in.", s.now) // The rules may refuse it.
	default:
		approve, commit := s.chance(80), t.Checked.Commit
		if Judge(s.run, t, approve, "A finding.", s.now) == nil {
			s.approved[commit] = approve
		}
	}
}

// judge checks the fifth promise, and returns how many tasks are done.
func (s *simulation) judge() (done int) {
	for _, t := range s.tasks {
		landed := len(s.branch[t.ID])
		switch t.State {
		case Done:
			done++
			if landed != 1 || t.Commit != s.branch[t.ID][0] {
				s.fault("%s is done with %s, and has landed as %q", t.Key, t.Commit, s.branch[t.ID])
			}
		case Stuck:
			if landed != 0 || !strings.HasSuffix(t.Why.String(), "`handoff task retry "+t.Key+"`") {
				s.fault("%s has landed %d times, and is stuck: %s", t.Key, landed, t.Why)
			}
		case Waiting:
			if !strings.HasPrefix(t.Why.Text, "after t") {
				s.fault("%s waits: %s", t.Key, t.Why)
			}
		default:
			s.fault("%s is left %s in the stage %q: %s", t.Key, t.State, t.Stage, t.Why)
		}
	}
	return done
}

// simulate plays runs of twenty tasks. The person then frees each stuck task by the command that it names, until all are done.
func simulate(t *testing.T, runs int) {
	unaided := 0
	for seed := range uint64(runs) {
		s := newSimulation(t, seed, 20)
		s.play()
		unaided += s.judge()
		for s.run.IsOpen() && len(s.faults) == 0 {
			for _, stuck := range s.tasks {
				if stuck.State == Stuck {
					s.must(Retry(s.run, stuck, "", "", s.now))
				}
			}
			s.play()
			s.judge()
		}
		if done := s.judge(); done != len(s.tasks) || len(s.faults) > 0 {
			t.Fatalf("seed %d: %d tasks are done\n%s", seed, done, strings.Join(s.faults, "\n"))
		}
	}
	t.Logf("%d of %d tasks landed before any retry", unaided, runs*20)
}

func TestSimulatedTasksLandOnceOrSayWhatFreesThem(t *testing.T) { simulate(t, 10) }

func TestTenThousandSimulatedTasks(t *testing.T) {
	fixture.Slow(t)
	simulate(t, 500)
}

func TestTheSimulationNoticesALandingThatIsRepeated(t *testing.T) {
	s := newSimulation(t, 1, 40)
	s.forgetful = true
	s.play()
	if s.judge(); len(s.faults) == 0 {
		t.Error("without the check for an earlier merge, every task still landed once")
	}
}
