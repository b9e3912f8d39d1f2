package taskagent

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/client/transcript"
	"handoff/internal/core/activity"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
	"handoff/internal/work/workspace"
)

// Observe returns what is seen of the agents of the active tasks, by their names.
// It rests on what the courier and the hooks have stored, and looks further only at the agent that a task waits for.
func Observe(ctx context.Context, r *delivery.Request, view task.View) (map[string]task.Session, error) {
	sessions := map[string]task.Session{}
	for _, t := range view.Tasks {
		// Both seats are looked at, since a hand-back or a verdict may come before the facts are used.
		for _, role := range []task.Role{task.Worker, task.Reviewer} {
			seat := t.Seat(role)
			if !seat.Filled {
				continue
			}
			session, err := observeAgent(ctx, r, seat.Name, attentionFor(t, role))
			if err != nil {
				return nil, fmt.Errorf("look at %s: %w", seat.Name, err)
			}
			sessions[seat.Name] = session
		}
	}
	return sessions, nil
}

// attention is how much is found out about an agent.
type attention int

const (
	// briefly is for an agent that has answered. Its task comes back to it only with a message.
	briefly attention = iota
	// stored is for an agent of a task that stands still, and may go on at any moment.
	stored
	// closely is for the agent that a task waits for. It may read the pane, which costs a process.
	closely
)

func attentionFor(t *task.Task, role task.Role) attention {
	switch {
	case t.IsWith(role):
		return closely
	case t.State == task.Stuck || t.State == task.Ready:
		return stored
	}
	return briefly
}

func observeAgent(ctx context.Context, r *delivery.Request, name string, how attention) (task.Session, error) {
	a, err := team.Get(r.DB, r.Scope, name)
	if err != nil || a == nil {
		return task.Session{}, err
	}
	if !a.Alive(r.Now()) {
		if how != closely {
			return task.Session{CameUp: a.Hooked}, nil
		}
		if !isBecomingClient(ctx, r, a) {
			return goneSession(ctx, r, a), nil
		}
	}
	seen := sighting{agent: a, now: r.Now()}
	if percent := activity.ContextUseOf(r.Home, a.Scope, a.Name, a.Session.ID).Percent; percent != nil {
		seen.contextUsed = *percent
	}
	if how == briefly && a.State != team.Limited {
		return seen.session(), nil
	}
	if seen.mail, err = delivery.Box(a).Count(r.DB); err != nil {
		return task.Session{}, err
	}
	// The courier follows only an agent that has mail or works on some.
	isFollowed := seen.mail.Unread() > 0 || a.Turn.Unfinished
	needsLook := how == closely && !isFollowed && delivery.NeedsLook(a, r.Now())
	if needsLook || mayKnowEndOfLimit(a, r.Now()) {
		if seen.agent, err = r.Observe(ctx, a); err != nil {
			return task.Session{}, err
		}
	}
	if err := seen.gather(r); err != nil {
		return task.Session{}, err
	}
	return seen.session(), nil
}

// mayKnowEndOfLimit reports whether the transcript is worth reading for the end of a limit, which includes one last look.
func mayKnowEndOfLimit(a *team.Agent, now time.Time) bool {
	return awaitsEndOfLimit(a, now) || awaitsEndOfLimit(a, now.Add(-recordTime))
}

// isBecomingClient looks again at a new agent, since a launcher looks like an ended process for the moment in which it becomes the client.
func isBecomingClient(ctx context.Context, r *delivery.Request, a *team.Agent) bool {
	isNew := !a.Hooked && r.Now().Sub(a.Launched) < team.StartTime
	return isNew && watch.Pause(ctx, 200*time.Millisecond) == nil && a.Alive(r.Now())
}

// goneSession quotes the pane only of a client that never came up. That of any other shows just its last screen.
func goneSession(ctx context.Context, r *delivery.Request, a *team.Agent) task.Session {
	if a.Hooked {
		return task.Session{CameUp: true}
	}
	return task.Session{Detail: workspace.ExitOutput(ctx, a.Pane, r.Env)}
}

// gather adds what the store and the agent's files tell.
func (s *sighting) gather(r *delivery.Request) error {
	a := s.agent
	if info, err := os.Stat(a.Session.Transcript); err == nil {
		s.written = info.ModTime()
	}
	if !s.isBusy() {
		s.gateRuns, _ = lane.GateIn(r.Home, delivery.LaneDir(a))
	}
	s.stall = stallOf(r, a, s.mail)
	var err error
	s.question, err = questionOf(r.DB, a)
	return err
}

// stallOf returns what only the person can mend in the agent's session, if anything.
func stallOf(r *delivery.Request, a *team.Agent, count mail.Count) delivery.Stall {
	switch {
	case a.State == team.Blocked && a.Hooked && a.Screen.Dialog == "":
		return delivery.Stall{Text: dialogText(a)}
	case a.State == team.Blocked && a.Screen.Dialog != "":
		// The task's reason begins with "asks", and ends with the command that leads to the pane.
		return delivery.Stall{Text: delivery.DialogSubject(a.Screen.Dialog)}
	case a.State == team.Blocked, !a.Hooked:
		return r.Stall(a, r.Scope)
	case a.State == team.Idle && count.Waking > 0:
		return delivery.Stall{Text: clients.Named(a.Client).Refusal(a.Session)}
	}
	return delivery.Stall{}
}

// dialogText says what an open dialog asks, as far as the end of the transcript tells.
func dialogText(a *team.Agent) string {
	const tail = 64 << 10
	const unknown = "a dialog is open in its pane"
	reader, ok := clients.Named(a.Client).(client.TranscriptReader)
	info, err := os.Stat(a.Session.Transcript)
	if !ok || err != nil {
		return unknown
	}
	var open transcript.Call
	options := transcript.Options{From: max(0, info.Size()-tail)}
	// What was read before a failure still counts.
	_, _ = reader.TranscriptFormat().Read(a.Session.Transcript, options, func(e transcript.Entry) bool {
		if e.Kind == transcript.CallBegan {
			open = e.Call
		} else if e.Kind == transcript.CallEnded && e.Call.ID == open.ID {
			open = transcript.Call{}
		}
		return true
	})
	return oneLine(cmp.Or(strings.Join(open.Questions, " "), section("may it run ", open.Command), unknown))
}

// questionOf returns the agent's last question that the person has not answered, with its text, or nil.
// Models also ask in plain notes, so a note with a question mark counts once the turn that sent it has ended.
func questionOf(q store.Q, a *team.Agent) (*mail.Message, error) {
	questions, err := openQuestions(q, delivery.Box(a))
	if err != nil {
		return nil, err
	}
	var last *mail.Message
	if len(questions) > 0 {
		last = questions[len(questions)-1]
	} else if a.State == team.Idle && a.Cause != "" {
		last, err = mail.Box{Scope: a.Scope, Name: team.User}.Newest(q, mail.NewestOptions{
			Senders: []string{a.Name}, Types: []string{mail.TypeNote}, ExceptStates: []mail.State{mail.Done}, After: a.Cause,
		})
	}
	if err != nil || last == nil {
		return nil, err
	}
	if err := mail.LoadBodies(q, last); err != nil {
		return nil, err
	}
	if !last.Owed && !strings.HasSuffix(strings.TrimSpace(last.Body), "?") {
		return nil, nil
	}
	return last, nil
}

func oneLine(text string) string { return plain.Line(redact.Plain(text), 300) }
