package delivery

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// A fetch holds its mail as sent until the reader confirms that it has printed it. One that never does gives it back.
const (
	fetchMark  = "fetch "
	fetchLease = time.Minute
)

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
func (d *Request) Inbox(ctx context.Context, f FetchOptions) (got FetchResult, err error) {
	box := splitAddress(cmp.Or(f.Name, d.Name()), d.Scope)
	if f.Name == "" && d.Agent != nil {
		box = Box(d.Agent)
	}
	if err := d.mayFetch(box, f); err != nil {
		return got, err
	}
	began := time.Now()
	look := func() (bool, error) {
		if got, err = d.fetch(ctx, box, f, began); err != nil || len(got.Messages) > 0 {
			return true, err
		}
		if stopped := d.StopReason(box.Scope); stopped != "" && f.Wait > 0 && box.Name != team.User {
			return true, ended("the wait for mail ended: %s", stopped)
		}
		return f.Wait == 0, nil
	}
	if met, err := d.await(ctx, f.Wait, look); met || err != nil {
		return got, err
	}
	return got, ended("no mail came for %s within %s", box.Name, f.Wait).WithHint("wait again with `handoff inbox --wait`")
}

func (d *Request) mayFetch(box mail.Box, f FetchOptions) error {
	if host := mail.Host(box.Name); host != "" {
		return fault.Refuse("that inbox is on host %s", host).WithHint("see what was sent there with `handoff log`")
	}
	if box.Scope == "" {
		return d.RequireScope()
	}
	a, err := team.Get(d.DB, box.Scope, box.Name)
	if err != nil {
		return err
	}
	count, err := box.Count(d.DB)
	switch {
	case err != nil:
		return err
	case a == nil && count.Unread() == 0 && !team.Same(box.Name, team.User):
		return d.unknown(d.DB, box)
	case d.IsGuest() && (f.Name == "" || !f.Peek):
		return fault.Refuse("this session is not an agent of a team, so it takes no mail").
			WithHint("look with `handoff inbox NAME --peek`, or enrol it with `handoff claim NAME`")
	case d.IsPerson() || f.Peek && (!d.is(box) || a == nil || refusal(a) == ""):
		return nil
	case !d.is(box):
		return fault.Refuse("%s's mail is not yours to take", box.Name).WithHint("look with `handoff inbox %s --peek`", box.Name)
	}
	if barred := d.barred(a); barred != "" {
		return fault.Refuse("your mail is held: %s", barred).WithHint("that is for the user to change; the mail is kept")
	}
	return nil
}

func (d *Request) fetch(ctx context.Context, box mail.Box, f FetchOptions, began time.Time) (got FetchResult, err error) {
	own := d.Agent != nil && d.is(box) && !f.Peek
	if own {
		d.awaitProof(ctx, d.Agent.Key(), true)
	}
	take := func(tx store.Q, a *team.Agent) error {
		if own { // its model is running and has not got the unproved hand-over, so that failed
			a.Handover.Ran = false
			if err := cmp.Or(catchUp(tx, a), takeBack(tx, a)); err != nil {
				return err
			}
		}
		if err := expireFetches(tx, box); err != nil {
			return err
		}
		waiting, err := box.In(tx, mail.Queued, -1)
		if err != nil {
			return err
		}
		if own && f.Wait > 0 && len(waiting) > 0 && unwatched(a, began) {
			return ended("you have mail, which comes next")
		}
		taken, err := box.In(tx, mail.Sent, -1)
		if err != nil {
			return err
		}
		if taken = slices.DeleteFunc(taken, func(m *mail.Message) bool { return !d.took(m) }); len(taken) > 0 {
			got, err = d.pick(tx, taken, f)
			got.More += len(waiting)
		} else {
			got, err = d.pick(tx, waiting, f)
		}
		if err != nil || f.Peek || len(got.Messages) == 0 {
			return err
		}
		if own {
			given(a, got.Messages)
			a.Ring.Misses, a.Ring.Unheard, a.Ring.Answered = 0, 0, time.Now()
		}
		got.Receipt, err = d.claim(tx, box, got.Messages)
		return err
	}
	if own {
		_, err = d.Update(d.Agent.Key(), take)
	} else {
		err = d.DB.Write(func(tx store.Q) error { return take(tx, nil) })
	}
	if err == nil && f.Peek {
		err = d.describe(got.Messages...)
	}
	return got, err
}

// maxFetch bounds the bytes of one fetch, since a full box can hold gigabytes.
const maxFetch = 64 << 20

func (d *Request) pick(q store.Q, waiting []*mail.Message, f FetchOptions) (FetchResult, error) {
	if f.Framed && !d.IsPerson() {
		parcel, err := mail.Pack(q, waiting, mail.MaxHandover)
		return FetchResult{Messages: parcel.Messages, Text: parcel.Text, More: len(waiting) - len(parcel.Messages)}, err
	}
	n := 0
	for size := 0; n < len(waiting) && size < maxFetch; n++ {
		if err := mail.LoadBodies(q, waiting[n]); err != nil {
			return FetchResult{}, err
		}
		size += len(waiting[n].Body)
	}
	return FetchResult{Messages: waiting[:n], More: len(waiting) - n}, nil
}

// claim holds messages for a reader, who is shown them in the state that its receipt will give them.
func (d *Request) claim(tx store.Q, box mail.Box, messages []*mail.Message) (r Receipt, err error) {
	r = Receipt{Box: box, Mark: fetchMark + d.RepeatKey + "/" + mail.NewID()}
	if at := slices.IndexFunc(messages, d.took); at >= 0 {
		r.Mark = messages[at].Mark
	} else {
		for _, m := range messages {
			m.Mark, m.Told = r.Mark, ""
		}
		err = mail.Move(tx, mail.Sent, messages...)
	}
	for _, m := range messages {
		m.State = mail.Read
	}
	return r, err
}

// took reports whether an earlier run of this request has claimed m. The reader may have that run's answer or not,
// so this one gives the same mail with the same receipt.
func (d *Request) took(m *mail.Message) bool {
	return d.RepeatKey != "" && m.State == mail.Sent && strings.HasPrefix(m.Mark, fetchMark+d.RepeatKey+"/")
}

// Confirm marks fetched mail as read, or queues it again if it could not be printed.
func (d *Request) Confirm(_ context.Context, r Receipt) (struct{}, error) {
	if !strings.HasPrefix(r.Mark, fetchMark) {
		return struct{}{}, nil
	}
	state := mail.Queued
	if r.Printed {
		state = mail.Read
	}
	return struct{}{}, d.DB.Write(func(tx store.Q) error {
		held, err := marked(tx, r.Box, r.Mark)
		return cmp.Or(err, mail.Move(tx, state, held...))
	})
}

func marked(q store.Q, box mail.Box, mark string) ([]*mail.Message, error) {
	sent, err := box.In(q, mail.Sent, -1)
	return slices.DeleteFunc(sent, func(m *mail.Message) bool { return m.Mark != mark }), err
}

func expireFetches(tx store.Q, box mail.Box) error {
	sent, err := box.In(tx, mail.Sent, -1)
	expired := slices.DeleteFunc(sent, func(m *mail.Message) bool {
		return !strings.HasPrefix(m.Mark, fetchMark) || since(m.Updated) < fetchLease
	})
	return cmp.Or(err, mail.Move(tx, mail.Queued, expired...))
}
