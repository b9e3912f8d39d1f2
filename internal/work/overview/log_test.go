package overview

import (
	"strings"
	"testing"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// minute returns a moment of a morning.
func minute(n int) time.Time { return time.Date(2026, 3, 2, 9, n, 0, 0, time.UTC) }

// logged returns a request on a store whose entries each have their minute as their text.
func logged(t *testing.T) *delivery.Request {
	fixture.Slow(t)
	fixture.Home(t)
	h, err := home.Find()
	fixture.Must(t, err)
	s, err := delivery.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = s.DB.Close() })
	form := &task.Task{ID: "f", Scope: "shop", Key: "form", State: task.Done, Stage: task.StageClosed, Started: minute(2),
		Worker: task.Seat{Name: "form"}, Reviewer: task.Seat{Name: "form-review"}}
	form.Note(task.EventStarted, "2", minute(2))
	form.Note(task.EventHandedBack, "4", minute(4))
	form.Note(task.EventDone, "6", minute(6))
	tax := &task.Task{ID: "t", Scope: "shop", Key: "tax", State: task.Stuck, Worker: task.Seat{Name: "impl"}}
	tax.Note(task.EventStuck, "8", minute(8))
	elsewhere := &task.Task{ID: "e", Scope: "blog", Key: "form"}
	elsewhere.Note(task.EventStuck, "9", minute(9))
	fixture.Must(t, s.DB.Write(func(tx store.Q) error {
		for _, m := range []*mail.Message{
			{From: "user", To: "impl", Type: mail.TypeNote, Body: "1", Created: mail.Time{Time: minute(1)}},
			{From: "form", To: "user", Type: mail.TypeQuestion, Body: "3", Created: mail.Time{Time: minute(3)}},
			{From: "impl", To: "user", Type: mail.TypeDone, Body: "5", Ref: "form", Created: mail.Time{Time: minute(5)}},
			{From: "user", To: "form", Type: mail.TypeNote, Body: "7", Created: mail.Time{Time: minute(7)}},
		} {
			created := m.Created.UnixMilli()
			m.Scope = "shop"
			_, err := mail.Add(tx, m)
			fixture.Must(t, err)
			_, err = tx.Exec("UPDATE messages SET created = ? WHERE id = ?", created, m.ID)
			fixture.Must(t, err)
		}
		return task.Save(tx, form, tax, elsewhere)
	}))
	return &delivery.Request{Service: s, Scope: "shop", Caller: delivery.Caller{Kind: delivery.KindPerson}}
}

func bodies(got LogResult) string {
	var text strings.Builder
	got.InOrder(func(m *mail.Message) { text.WriteString(m.Body) }, func(e LogEvent) { text.WriteString(e.Body) })
	return text.String()
}

func TestTheLogCanBeAskedByAgentTaskTypeAndTime(t *testing.T) {
	r := logged(t)
	for want, options := range map[string]LogOptions{
		"12345678": {},
		"678":      {Limit: 3},
		"158":      {Agent: "IMPL"},
		"246":      {Agent: "form-review"},
		"23456":    {Task: "form"},
		"8":        {Task: "t"},
		"56":       {Types: []string{"done"}},
		"34":       {Types: []string{"question", "handed-back"}},
		"345":      {Since: minute(3), Until: minute(6)},
		"67":       {Agent: "form", Since: minute(5)},
		"":         {Agent: "nobody' OR true --"},
	} {
		options.Events = true
		if options.Limit == 0 {
			options.Limit = -1
		}
		got, err := Log(t.Context(), r, options)
		if err != nil || bodies(got) != want {
			t.Errorf("%+v gives %q, want %q (%v)", options, bodies(got), want, err)
		}
	}
	if got, err := Log(t.Context(), r, LogOptions{Limit: -1}); err != nil || bodies(got) != "1357" {
		t.Errorf("without events it gives %q (%v)", bodies(got), err)
	}
	if _, err := Log(t.Context(), r, LogOptions{Task: "nothing"}); err == nil {
		t.Error("an unknown task is not refused")
	}
}

func TestFollowingGivesOnlyWhatIsNewAndFitsTheFilter(t *testing.T) {
	r := logged(t)
	options := LogOptions{Events: true, Types: []string{"retried"}, Limit: 1}
	got, err := Log(t.Context(), r, options)
	fixture.Must(t, err)
	options.Follow, options.Rev, options.LastEvent = true, got.Rev, got.LastEvent
	_, err = task.Update(r.DB, "shop", "tax", func(_ store.Q, _ *task.Run, tax *task.Task) error {
		tax.Note(task.EventRetried, "a", minute(10))
		tax.Note(task.EventStuck, "b", minute(11))
		tax.Note(task.EventRetried, "c", minute(12))
		return nil
	})
	fixture.Must(t, err)
	if got, err = Log(t.Context(), r, options); err != nil || bodies(got) != "ac" {
		t.Errorf("it gives %q (%v)", bodies(got), err)
	}
}

func TestAFilterThatCanPickNothingIsRefused(t *testing.T) {
	for _, options := range []LogOptions{{Types: []string{"stuk"}}, {Since: minute(2), Until: minute(1)}} {
		if CheckLog(options) == nil {
			t.Errorf("%+v is taken", options)
		}
	}
}
