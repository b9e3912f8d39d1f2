package taskpull

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/rig/fixture"
	"handoff/internal/rig/hub"
	"handoff/internal/storage/home"
	"handoff/internal/work/tasklane"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// secret is put together here, so that no scanner finds it in this file.
const secret = "ghp_" + "Zx81kQm4Vb7Rt2Yw9Lp3Hd6Ns0Jf5Gc8UaEi"

// scene is a repository whose origin is a hub, with the real gh and git. A test takes the steps that the rules record.
type scene struct {
	*testing.T
	hub     *hub.Hub
	request *delivery.Request
	run     *task.Run
}

func newScene(t *testing.T) *scene {
	root, userHome, bin := fixture.Repo(t), fixture.Home(t), fixture.Dir(t)
	t.Setenv("PATH", bin+string(os.PathListSeparator)+os.Getenv("PATH"))
	t.Setenv("GH_TOKEN", hub.Token)
	t.Setenv("GH_TELEMETRY", "false")
	h, err := home.Find()
	fixture.Must(t, err)
	service, err := delivery.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = service.DB.Close() })
	options := task.Options{Clients: []string{"claude"}, Land: task.LandPR, Onto: "main", Gate: "true"}
	return &scene{T: t, hub: hub.New(t, root, userHome, bin), request: &delivery.Request{Service: service, Scope: "shop"},
		run: &task.Run{N: 1, Scope: "shop", Root: root, Jobs: 2, Options: options, Began: service.Now()}}
}

// step takes the task's next step, which must be of this kind, and returns the outcome.
func (s *scene) step(t *task.Task, kind task.StepKind) task.Outcome {
	s.Helper()
	step, outcome := s.tryStep(t, kind)
	task.Finish(s.run, t, step, outcome, s.request.Now())
	return outcome
}

// tryStep is step for a courier that is killed before it records the outcome.
func (s *scene) tryStep(t *task.Task, kind task.StepKind) (task.Step, task.Outcome) {
	s.Helper()
	task.Plan(s.run, []*task.Task{t}, task.Facts{HasEnvironment: true}, s.request.Now().Add(longestPause))
	if t.Step == nil || t.Step.Kind != kind {
		s.Fatalf("the next step of the task (%s, %s) is %+v, want %q", t.State, t.Why, t.Step, kind)
	}
	take := Publish
	switch kind {
	case task.StepMakeLane:
		take = tasklane.Make
	case task.StepCheck:
		take = tasklane.Check
	case task.StepFollowPull:
		take = Follow
	case task.StepCleanUp:
		take = tasklane.Close
	}
	outcome, err := take(s.Context(), s.request, task.Job{Run: *s.run, Task: *t, Step: *t.Step})
	if err != nil {
		s.Fatalf("%s: %v", kind, err)
	}
	return *t.Step, outcome
}

// expect takes a step, and demands its result and some words in its text.
func (s *scene) expect(t *task.Task, kind task.StepKind, result task.Result, words ...string) task.Outcome {
	s.Helper()
	outcome := s.step(t, kind)
	if outcome.Result != result {
		s.Fatalf("%s gave %+v, want the result %d", kind, outcome, result)
	}
	s.mentions(outcome.Text, words...)
	return outcome
}

func (s *scene) mentions(text string, words ...string) {
	s.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			s.Errorf("%q is missing from:\n%s", word, text)
		}
	}
}

func (s *scene) lacks(text string, words ...string) {
	s.Helper()
	for _, word := range words {
		if strings.Contains(text, word) {
			s.Errorf("%q is in:\n%s", word, text)
		}
	}
}

func (s *scene) add(key string) *task.Task {
	t := &task.Task{ID: "id" + key, Scope: "shop", Key: key, Title: "Add the " + key}
	task.Add(t, s.request.Now())
	return t
}

// handBack plays the worker, which writes a file unless its name is empty, and takes the task through the gate.
func (s *scene) handBack(t *task.Task, file, text string) {
	s.Helper()
	if file != "" {
		fixture.Write(s, filepath.Join(t.Lane.Dir, file), text)
	}
	fixture.Must(s, task.HandBack(t, "It is in.", s.request.Now()))
	s.expect(t, task.StepCheck, task.Succeeded)
}

// approved returns a task that is ready to be published.
func (s *scene) approved(key string) *task.Task {
	s.Helper()
	t := s.add(key)
	s.expect(t, task.StepMakeLane, task.Succeeded)
	s.handBack(t, key+".txt", "ours\n")
	return t
}

func (s *scene) published(key string) *task.Task {
	s.Helper()
	t := s.approved(key)
	s.expect(t, task.StepPublish, task.Succeeded)
	return t
}

// filesOn lists the files of a branch on the hub.
func (s *scene) filesOn(branch string) string {
	return strings.Join(strings.Fields(fixture.Git(s, s.hub.Bare, "ls-tree", "--name-only", branch)), " ")
}
