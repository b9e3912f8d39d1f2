package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// A message of the type task is a task too. It is read from the mail each time, so the two can never disagree.
// The scheduler has no part in it: it lands nothing, and its answer closes it. Only its cancellation is stored as a task.

// fromMail is the origin of such a task.
const fromMail = "mail"

// mailedTasks returns the scope's messages of the type task, as tasks. It leaves out those that are among the stored ones.
func mailedTasks(r *delivery.Request, all bool, stored []*task.Task) ([]*task.Task, error) {
	messages, err := mail.Tasks(r.DB, r.Scope, all)
	if err != nil {
		return nil, fmt.Errorf("list the tasks that were mailed: %w", err)
	}
	cancelled := map[string]bool{}
	for _, t := range stored {
		if t.Origin == fromMail {
			cancelled[t.ID] = true
		}
	}
	messages = slices.DeleteFunc(messages, func(m *mail.Message) bool { return cancelled[m.ID] })
	if err := mail.LoadBodies(r.DB, messages...); err != nil {
		return nil, err
	}
	lanes := map[string]string{}
	var tasks []*task.Task
	for _, m := range messages {
		if _, known := lanes[m.To]; !known {
			lanes[m.To] = laneOfAgent(r, m.Scope, m.To)
		}
		tasks = append(tasks, taskOfMessage(m, lanes[m.To]))
	}
	return tasks, nil
}

func laneOfAgent(r *delivery.Request, scope, name string) string {
	a, err := team.Get(r.DB, scope, name)
	if err != nil || a == nil || a.Session.Dir == "" {
		return ""
	}
	return lane.NameAt(r.Env, a.Session.Dir)
}

func taskOfMessage(m *mail.Message, laneName string) *task.Task {
	t := &task.Task{
		ID: m.ID, Key: m.ID, Scope: m.Scope, Origin: fromMail, AddedBy: m.From, Borrowed: true,
		Worker: task.Seat{Name: m.To}, Lane: task.Lane{Name: laneName}, Created: m.Created.Time, Updated: m.Updated,
	}
	first, rest, _ := strings.Cut(strings.TrimSpace(m.Body), "\n")
	t.Title, t.Body = Draft{Title: first, Body: strings.TrimSpace(rest)}.text()
	switch {
	case m.State == mail.Dead:
		t.State, t.Why = task.Stuck, task.Why{Text: "it could not be handed to " + m.To, Command: "handoff retry " + m.ID}
	case m.State == mail.Done || !m.Owed:
		t.State = task.Done
	case m.State == mail.Queued:
		t.State, t.Why = task.Ready, task.Why{Text: "it is on its way to " + m.To}
	default:
		t.State, t.Why = task.Working, task.Why{Text: "the answer of " + m.To + " closes it"}
	}
	return t
}

// findMailed returns the scope's message of the type task that has this id, or nil. One that was cancelled is a stored task.
func findMailed(r *delivery.Request, id string) (*mail.Message, error) {
	if !mail.IsID(id) {
		return nil, nil
	}
	m, err := mail.Get(r.DB, id)
	if err != nil {
		return nil, fmt.Errorf("look up the message %s: %w", id, err)
	}
	if m == nil || m.Type != mail.TypeTask || !team.Same(m.Scope, r.Scope) {
		return nil, nil
	}
	if cancelled, err := task.Get(r.DB, id); cancelled != nil || err != nil {
		return nil, err
	}
	return m, mail.LoadBodies(r.DB, m)
}

// mailedHistory returns the thread of a mailed task as its events.
func mailedHistory(q store.Q, m *mail.Message) ([]task.Event, error) {
	replies, err := mail.Replies(q, m.ID)
	if err != nil {
		return nil, fmt.Errorf("list the answers to %s: %w", m.ID, err)
	}
	if err := mail.LoadBodies(q, replies...); err != nil {
		return nil, err
	}
	events := []task.Event{{Scope: m.Scope, Task: m.ID, At: m.Created.UTC(), Kind: task.EventAdded, Text: "by " + m.From}}
	for _, reply := range replies {
		events = append(events, task.Event{Scope: m.Scope, Task: m.ID, At: reply.Created.UTC(), Kind: task.EventKind(reply.Type), Text: reply.Body})
	}
	return events, nil
}

// closeMailed ends a mailed task by the person's word. An agent that has seen a cancelled one is told to stop.
func closeMailed(ctx context.Context, r *delivery.Request, m *mail.Message, as task.State) (Changed, error) {
	t := taskOfMessage(m, laneOfAgent(r, m.Scope, m.To))
	if !t.IsOpen() {
		return Changed{}, fault.Refuse("the task %s is done already", m.ID).WithHint("see its answer with `handoff task show %s`", m.ID)
	}
	wasSeen := t.State == task.Working
	err := r.DB.Write(func(tx store.Q) error {
		if err := mail.Close(tx, m); err != nil {
			return err
		}
		if as == task.Done {
			t.State, t.Why = task.Done, task.Why{}
			return nil
		}
		if err := task.Cancel(t, r.Now()); err != nil {
			return err
		}
		return task.Save(tx, t)
	})
	changed := Changed{Task: t.Summary()}
	if err != nil || as == task.Done || !wasSeen {
		return changed, err
	}
	changed.Remarks = []string{m.To + " is told to stop, and whatever it has done stays where it works."}
	return changed, tellToStop(ctx, r, changed.Task)
}

// tellToStop is for an agent that outlives its cancelled task.
func tellToStop(ctx context.Context, r *delivery.Request, t task.Summary) error {
	text := "The task " + t.Key + " is cancelled. Stop working on it, and leave what you have done as it is."
	if _, err := r.Send(ctx, delivery.Draft{To: t.Agent, Body: text}); err != nil {
		return fmt.Errorf("the task is cancelled, but %s could not be told: %w", t.Agent, err)
	}
	return nil
}

func refuseMailed(id string) error {
	return fault.Refuse("the task %s was sent as mail, so it has no lane or hand-back of its own", id).
		WithHint("write to its agent with `handoff send`, or give it a task that lands with `handoff dispatch --land`")
}
