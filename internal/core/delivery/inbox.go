package delivery

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// Fetching has the same two steps as a hook's hand-over. Inbox holds the mail as sent, and Confirm marks it as read
// once it is printed. Mail that is never confirmed is queued again.

// FetchOptions asks for the unread mail of a box, by default the caller's.
type FetchOptions struct {
	Name   string
	Peek   bool
	Framed bool          // a model will read it as text: frame it, and take no more than a tool's output holds
	Wait   time.Duration // for mail to come, if there is none
}

// FetchResult is mail that waits for a Receipt, unless it was only peeked at.
type FetchResult struct {
	Messages []*mail.Message
	Text     string // the framed mail
	More     int    // messages left for the next fetch
	Receipt  Receipt
}

// Receipt says whether fetched mail reached its reader.
type Receipt struct {
	Box     mail.Box
	Mark    string
	Printed bool
}

// Inbox fetches mail. Call Confirm once it is printed.
func (r *Request) Inbox(ctx context.Context, options FetchOptions) (FetchResult, error) {
	box := splitAddress(cmp.Or(options.Name, r.Name()), r.Scope)
	if options.Name == "" && r.Agent != nil {
		box = Box(r.Agent)
	}
	if err := r.checkMayFetch(box, options); err != nil {
		return FetchResult{}, err
	}
	began := r.Now()
	var result FetchResult
	finished, err := r.await(ctx, options.Wait, func() (done bool, err error) {
		if result, err = r.fetch(ctx, box, options, began); err != nil {
			return false, err
		}
		if len(result.Messages) > 0 || options.Wait == 0 {
			return true, nil
		}
		if stopped := r.StopReason(box.Scope); stopped != "" && options.Wait > 0 && box.Name != team.User {
			return false, waitEnded("the wait for mail ended: %s", stopped)
		}
		return false, nil
	})
	if finished || err != nil {
		return result, err
	}
	return result, waitEnded("no mail came for %s within %s", box.Name, options.Wait).WithHint("wait again with `handoff inbox --wait`")
}

func (r *Request) checkMayFetch(box mail.Box, options FetchOptions) error {
	if host := mail.Host(box.Name); host != "" {
		return fault.Refuse("that inbox is on host %s", host).WithHint("see what was sent there with `handoff log`")
	}
	if box.Scope == "" {
		return r.RequireScope()
	}
	a, err := team.Get(r.DB, box.Scope, box.Name)
	if err != nil {
		return fmt.Errorf("look up agent %s: %w", box.Name, err)
	}
	count, err := box.Count(r.DB)
	if err != nil {
		return fmt.Errorf("count the mail of %s: %w", box.Name, err)
	}
	peeksByName := options.Peek && options.Name != ""
	own := r.owns(box)
	switch {
	case a == nil && count.Unread() == 0 && !team.Same(box.Name, team.User):
		return r.refuseUnknownAgent(r.DB, box)
	case r.IsGuest() && !peeksByName:
		return fault.Refuse("this session is not an agent of a team, so it takes no mail").
			WithHint("look with `handoff inbox NAME --peek`, or enrol it with `handoff claim NAME`")
	case r.IsPerson(), options.Peek && !own:
		return nil
	case !own:
		return fault.Refuse("%s's mail is not yours to take", box.Name).WithHint("look with `handoff inbox %s --peek`", box.Name)
	case a == nil, options.Peek && clientRefusal(a) == "":
		return nil // A halt lets an agent look at its own mail, but its client's refusal does not.
	}
	if barred := r.barReason(a); barred != "" {
		return fault.Refuse("your mail is held: %s", barred).WithHint("that is for the user to change; the mail is kept")
	}
	return nil
}

// fetch takes or peeks at the mail that is in the box now. began is when the command began.
func (r *Request) fetch(ctx context.Context, box mail.Box, options FetchOptions, began time.Time) (FetchResult, error) {
	if r.Agent != nil && r.owns(box) && !options.Peek {
		return r.fetchOwn(ctx, box, options, began)
	}
	var result FetchResult
	err := r.DB.Write(func(tx store.Q) error {
		queued, err := r.queuedMail(tx, box)
		if err != nil {
			return err
		}
		result, err = r.take(tx, box, queued, options)
		return err
	})
	if err != nil || !options.Peek {
		return result, err
	}
	return result, r.describe(result.Messages...)
}

