package taskagent

import (
	"context"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/redact"
	"handoff/internal/storage/store"
)

// Tell takes task.StepTell. The message is a notice, so it is owed no reply, and nobody is told that none has come.
func Tell(ctx context.Context, r *delivery.Request, job task.Job) (task.Outcome, error) {
	t := &job.Task
	name := t.Seat(job.Step.Role).Name
	key := mailKey(job)
	sent, err := mail.IDOfKey(r.DB, mail.Box{Scope: r.Scope, Name: team.System}, key)
	if err != nil || sent != "" {
		return task.Outcome{}, err
	}
	a, err := team.Get(r.DB, r.Scope, name)
	if err != nil {
		return task.Outcome{}, fmt.Errorf("look up %s: %w", name, err)
	}
	knowsTask := a != nil && a.Session.Duty.Knows == t.ID
	text, err := compose(ctx, r, job, knowsTask)
	if err != nil {
		return task.Outcome{}, err
	}
	m := &mail.Message{
		Scope: r.Scope, From: team.System, To: name, Type: mail.TypeNotice, Ref: t.Key, Key: key, Hops: 1,
		Body: redact.Plain(text),
	}
	_, err = r.Update(team.Key{Scope: r.Scope, Name: name}, func(tx store.Q, a *team.Agent) error {
		// An answer or a command of the person's may have made the message untrue since its step began.
		latest, err := task.Get(tx, t.ID)
		if err != nil || latest == nil || !latest.HasStep(job.Step) {
			return err
		}
		a.Session.Duty.Knows = t.ID
		a.Ring.InHour = 0 // The scheduler has limits of its own, so its mail must not halt the team as a runaway.
		_, err = mail.Add(tx, m)
		return err
	})
	return task.Outcome{}, err
}

// mailKey is the same each time a step is taken, so its message is sent once.
func mailKey(job task.Job) string { return stepName(job) + " " + string(job.Step.Message.Kind) }

// stillUnsent returns what a seat has yet to be told. A quick agent may answer a message before the scheduler has recorded its sending.
func stillUnsent(q store.Q, t *task.Task, role task.Role) ([]task.Message, error) {
	unsent := t.Seat(role).Unsent
	isBeingTold := t.IsTelling() && t.Step.Role == role
	if !isBeingTold || len(unsent) == 0 {
		return unsent, nil
	}
	sent, err := mail.IDOfKey(q, mail.Box{Scope: t.Scope, Name: team.System}, mailKey(task.Job{Task: *t, Step: *t.Step}))
	if err != nil {
		return nil, fmt.Errorf("look for the last message of the task %s: %w", t.Key, err)
	}
	if sent != "" {
		return unsent[1:], nil
	}
	return unsent, nil
}
