// Package taskagent starts, tells, watches and ends the agents that work on tasks and review them.
//
// It takes the scheduler's steps that concern agents (launch.go, tell.go, end.go), gathers what the rules need to know
// of them (observe.go), and passes their hand-backs and verdicts on to their tasks (answer.go). An agent belongs to the
// task that its session's Duty names, and no other is ever ended here.
package taskagent

import (
	"context"
	"fmt"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/storage/config"
	"handoff/internal/storage/store"
	"handoff/internal/work/succession"
	"handoff/internal/work/workspace"
)

// Launch takes task.StepLaunch. The old session is ended before the new one starts, so a lane never has two workers.
func Launch(ctx context.Context, r *delivery.Request, job task.Job) (task.Outcome, error) {
	t := &job.Task
	name := t.Seat(job.Step.Role).Name
	old, err := team.Get(r.DB, r.Scope, name)
	if err != nil {
		return task.Outcome{}, fmt.Errorf("look up %s: %w", name, err)
	}
	switch {
	case old == nil:
	case isInPlace(r, job, old):
		return task.Outcome{}, nil
	case old.Session.Duty.Task == "" && !isBorrowed(t, job.Step.Role):
		return task.Outcome{
			Result: task.Blocked, Text: fmt.Sprintf("its %s needs the name %s, which one of your own agents has", job.Step.Role, name),
			Command: fmt.Sprintf("handoff remove %s --keep-lane && handoff task retry %s", name, t.Key),
		}, nil
	case hasDraft(ctx, r, old):
		return task.Outcome{
			Result: task.Postponed, Text: "a new session is to take over once you have sent or erased what you typed in the pane of " + name,
			Command: "handoff attach " + name, RetryIn: draftPause,
		}, nil
	}
	if t.Lane.Dir != "" && !files.Exists(t.Lane.Dir) {
		return task.Outcome{
			Result: task.Blocked, Text: "the folder of its lane is gone",
			Command: fmt.Sprintf("handoff lane add %s && handoff task retry %s", t.Lane.Name, t.Key),
		}, nil
	}
	return task.Outcome{}, replace(ctx, r, job, old)
}

// draftPause is how long a launch waits before it looks again at what the person is typing.
const draftPause = 5 * time.Second

// hasDraft reports whether the agent's input holds text of the person's, which would be lost with its session.
func hasDraft(ctx context.Context, r *delivery.Request, a *team.Agent) bool {
	if !a.Alive(r.Now()) || a.Ring.Typed != "" {
		return false
	}
	_, screen, isRead := delivery.ReadScreen(ctx, a)
	return isRead && screen.Activity == client.Waiting && !screen.Empty
}

// isBorrowed reports whether the agent in this role is one of the person's own, which keeps its rights and outlives the task.
func isBorrowed(t *task.Task, role task.Role) bool { return t.Borrowed && role == task.Worker }

// isInPlace reports whether the agent already has the session that the step asks for.
func isInPlace(r *delivery.Request, job task.Job, a *team.Agent) bool {
	if !a.Alive(r.Now()) {
		return false
	}
	servesAsItIs := isBorrowed(&job.Task, job.Step.Role) && job.Step.Launch != task.TakeOver
	return servesAsItIs || a.Session.Duty.Step == stepName(job)
}

func stepName(job task.Job) string { return fmt.Sprintf("task %s step %d", job.Task.ID, job.Step.N) }

// replace gives the seat a new session. old may be nil. It is left running unless the new one could be started.
func replace(ctx context.Context, r *delivery.Request, job task.Job, old *team.Agent) error {
	settings, err := config.Load(r.Home, job.Run.Root)
	if err != nil {
		return err
	}
	m, err := memberFor(r, job, old)
	if err != nil {
		return err
	}
	if _, err := workspace.Check(r.Service, settings, r.Scope, m); err != nil {
		return err
	}
	if err := endSession(ctx, r, m.Name); err != nil {
		return err
	}
	if old != nil {
		if m, err = continueFrom(ctx, r, job, m, old); err != nil {
			return err
		}
	}
	launch, err := workspace.Prepare(r.Service, settings, r.Scope, m)
	if err != nil {
		return err
	}
	return workspace.OpenWindow(ctx, r, launch)
}

// memberFor describes a new session for the step's seat.
func memberFor(r *delivery.Request, job task.Job, old *team.Agent) (workspace.Member, error) {
	t, role := &job.Task, job.Step.Role
	var m workspace.Member
	keepsClient := old != nil && job.Step.Launch == task.Resume && isBorrowed(t, role)
	if keepsClient {
		m = workspace.MemberOf(old)
	} else {
		var err error
		if m, err = parseClient(r, job.Step.Client, t.Lane.Dir); err != nil {
			return m, err
		}
	}
	m.Name, m.Env = t.Seat(role).Name, workspace.EnvFor(r, nil)
	m.Duty = client.Duty{Step: stepName(job)}
	if isBorrowed(t, role) {
		if old != nil {
			m.Dir, m.AcceptMail = old.Session.Dir, old.Session.AcceptMail
		}
		return m, nil
	}
	m.AcceptMail = true // The person has asked for the task, which reaches the agent only as mail.
	m.Duty.Task, m.Duty.Key, m.Duty.Unattended = t.ID, t.Key, true
	if role == task.Reviewer {
		m.Duty.ReadOnly = true
	} else {
		m.Duty.Allow = t.Options.Allow
	}
	return m, nil
}

// parseClient reads a text such as "claude --model opus".
func parseClient(r *delivery.Request, spec, dir string) (workspace.Member, error) {
	// With a name in front, a variable at the start of the text is not taken for one.
	members, err := workspace.ParseMembers(r.Env, []string{"agent=" + spec}, dir, false)
	if err != nil {
		return workspace.Member{}, err
	}
	return members[0], nil
}

// continueFrom sets the member to go on in the ended agent's conversation, or else from its brief.
func continueFrom(ctx context.Context, r *delivery.Request, job task.Job, m workspace.Member, old *team.Agent) (workspace.Member, error) {
	if job.Step.Launch == task.Resume {
		if resumed := workspace.Resuming(ctx, m, old); resumed.Resume != "" {
			resumed.PreviousEnv, resumed.Duty.Knows = old.Session.Env, old.Session.Duty.Knows
			if m.Duty.Unattended {
				resumed.Mode = client.Mode{} // Its rights are the task's, whatever mode it was last seen in.
			}
			return resumed, nil
		}
	}
	hasWorked := old.Session.ID != "" && old.Session.Dir != "" && files.Exists(old.Session.Dir)
	if job.Step.Launch != task.Fresh && hasWorked {
		var err error
		if m.Prompt, err = succession.WriteForTask(ctx, r, old.Name); err != nil {
			return m, fmt.Errorf("write the brief of %s: %w", old.Name, err)
		}
	}
	// A new conversation is told the whole task again, so what the last one left unread would only repeat it.
	err := r.DB.Write(func(tx store.Q) error { return dropUnread(tx, delivery.Box(old)) })
	return m, err
}
