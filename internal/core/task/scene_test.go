package task

import (
	"encoding/json"
	"fmt"
	"testing"
	"time"
)

// scene is a run whose steps a test finishes by hand.
type scene struct {
	t     *testing.T
	run   *Run
	tasks []*Task
	facts Facts
	now   time.Time
}

// newScene has two jobs, the workers claude and codex, the reviewer codex and a gate.
func newScene(t *testing.T) *scene {
	now := time.Date(2026, 3, 1, 22, 0, 0, 0, time.UTC)
	options := Options{Clients: []string{"claude", "codex"}, Reviewers: []string{"codex"}, Gate: "make test", Land: LandMerge, MaxRounds: 5}
	return &scene{t: t, now: now, run: &Run{N: 1, Scope: "shop", Jobs: 2, Options: options, Began: now},
		facts: Facts{Sessions: map[string]Session{}, Earlier: map[string]Earlier{}, HasEnvironment: true}}
}

func (s *scene) add(key string, after ...string) *Task {
	t := &Task{ID: key, Key: key, Scope: "shop", After: after}
	Add(t, s.now)
	s.tasks = append(s.tasks, t)
	return t
}

// plan runs Plan on the active tasks, as the scheduler does.
func (s *scene) plan() time.Time {
	var active []*Task
	for _, t := range s.tasks {
		s.facts.Earlier[t.ID] = Earlier{Key: t.Key, State: t.State}
		if t.IsActive() {
			active = append(active, t)
		}
	}
	return Plan(s.run, active, s.facts, s.now)
}

// finish demands that the task's next step is of this kind, and gives it the outcome.
func (s *scene) finish(t *Task, kind StepKind, o Outcome) Step {
	s.t.Helper()
	s.plan()
	if t.Step == nil || t.Step.Kind != kind {
		s.t.Fatalf("the next step of %s (%s, %s) is %+v, want %q", t.Key, t.State, t.Why, t.Step, kind)
	}
	step := *t.Step
	if kind == StepLaunch || kind == StepTell {
		s.see(t.Seat(step.Role).Name, Session{Activity: Busy, Since: s.now, CameUp: true})
	}
	Finish(s.run, t, step, o, s.now)
	return step
}

func (s *scene) see(agent string, session Session) { s.facts.Sessions[agent] = session }

// begin takes a task to where its worker is busy with it.
func (s *scene) begin(t *Task) *Task {
	s.t.Helper()
	for _, kind := range []StepKind{StepMakeLane, StepLaunch, StepTell} {
		s.finish(t, kind, Outcome{})
	}
	return t
}

// handBack hands back a new tree, on which the gate has this result.
func (s *scene) handBack(t *Task, result Result) {
	s.t.Helper()
	s.must(HandBack(t, "It is in.", s.now))
	tree := fmt.Sprint("tree", t.Steps)
	s.finish(t, StepCheck, Outcome{Result: result, Text: "the gate failed (TestExport)\noutput", Checked: Checked{Commit: tree, Tree: tree}})
}

// review has the reviewer give its verdict on a hand-back.
func (s *scene) review(t *Task, approve bool) {
	s.t.Helper()
	if !t.Reviewer.Filled {
		s.finish(t, StepLaunch, Outcome{})
	}
	s.finish(t, StepTell, Outcome{})
	s.must(Judge(s.run, t, approve, "A finding.", s.now))
}

// approved takes a new task to its landing.
func (s *scene) approved(t *Task) *Task {
	s.t.Helper()
	s.handBack(s.begin(t), Succeeded)
	s.review(t, true)
	return t
}

func (s *scene) must(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

// expect plans, and checks the task's state and reason.
func (s *scene) expect(t *Task, state State, reason string) {
	s.t.Helper()
	s.plan()
	if t.State != state || t.Why.String() != reason {
		s.t.Fatalf("%s is %s (%q), want %s (%q)", t.Key, t.State, t.Why, state, reason)
	}
}

// reload leaves of a value only what the store would keep.
func reload[T any](t *testing.T, value *T) {
	data, err := json.Marshal(value)
	if err != nil {
		t.Fatal(err)
	}
	var fresh T
	if err := json.Unmarshal(data, &fresh); err != nil {
		t.Fatal(err)
	}
	*value = fresh
}