// fetchOwn is fetch for an agent that takes its own mail, which then counts as handed over.
func (r *Request) fetchOwn(ctx context.Context, box mail.Box, options FetchOptions, began time.Time) (FetchResult, error) {
	r.awaitProofOrLoss(ctx, r.Agent.Key())
	var result FetchResult
	_, err := r.Update(r.Agent.Key(), func(tx store.Q, a *team.Agent) error {
		if err := r.within(tx, a).requeueForFetch(); err != nil {
			return err
		}
		queued, err := r.queuedMail(tx, box)
		if err != nil {
			return err
		}
		if options.Wait > 0 && len(queued) > 0 && r.isOutputUnwatched(a, began) {
			return waitEnded("you have mail, which comes next")
		}
		if result, err = r.take(tx, box, queued, options); err != nil || len(result.Messages) == 0 {
			return err
		}
		noteGiven(a, result.Messages)
		a.Ring.Misses, a.Ring.Unheard, a.Ring.Answered = 0, 0, r.Now()
		return nil
	})
	return result, err
}

// queuedMail returns the box's queued mail, after it has given up the fetches that were never confirmed.
func (r *Request) queuedMail(tx store.Q, box mail.Box) ([]*mail.Message, error) {
	now := r.Now()
	expired := func(m *mail.Message) bool { return isFetchExpired(m, now) }
	if err := moveSent(storedBox{tx, box}, mail.Queued, expired); err != nil {
		return nil, err
	}
	return box.In(tx, mail.Queued, -1)
}

// take selects mail and, unless it only peeks, claims it. Mail that an earlier run of the request has claimed comes alone.
func (r *Request) take(tx store.Q, box mail.Box, queued []*mail.Message, options FetchOptions) (FetchResult, error) {
	claimed, err := sentWhere(storedBox{tx, box}, r.hasClaimed)
	if err != nil {
		return FetchResult{}, err
	}
	candidates, behind := queued, 0
	if len(claimed) > 0 {
		candidates, behind = claimed, len(queued)
	}
	result, err := r.selectMail(tx, candidates, options)
	if err != nil {
		return FetchResult{}, err
	}
	result.More += behind
	if options.Peek || len(result.Messages) == 0 {
		return result, nil
	}
	result.Receipt, err = r.claim(tx, box, result.Messages)
	return result, err
}

// maxFetch bounds the bytes of one fetch, since a full box can hold gigabytes.
const maxFetch = 64 << 20

// selectMail returns as many of the messages as one fetch carries, with their bodies.
func (r *Request) selectMail(q store.Q, messages []*mail.Message, options FetchOptions) (FetchResult, error) {
	if options.Framed && !r.IsPerson() {
		batch, err := mail.Pack(q, messages, mail.MaxHandover)
		return FetchResult{Messages: batch.Messages, Text: batch.Text, More: len(messages) - len(batch.Messages)}, err
	}
	n := 0
	for size := 0; n < len(messages) && size < maxFetch; n++ {
		if err := mail.LoadBodies(q, messages[n]); err != nil {
			return FetchResult{}, err
		}
		size += len(messages[n].Body)
	}
	return FetchResult{Messages: messages[:n], More: len(messages) - n}, nil
}

// claim holds messages for a reader, who is shown them in the state that its receipt will give them.
func (r *Request) claim(tx store.Q, box mail.Box, messages []*mail.Message) (Receipt, error) {
	receipt := Receipt{Box: box, Mark: r.claimPrefix() + mail.NewID()}
	if at := slices.IndexFunc(messages, r.hasClaimed); at >= 0 {
		receipt.Mark = messages[at].Mark
	} else {
		for _, m := range messages {
			m.Mark, m.Told = receipt.Mark, ""
		}
		if err := mail.Move(tx, mail.Sent, messages...); err != nil {
			return Receipt{}, err
		}
	}
	for _, m := range messages {
		m.State = mail.Read
	}
	return receipt, nil
}

func (r *Request) claimPrefix() string { return fetchMark + r.RepeatKey + "/" }

// hasClaimed reports whether an earlier run of this request has claimed m. The reader may have that run's answer or not,
// so this one gives the same mail with the same receipt.
func (r *Request) hasClaimed(m *mail.Message) bool {
	return r.RepeatKey != "" && m.State == mail.Sent && strings.HasPrefix(m.Mark, r.claimPrefix())
}

// Confirm marks fetched mail as read, or queues it again if it could not be printed.
func (r *Request) Confirm(_ context.Context, receipt Receipt) (struct{}, error) {
	if !strings.HasPrefix(receipt.Mark, fetchMark) {
		return struct{}{}, nil
	}
	state := mail.Queued
	if receipt.Printed {
		state = mail.Read
	}
	return struct{}{}, r.DB.Write(func(tx store.Q) error {
		return moveSent(storedBox{tx, receipt.Box}, state, hasMark(receipt.Mark))
	})
}
