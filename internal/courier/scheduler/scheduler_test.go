package scheduler

import (
	"context"
	"os"
	"strings"
	"testing"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/op"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// patience only ends a test that would otherwise hang.
const patience = time.Minute

// bench is a store with one approved task, and a scheduler whose steps the test takes.
type bench struct {
	t       *testing.T
	service *delivery.Service
	keeper  proc.ID
	calls   chan call
}

// call is a step that the scheduler has begun. It ends when the test answers, or its context does.
type call struct {
	ctx    context.Context
	step   task.Step
	answer chan func() task.Outcome
}

func (c call) gives(o task.Outcome) { c.answer <- func() task.Outcome { return o } }

func newBench(t *testing.T) *bench {
	fixture.Home(t)
	h, err := home.Find()
	fixture.Must(t, err)
	service, err := delivery.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = service.DB.Close() })
	self, _ := proc.Get(os.Getpid())
	if self.Environ() == nil {
		t.Skip("this system does not show the environment of a process")
	}
	approved := &task.Task{ID: "id", Scope: "shop", Key: "cart", State: task.Landing, Stage: task.StageLand, Options: &task.Options{Land: task.LandMerge}}
	fixture.Must(t, service.DB.Write(func(tx store.Q) error {
		if err := task.SaveRun(tx, &task.Run{Scope: "shop", Root: t.TempDir(), Jobs: 1, Keeper: self.ID, Began: time.Now()}); err != nil {
			return err
		}
		return task.Save(tx, approved)
	}))
	return &bench{t: t, service: service, keeper: self.ID, calls: make(chan call, 10)}
}

// start runs a scheduler until the returned function is called.
func (b *bench) start() (stop func()) {
	steps := op.TakeStep
	steps.Do = func(ctx context.Context, _ *delivery.Request, job task.Job) (task.Outcome, error) {
		c := call{ctx: ctx, step: job.Step, answer: make(chan func() task.Outcome, 1)}
		b.calls <- c
		select {
		case answer := <-c.answer:
			return answer(), nil
		case <-ctx.Done():
			return task.Outcome{}, ctx.Err()
		}
	}
	ctx, cancel := context.WithCancel(b.t.Context())
	ended := make(chan struct{})
	go func() {
		defer close(ended)
		run(ctx, b.service, steps)
	}()
	stop = func() {
		cancel()
		<-ended
	}
	b.t.Cleanup(stop)
	return stop
}

// next returns the next step, which must be of this kind and on record.
func (b *bench) next(kind task.StepKind) call {
	b.t.Helper()
	select {
	case c := <-b.calls:
		if stored := b.task().Step; c.step.Kind != kind || stored == nil || *stored != c.step {
			b.t.Fatalf("the step %+v is taken, with %+v on record, in place of %q", c.step, stored, kind)
		}
		return c
	case <-time.After(patience):
		b.t.Fatalf("the step %q is never taken", kind)
		return call{}
	}
}

func (b *bench) task() *task.Task {
	t, err := task.Get(b.service.DB, "id")
	fixture.Must(b.t, err)
	return t
}

func (b *bench) events(kind task.EventKind) (texts []string) {
	all, err := task.EventsAfter(b.service.DB, 0)
	fixture.Must(b.t, err)
	for _, e := range all {
		if e.Kind == kind {
			texts = append(texts, e.Text)
		}
	}
	return texts
}

func (b *bench) await(kind task.EventKind) string {
	b.t.Helper()
	for deadline := time.Now().Add(patience); time.Now().Before(deadline); time.Sleep(2 * time.Millisecond) {
		if texts := b.events(kind); len(texts) > 0 {
			return texts[0]
		}
	}
	b.t.Fatalf("there is no event %q", kind)
	return ""
}

func (b *bench) setKeeper(keeper proc.ID) {
	_, err := task.Update(b.service.DB, "shop", "id", func(_ store.Q, run *task.Run, _ *task.Task) error {
		run.Keeper = keeper
		return nil
	})
	fixture.Must(b.t, err)
}

func TestAStepWhoseOutcomeWasNeverRecordedIsTakenAgain(t *testing.T) {
	b := newBench(t)
	stop := b.start()
	first := b.next(task.StepLand)
	stop()

	b.start()
	again := b.next(task.StepLand)
	if again.step != first.step {
		t.Errorf("%+v is taken in place of %+v", again.step, first.step)
	}
	again.gives(task.Outcome{Commit: "c1"})
	b.next(task.StepCleanUp).gives(task.Outcome{})
	b.await(task.EventRunEnded)
	if done, failed := b.events(task.EventDone), b.events(task.EventError); len(done) != 1 || len(failed) > 0 || b.task().Commit != "c1" {
		t.Errorf("it is done with %q, after the errors %q", done, failed)
	}
}

func TestAPauseEndsTheStepUnderWayAndCountsNoFailure(t *testing.T) {
	b := newBench(t)
	b.start()
	first := b.next(task.StepLand)
	b.setKeeper(proc.ID{})
	b.await(task.EventRunStalled)
	<-first.ctx.Done()
	if why := b.task().Why; why.Command != "handoff do" {
		t.Errorf("the paused task says %q", why)
	}

	b.setKeeper(b.keeper)
	if again := b.next(task.StepLand); again.step != first.step || b.task().Failures > 0 {
		t.Errorf("%+v is taken after %d failures", again.step, b.task().Failures)
	}
}

func TestAStepThatPanicsIsAnErrorOfItsTaskAlone(t *testing.T) {
	b := newBench(t)
	b.start()
	b.next(task.StepLand).answer <- func() task.Outcome { panic("out of range") }
	if text := b.await(task.EventError); !strings.Contains(text, "could not land") {
		t.Errorf("the error is %q", text)
	}
}

func TestAPassPlansWithATaskThatChangedWhileItLookedAtTheAgents(t *testing.T) {
	db := newBench(t).service.DB
	before, err := task.Load(db, "shop")
	fixture.Must(t, err)
	_, err = task.Update(db, "shop", "id", func(_ store.Q, _ *task.Run, stored *task.Task) error {
		stored.Title = "Add the cart"
		return nil
	})
	fixture.Must(t, err)
	after, err := task.Reload(db, "shop", before)
	fixture.Must(t, err)
	if len(after.Tasks) != 1 || after.Tasks[0].Title != "Add the cart" {
		t.Errorf("the tasks are %+v", after.Tasks)
	}
}
