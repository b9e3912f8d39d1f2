package delivery

import (
	"cmp"
	"context"
	"fmt"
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

// waitEnded returns the error of a wait that ended early, with nothing lost.
func waitEnded(format string, args ...any) *fault.Error {
	return fault.Refuse(format, args...).Exits(fault.WaitEnded)
}

// await calls isMet after every change until it is true or fails, and reports whether it came true within limit.
func (s *Service) await(ctx context.Context, limit time.Duration, isMet func() (bool, error)) (bool, error) {
	if limit <= 0 {
		return isMet()
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	changes := watch.On(ctx, s.Home.Events(), s.Home.Drop)
	for {
		if met, err := isMet(); met || err != nil {
			return met, err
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

// Wait waits for a message to reach a state. It also ends when the scope halts or the waiting agent gets other mail.
func (r *Request) Wait(ctx context.Context, options WaitOptions) (WaitResult, error) {
	began := r.Now()
	var result WaitResult
	finished, err := r.await(ctx, options.Timeout, func() (done bool, err error) {
		result, err = r.checkWait(options)
		if err != nil {
			return false, err
		}
		return result.Early != "" || result.Message.State.Reached(options.State), nil
	})
	if err != nil {
		return result, err
	}
	switch {
	case !finished:
		result.Early = "it was not " + string(options.State) + " within " + options.Timeout.String()
	case result.Early == "" && options.Answer:
		if err := r.takeAnswer(&result, began); err != nil {
			return result, err
		}
	}
	return result, r.describe(result.Message)
}

// checkWait returns the message as it stands and, if it has not reached its state, any reason to stop waiting.
func (r *Request) checkWait(options WaitOptions) (WaitResult, error) {
	m, err := findMessage(r.DB, options.ID)
	if err != nil || m.State.Reached(options.State) {
		return WaitResult{Message: m}, err
	}
	reason, err := r.whyStopWaiting(m, options.State)
	if err != nil || reason == "" {
		return WaitResult{Message: m}, err
	}
	// The mail that ends the wait may be the answer, which has come since the first look.
	if m, err = findMessage(r.DB, options.ID); err != nil || m.State.Reached(options.State) {
		return WaitResult{Message: m}, err
	}
	return WaitResult{Message: m, Early: reason}, nil
}

// whyStopWaiting says why a wait for a message should end before that has reached its goal, or is "".
func (r *Request) whyStopWaiting(m *mail.Message, goal mail.State) (string, error) {
	if m.State == mail.Dead {
		return cmp.Or(r.whyWaiting(nil, m), "it could not be handed over") + "; `handoff retry " + m.ID + "` tries again", nil
	}
	if stopped := r.StopReason(m.Scope); stopped != "" && m.To != team.User {
		return stopped, nil
	}
	to, err := team.Get(r.DB, m.Scope, m.To)
	if err != nil {
		return "", fmt.Errorf("look up agent %s: %w", m.To, err)
	}
	if to != nil && m.State == mail.Sent && goal != mail.Done && isHookless(to) {
		return m.To + "'s client has no hooks, so there will be no proof", nil
	}
	if r.Agent == nil {
		return r.unreadReply(m)
	}
	if r.IsGuest() {
		return "", nil
	}
	count, err := Box(r.Agent).Count(r.DB)
	if err != nil {
		return "", fmt.Errorf("count the mail of %s: %w", r.Agent.Name, err)
	}
	if count.Waking > 0 && r.barReason(r.Agent) == "" {
		return "you have other mail, which comes next", nil
	}
	return "", nil
}

// unreadReply returns the heading and text of the first unread mail about m, such as a question back or a notice, or "".
func (r *Request) unreadReply(m *mail.Message) (string, error) {
	replies, err := mail.Replies(r.DB, m.ID)
	if err != nil {
		return "", fmt.Errorf("list the replies to %s: %w", m.ID, err)
	}
	at := slices.IndexFunc(replies, func(reply *mail.Message) bool { return reply.State == mail.Queued && !reply.Silent })
	if at < 0 {
		return "", nil
	}
	reply := replies[at]
	if err := mail.LoadBodies(r.DB, reply); err != nil {
		return "", err
	}
	return reply.Heading() + ": " + reply.Body, nil
}

// isOutputUnwatched reports whether the agent's model may no longer read the output of a command that began at a time.
func (s *Service) isOutputUnwatched(a *team.Agent, began time.Time) bool {
	return mayHaveStoppedReading(a, began, clients.Named(a.Client).Traits().ShellWait, s.Now())
}

// takeAnswer fetches the answer into the result, unless it would overtake earlier mail from the same sender, or go unseen.
func (r *Request) takeAnswer(result *WaitResult, began time.Time) error {
	barred := ""
	if r.Agent != nil {
		barred = r.barReason(r.Agent)
	}
	return r.DB.Write(func(tx store.Q) error {
		answer, err := lastAnswer(tx, result.Message)
		if err != nil || answer == nil || !r.owns(recipientOf(answer)) {
			return err
		}
		if barred != "" {
			result.Early = "the answer is held: " + barred
			return nil
		}
		box := recipientOf(answer)
		a, err := team.Get(tx, box.Scope, box.Name)
		if err != nil {
			return fmt.Errorf("look up agent %s: %w", box.Name, err)
		}
		// The answer is only shown, and not taken, if a hook was quicker or it is another session's.
		available := answer.State == mail.Queued || r.hasClaimed(answer)
		anotherSessions := a != nil && r.IsGuest()
		takes := available && !anotherSessions
		if takes && a != nil {
			overtakes, err := wouldOvertake(tx, answer)
			if err != nil {
				return err
			}
			if overtakes || r.isOutputUnwatched(a, began) {
				result.Early = "the answer has come, and reaches you as mail next"
				return nil
			}
		}
		if result.Answer, err = r.selectMail(tx, []*mail.Message{answer}, FetchOptions{Framed: true}); err != nil || !takes {
			return err
		}
		if result.Answer.Receipt, err = r.claim(tx, box, result.Answer.Messages); err != nil || a == nil {
			return err
		}
		noteGiven(a, result.Answer.Messages)
		return team.Save(tx, a)
	})
}

// lastAnswer returns the last reply to a request that is not a notice, or nil.
func lastAnswer(q store.Q, request *mail.Message) (*mail.Message, error) {
	replies, err := mail.Replies(q, request.ID)
	if err != nil {
		return nil, fmt.Errorf("list the replies to %s: %w", request.ID, err)
	}
	for _, reply := range slices.Backward(replies) {
		if reply.Type != mail.TypeNotice {
			return reply, nil
		}
	}
	return nil, nil
}

// wouldOvertake reports whether earlier mail from the same sender still waits in m's box.
func wouldOvertake(q store.Q, m *mail.Message) (bool, error) {
	queued, err := recipientOf(m).In(q, mail.Queued, -1)
	if err != nil {
		return false, fmt.Errorf("list the mail of %s: %w", m.To, err)
	}
	return slices.ContainsFunc(queued, func(other *mail.Message) bool { return other.From == m.From && other.Seq < m.Seq }), nil
}
