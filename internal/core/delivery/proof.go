package delivery

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"time"
	"unicode"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
)

// tail is how much of a transcript matters when only the end of a turn is sought.
const tail = 1 << 20

func transcriptSize(a *team.Agent) int64 {
	info, err := os.Stat(a.Session.Transcript)
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	return info.Size()
}

// skipTranscript passes over all that is written so far.
func skipTranscript(a *team.Agent) { a.Cursor = transcriptSize(a) }

// catchUp reads what the client has added to its transcript, and moves mail and turn on by it.
func catchUp(tx store.Q, a *team.Agent) error {
	size := transcriptSize(a)
	if size == a.Cursor || size == 0 {
		return nil
	}
	count, err := Box(a).Count(tx)
	inFlight := count.Sent+count.Delivered > 0
	if err != nil || !inFlight && !a.Turn.Running && a.Limit.At.IsZero() {
		return err
	}
	if size < a.Cursor { // it was cut back, and with it what had no reply yet
		a.Cursor = 0
		if _, err := Box(a).MoveAll(tx, mail.Delivered, mail.Queued); err != nil {
			return err
		}
	}
	if !inFlight {
		a.Cursor = max(a.Cursor, size-tail)
	}
	f, err := os.Open(a.Session.Transcript)
	if err != nil {
		return nil //nolint:nilerr // no transcript is no proof, which the courier deals with
	}
	defer f.Close()
	c := clients.Named(a.Client)
	lines := bufio.NewReaderSize(io.NewSectionReader(f, a.Cursor, size-a.Cursor), 64<<10)
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return nil //nolint:nilerr // a line without its end is still being written
		}
		a.Cursor += int64(len(line))
		if err := apply(tx, a, c.Record(line, a.Handover.Revocable)); err != nil {
			return err
		}
	}
}

func apply(tx store.Q, a *team.Agent, r client.Record) error {
	h := &a.Handover
	descends := h.Tip != "" && r.Parent == h.Tip
	if descends {
		h.Tip = r.ID
	}
	if !r.Resets.IsZero() {
		a.Limit.Resets = r.Resets
	}
	var err error
	switch found := r.Mark == client.Given && h.Mark != "" && recordHolds(r.Text, h.Text); {
	case found && h.Revocable:
		h.Tip = r.ID
	case found, descends && (r.Mark == client.Replied || r.Mark == client.Errored):
		err = prove(tx, a)
	}
	if err != nil {
		return err
	}
	// Only the running turn's own end counts: that of the one before can reach the disk late.
	current := r.Turn != "" && r.Turn == a.Turn.ID && a.Turn.Running
	switch {
	case r.Mark == client.Replied:
		a.Ring.Misses, a.Limit.Count = 0, 0
		_, err = Box(a).MoveAll(tx, mail.Delivered, mail.Read)
	case r.Mark == client.Forgotten:
		_, err = Box(a).MoveAll(tx, mail.Delivered, mail.Queued)
	case current && r.Mark == client.Errored:
		fail(a, r.Limited)
	case current && (r.Mark == client.TurnEnded || r.Mark == client.Aborted):
		endTurn(a, r.Mark == client.Aborted)
	}
	return err
}

// recordHolds reports whether a transcript's record has the whole of a hand-over. Line ends and control characters
// are left out of the comparison, since a client may rewrite them: Codex stores a carriage return as a line feed.
func recordHolds(record, handover string) bool {
	return strings.Contains(record, handover) || strings.Contains(printedOnly(record), printedOnly(handover))
}

func printedOnly(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) {
			return -1
		}
		return r
	}, text)
}

func prove(tx store.Q, a *team.Agent) error {
	proved, err := marked(tx, Box(a), a.Handover.Mark)
	a.Handover = team.Handover{}
	return cmp.Or(err, mail.Move(tx, mail.Delivered, proved...))
}

// takeBack queues the unproved hand-over again. It counts as a failure only if the model went on without it.
func takeBack(tx store.Q, a *team.Agent) error {
	if a.Handover.Mark == "" {
		return nil
	}
	lost, err := marked(tx, Box(a), a.Handover.Mark)
	failed := a.Handover.Ran
	a.Handover = team.Handover{}
	for _, m := range lost {
		state := mail.Queued
		if failed {
			m.Failures++
		}
		if m.Failures >= mail.MaxFailures {
			state = mail.Dead
			err = cmp.Or(err, QueueNotice(tx, splitAddress(m.From, m.Scope), m, fmt.Sprintf(
				"Your %s %s was handed to %s %d times and never showed in its session. It is kept: `handoff retry %s` tries again.", m.Type, m.ID, m.To, m.Failures, m.ID)))
		}
		err = cmp.Or(err, mail.Move(tx, state, m))
	}
	return err
}

// freeStranded queues again mail whose hand-over the agent has no record of, as after a repair. It would hold up all that follows.
func freeStranded(tx store.Q, a *team.Agent) error {
	sent, err := Box(a).In(tx, mail.Sent, -1)
	stranded := slices.DeleteFunc(sent, func(m *mail.Message) bool {
		return a.Handover.Mark != "" && m.Mark == a.Handover.Mark || strings.HasPrefix(m.Mark, fetchMark)
	})
	return cmp.Or(err, mail.Move(tx, mail.Queued, stranded...))
}

// forget queues again all that a compaction took out of the context before the model had replied to it.
func forget(tx store.Q, a *team.Agent) error {
	a.Handover.Ran = false
	_, err := Box(a).MoveAll(tx, mail.Delivered, mail.Queued)
	return cmp.Or(err, takeBack(tx, a))
}

// awaitProof gives the record of a fresh hand-over a moment to reach the disk, if that holds up other mail.
// With final it waits until a missing record means that it failed.
func (o *Service) awaitProof(ctx context.Context, key team.Key, final bool) {
	patience := time.Second
	if final {
		patience = settleTime
	}
	for {
		var count mail.Count
		a, err := o.Update(key, func(tx store.Q, a *team.Agent) (err error) {
			if count, err = Box(a).Count(tx); err != nil || a.Handover.Mark == "" {
				return err
			}
			return catchUp(tx, a)
		})
		if err != nil || a.Handover.Mark == "" || count.Queued == 0 && !final || since(a.Handover.At) > patience || watch.Pause(ctx, 20*time.Millisecond) != nil {
			return
		}
	}
}
