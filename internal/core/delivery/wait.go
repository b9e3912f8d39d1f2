package delivery

import (
	"cmp"
	"context"
	"slices"
	"time"

	"handoff/internal/client/clients"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
)

// DefaultWait ends before the two minutes after which clients kill a shell command.
const DefaultWait = 100 * time.Second

// ended is the error of a wait that ended early, with nothing lost.
func ended(format string, args ...any) *fault.Error {
	return fault.Refuse(format, args...).Exits(fault.WaitEnded)
}

// await calls met after every change until it is true, and reports whether that came within limit.
func (o *Service) await(ctx context.Context, limit time.Duration, met func() (bool, error)) (bool, error) {
	if limit <= 0 {
		return met()
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	changes := watch.On(ctx, o.Home.Events(), o.Home.Drop)
	for {
		if ok, err := met(); ok || err != nil {
			return ok, err
		}
		if changes.Sleep(ctx, 5*time.Second) != nil {
			return false, nil
		}
	}
}

// WaitOptions asks to wait until a message reaches a state. With Answer, done brings its answer along.
type WaitOptions struct {
	ID      string
	State   mail.State
	Answer  bool
	Timeout time.Duration
}

// WaitResult is how a wait ended.
type WaitResult struct {
	Message *mail.Message
	Answer  FetchResult // empty if it was closed without one
	Early   string      // why the wait ended early, or ""
}

// Wait waits on events, and also ends when the scope halts or the waiting agent gets other mail.
func (d *Request) Wait(ctx context.Context, w WaitOptions) (out WaitResult, err error) {
	began := time.Now()
	met, err := d.await(ctx, w.Timeout, func() (bool, error) {
		if out.Message, err = find(d.DB, w.ID); err == nil && !out.Message.State.Reached(w.State) {
			if out.Early, err = d.interruption(out.Message, w.State); out.Early == "" || err != nil {
				return false, err
			}
			out.Message, err = find(d.DB, w.ID) // the mail that ends the wait may be the answer, come since the first look
		}
		if err == nil && out.Message.State.Reached(w.State) {
			if out.Early = ""; w.Answer {
				err = d.takeAnswer(&out, began)
			}
		}
		return true, err
	})
	if err != nil {
		return out, err
	}
	if !met {
		out.Early = "it was not " + string(w.State) + " within " + w.Timeout.String()
	}
	return out, d.describe(out.Message)
}

func (d *Request) interruption(m *mail.Message, goal mail.State) (string, error) {
	if m.State == mail.Dead {
		return cmp.Or(d.held(nil, m), "it could not be handed over") + "; `handoff retry " + m.ID + "` tries again", nil
	}
	if stopped := d.StopReason(m.Scope); stopped != "" && m.To != team.User {
		return stopped, nil
	}
	to, err := team.Get(d.DB, m.Scope, m.To)
	if to != nil && m.State == mail.Sent && goal != mail.Done && clients.Named(to.Client).Traits().Hookless {
		return m.To + "'s client has no hooks, so there will be no proof", nil
	}
	if err != nil {
		return "", err
	}
	replies, err := mail.Replies(d.DB, m.ID)
	for _, reply := range replies {
		if err == nil && reply.State == mail.Queued && !reply.Silent && d.Agent == nil {
			err = mail.LoadBodies(d.DB, reply)
			return reply.Heading() + ": " + reply.Body, err
		}
	}
	if d.Agent == nil || d.IsGuest() || err != nil {
		return "", err
	}
	count, err := Box(d.Agent).Count(d.DB)
	if count.Waking > 0 && d.barred(d.Agent) == "" {
		return "you have other mail, which comes next", err
	}
	return "", err
}

// unwatched reports whether the model may have stopped reading a command of the agent's that began at a time.
// Mail that such a command took would be lost, so it is left to the hooks.
func unwatched(a *team.Agent, began time.Time) bool {
	yields := clients.Named(a.Client).Traits().ShellWait
	return a.Hooked && (a.Turn.Ended.After(began) || yields > 0 && since(began) > yields)
}

// takeAnswer fetches the answer, unless it would overtake earlier mail from the same sender, or go unseen.
func (d *Request) takeAnswer(out *WaitResult, began time.Time) error {
	barred := ""
	if d.Agent != nil {
		barred = d.barred(d.Agent)
	}
	return d.DB.Write(func(tx store.Q) error {
		replies, err := mail.Replies(tx, out.Message.ID)
		replies = slices.DeleteFunc(replies, func(m *mail.Message) bool { return m.Type == mail.TypeNotice })
		if err != nil || len(replies) == 0 {
			return err
		}
		answer := replies[len(replies)-1]
		box := mail.Box{Scope: answer.Scope, Name: answer.To}
		a, err := team.Get(tx, box.Scope, box.Name)
		if err != nil || !d.is(box) {
			return err
		}
		waiting, err := box.In(tx, mail.Queued, -1)
		overtakes := slices.ContainsFunc(waiting, func(m *mail.Message) bool { return m.From == answer.From && m.Seq < answer.Seq })
		takes := (answer.State == mail.Queued || d.took(answer)) && (a == nil || !d.IsGuest()) // else a hook was quicker, or it is another session's
		switch {
		case err != nil:
			return err
		case barred != "":
			out.Early = "the answer is held: " + barred
			return nil
		case takes && a != nil && (overtakes || unwatched(a, began)):
			out.Early = "the answer has come, and reaches you as mail next"
			return nil
		}
		if out.Answer, err = d.pick(tx, []*mail.Message{answer}, FetchOptions{Framed: true}); err != nil || !takes {
			return err
		}
		if out.Answer.Receipt, err = d.claim(tx, box, out.Answer.Messages); err != nil || a == nil {
			return err
		}
		given(a, out.Answer.Messages)
		return team.Save(tx, a)
	})
}
