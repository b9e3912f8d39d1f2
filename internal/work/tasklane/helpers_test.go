package tasklane

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/storage/trash"
)

func TestMain(m *testing.M) {
	if file := os.Getenv(jobVar); file != "" {
		os.Exit(takeStepFrom(file))
	}
	fixture.Main(m)
}

// shop is a temporary repository with a handoff home of its own.
type shop struct {
	t       *testing.T
	root    string
	request *delivery.Request
	// options are copied to each new task.
	options task.Options
}

// newShop changes the environment, so the test cannot be parallel.
func newShop(t *testing.T) *shop {
	t.Helper()
	fixture.Slow(t)
	fixture.Home(t)
	t.Setenv("HANDOFF_TMP", fixture.Dir(t))
	h, err := home.Find()
	fixture.Must(t, err)
	service, err := delivery.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = service.DB.Close() })
	return &shop{
		t: t, root: fixture.Repo(t), request: &delivery.Request{Service: service, Scope: "shop"},
		options: task.Options{Land: task.LandMerge, Onto: "main", Gate: "true"},
	}
}

// configure writes the user's own settings, which need no trust.
func (s *shop) configure(settings map[string]any) {
	s.t.Helper()
	data, err := json.Marshal(settings)
	fixture.Must(s.t, err)
	fixture.Write(s.t, filepath.Join(os.Getenv("HOME"), ".handoffrc"), string(data))
}

func (s *shop) newTask(key string, after ...*task.Task) *task.Task {
	options := s.options
	t := &task.Task{ID: "id-" + key, Scope: "shop", Key: key, Title: "Add " + key, Options: &options, State: task.Working}
	for _, earlier := range after {
		t.After = append(t.After, earlier.ID)
	}
	return t
}

func (s *shop) job(t *task.Task) task.Job { return task.Job{Run: task.Run{Root: s.root}, Task: *t} }

func (s *shop) save(t *task.Task) {
	s.t.Helper()
	fixture.Must(s.t, s.request.DB.Write(func(tx store.Q) error { return task.Save(tx, t) }))
}

// take takes a step, and demands a result and the words that its text must have.
func (s *shop) take(take step, t *task.Task, result task.Result, words ...string) task.Outcome {
	s.t.Helper()
	o, err := take(s.t.Context(), s.request, s.job(t))
	fixture.Must(s.t, err)
	if o.Result != result {
		s.t.Fatalf("%s: got the result %d, want %d: %s", t.Key, o.Result, result, o.Text)
	}
	mentions(s.t, o.Text, words...)
	return o
}

// start makes a task with its lane.
func (s *shop) start(key string, after ...*task.Task) *task.Task {
	s.t.Helper()
	t := s.newTask(key, after...)
	t.Lane, t.Stage = s.take(Make, t, task.Succeeded).Lane, task.StageWork
	return t
}

// write takes names and texts in turn.
func (s *shop) write(t *task.Task, files ...string) {
	s.t.Helper()
	for i := 0; i < len(files); i += 2 {
		fixture.Write(s.t, filepath.Join(t.Lane.Dir, files[i]), files[i+1])
	}
}

// handBack writes files in the lane, and demands that the check passes.
func (s *shop) handBack(t *task.Task, files ...string) *task.Task {
	s.t.Helper()
	s.write(t, files...)
	t.Checked = s.take(Check, t, task.Succeeded).Checked
	t.LastTree, t.Stage = t.Checked.Tree, task.StageLand
	return t
}

// finish lands a task as its options say, and closes its lane. It returns what the close has to say.
func (s *shop) finish(t *task.Task) string {
	s.t.Helper()
	t.Commit = t.Checked.Commit
	if t.Options.Land != task.LandNone {
		t.Commit = s.take(Land, t, task.Succeeded).Commit
	}
	t.State, t.Stage = task.Done, task.StageClosed
	s.save(t)
	return s.take(Close, t, task.Succeeded).Text
}

func (s *shop) git(args ...string) string {
	s.t.Helper()
	return fixture.Git(s.t, s.root, args...)
}

// commit commits files, given as names and texts in turn, in the main worktree.
func (s *shop) commit(files ...string) {
	s.t.Helper()
	s.write(&task.Task{Lane: task.Lane{Dir: s.root}}, files...)
	fixture.Commit(s.t, s.root, "Write "+files[0])
}

// history lists the subjects of a branch's own commits since one, the oldest first.
func (s *shop) history(since, branch string) string {
	s.t.Helper()
	return strings.ReplaceAll(s.git("log", "--first-parent", "--reverse", "--format=%s", since+".."+branch), "\n", ", ")
}

func (s *shop) filesOf(commit string) string {
	s.t.Helper()
	return strings.ReplaceAll(s.git("ls-tree", "-r", "--name-only", commit), "\n", " ")
}

func (s *shop) hook(name, script string) {
	s.t.Helper()
	writeProgram(s.t, filepath.Join(s.root, ".git", "hooks", name), script)
}

func (s *shop) trashed() []string {
	s.t.Helper()
	entries, err := trash.In(s.request.Home.Dir).List()
	fixture.Must(s.t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Names...)
	}
	return names
}

// wantTidy demands that nothing is left but the main worktree, clean, and these branches.
func (s *shop) wantTidy(branches string) {
	s.t.Helper()
	beside, _ := filepath.Glob(s.root + "?*")
	want(s.t, "folders beside the repository", beside, "[]")
	want(s.t, "worktrees", strings.Count(s.git("worktree", "list"), "\n"), 0)
	want(s.t, "status", s.git("status", "--porcelain"), "")
	want(s.t, "branches", strings.Fields(s.git("branch", "--format=%(refname:short)")), "["+branches+"]")
}

func writeProgram(t *testing.T, file, script string) {
	t.Helper()
	fixture.Write(t, file, "#!/bin/sh\n"+script+"\n")
	fixture.Must(t, os.Chmod(file, 0o755))
}

// want compares two values as they print, so a nil list equals an empty one.
func want(t *testing.T, what string, got, wanted any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(wanted) {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}

func mentions(t *testing.T, text string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			t.Errorf("%q is missing from: %s", word, text)
		}
	}
}

// wantRefusal demands a refusal with these words in its cause or its hint.
func wantRefusal(t *testing.T, err error, words ...string) {
	t.Helper()
	if err == nil || fault.Of(err).Exit != fault.Refused {
		t.Fatalf("got %v, want a refusal with %q", err, words)
	}
	mentions(t, err.Error()+" "+fault.Of(err).Hint, words...)
}
