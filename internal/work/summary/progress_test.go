package summary

import (
	"fmt"
	"testing"
	"time"

	"handoff/internal/core/task"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func TestTheLineShowsTheProgressOfItsOwnRunWhileThatIsOpen(t *testing.T) {
	fixture.Home(t)
	root := fixture.Repo(t)
	h, err := home.Find()
	fixture.Must(t, err)
	db, err := store.Open(h)
	fixture.Must(t, err)
	defer db.Close()
	run := &task.Run{Scope: "shop", Root: root, Began: time.Now()}
	fixture.Must(t, task.SaveRun(db, run))
	for i, state := range []task.State{task.Done, task.Done, task.Cancelled, task.Waiting, task.Working, task.Stuck} {
		one := &task.Task{ID: fmt.Sprint(i), Key: fmt.Sprint(i), Scope: "shop", Run: run.N, State: state}
		if state == task.Stuck {
			one.Why.Command = "handoff task retry 5"
		}
		fixture.Must(t, task.Save(db, one))
	}
	shows := func(dir, scope, want string) {
		t.Helper()
		fixture.Must(t, SaveProgress(h, db))
		f := FactsAt(h, "", dir)
		f.Scope = scope
		f.AddProgress(h)
		if got := f.Line([]string{"tasks"}, 0).String(); got != want {
			t.Errorf("in %s and the scope %q it shows %q, want %q", dir, scope, got, want)
		}
	}
	shows(root, "", "tasks:2/5 need-you:1")
	shows(fixture.Dir(t), "shop", "tasks:2/5 need-you:1")
	shows(root, "blog", "")
	shows(fixture.Dir(t), "", "")
	run.Ended = time.Now()
	fixture.Must(t, task.SaveRun(db, run))
	shows(root, "shop", "")
}
