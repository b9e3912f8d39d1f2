package delivery

import (
	"bufio"
	"context"
	"fmt"
	"io"
	"log"
	"os"
	"time"

	"handoff/internal/client/clients"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
)

// Mail is queued again only after readTranscript has run in the same transaction. A record that had reached the disk
// and was not read would make its mail arrive twice.

// transcriptTail is how much of a transcript is read when only the end of a turn is sought.
const transcriptTail = 1 << 20

func transcriptSize(a *team.Agent) int64 {
	info, err := os.Stat(a.Session.Transcript)
	if err != nil || !info.Mode().IsRegular() {
		return 0
	}
	return info.Size()
}

// skipTranscript passes over all that is written so far.
func skipTranscript(a *team.Agent) { a.Cursor = transcriptSize(a) }

// readTranscript reads what the client has added to its transcript, and moves the mail and the turn on by it.
// While any mail is in flight it reads all of that, however much it is.
func (t agentTx) readTranscript() error {
	a := t.agent
	size := transcriptSize(a)
	if size == a.Cursor || size == 0 {
		return nil
	}
	count, err := t.box.CountUpToOne()
	if err != nil {
		return fmt.Errorf("count the mail of %s: %w", a.Name, err)
	}
	if !needsTranscript(a, count) {
		return nil
	}
	if size < a.Cursor {
		// The client has cut the transcript back, and with it the mail that had no reply yet.
		a.Cursor = 0
		if err := t.moveDelivered(mail.Queued); err != nil {
			return err
		}
	}
	if count.InFlight() == 0 {
		a.Cursor = max(a.Cursor, size-transcriptTail)
	}
	return t.readRecords(size)
}

// readRecords applies each whole line between the agent's cursor and the offset end.
func (t agentTx) readRecords(end int64) error {
	a := t.agent
	file, err := os.Open(a.Session.Transcript)
	if err != nil {
		return nil //nolint:nilerr // A missing transcript proves nothing, and the courier deals with mail that has no proof.
	}
	defer file.Close()
	c := clients.Named(a.Client)
	const largestBuffer = 64 << 10
	length := end - a.Cursor
	lines := bufio.NewReaderSize(io.NewSectionReader(file, a.Cursor, length), int(min(length, largestBuffer)))
	for {
		line, err := lines.ReadBytes('\n')
		if err != nil {
			return nil //nolint:nilerr // A line without its end is still being written.
		}
		a.Cursor += int64(len(line))
		effect := applyRecord(a, c.Record(line, a.Handover.Revocable), t.now())
		if err := t.writeEffect(effect); err != nil {
			return err
		}
	}
}

func (t agentTx) writeEffect(effect recordEffect) error {
	if effect.proved != "" {
		if err := moveSent(t.box, mail.Delivered, hasMark(effect.proved)); err != nil {
			return fmt.Errorf("prove hand-over %s: %w", effect.proved, err)
		}
	}
	if effect.delivered != "" {
		return t.moveDelivered(effect.delivered)
	}
	return nil
}

// requeueHandover gives up the unproved hand-over, if there is one. Its mail is queued again, or dies and its sender is told.
func (t agentTx) requeueHandover() error {
	handover := t.agent.Handover
	if handover.Mark == "" {
		return nil
	}
	lost, err := sentWhere(t.box, hasMark(handover.Mark))
	if err != nil {
		return err
	}
	t.agent.Handover = team.Handover{}
	for _, m := range lost {
		state := applyLoss(m, handover.Ran)
		if state == mail.Dead {
			text := fmt.Sprintf("Your %s %s was handed to %s %d times and never showed in its session. "+
				"It is kept: `handoff retry %s` tries again.", m.Type, m.ID, m.To, m.Failures, m.ID)
			if err := t.box.NotifySender(m, text); err != nil {
				return err
			}
		}
		if err := t.box.Move(state, m); err != nil {
			return err
		}
	}
	return nil
}

// requeueUnanswered queues again all mail to which the model has not replied, because its context no longer holds that.
func (t agentTx) requeueUnanswered() error {
	if err := t.moveDelivered(mail.Queued); err != nil {
		return err
	}
	return t.requeueHandover()
}

// requeueForFetch gives up the unproved hand-over of an agent whose model runs and asks for its mail.
// The fetch brings that mail, so the loss counts as no failure.
func (t agentTx) requeueForFetch() error {
	if err := t.readTranscript(); err != nil {
		return err
	}
	t.agent.Handover.Ran = false
	return t.requeueHandover()
}

// requeueOverdue queues again the mail whose proof or receipt can no longer come.
func (t agentTx) requeueOverdue() error {
	a, now := t.agent, t.now()
	overdue := func(m *mail.Message) bool { return isFetchExpired(m, now) || isStranded(a, m) }
	if err := moveSent(t.box, mail.Queued, overdue); err != nil {
		return err
	}
	if !isHandoverLost(a, now) {
		return nil
	}
	log.Printf("%s: hand-over %s is not in the transcript", a.Address(""), a.Handover.Mark)
	return t.requeueHandover()
}

// awaitProofIfMailWaits gives the record of a fresh hand-over a moment to reach the disk, if that holds up other mail.
func (s *Service) awaitProofIfMailWaits(ctx context.Context, key team.Key) {
	s.awaitProof(ctx, key, time.Second, func(count mail.Count) bool { return count.Queued > 0 })
}

// awaitProofOrLoss waits until the hand-over is proved, or is so old that a missing record means that it was lost.
func (s *Service) awaitProofOrLoss(ctx context.Context, key team.Key) {
	s.awaitProof(ctx, key, settleTime, func(mail.Count) bool { return true })
}

// awaitProof reads the transcript again and again, until the hand-over is proved or older than limit, or the wait is
// not worth it. An error only ends the wait: the caller's own transaction meets it next.
func (s *Service) awaitProof(ctx context.Context, key team.Key, limit time.Duration, worthIt func(mail.Count) bool) {
	for {
		var count mail.Count
		a, err := s.Update(key, func(tx store.Q, a *team.Agent) (err error) {
			if a.Handover.Mark == "" {
				return nil
			}
			if count, err = Box(a).CountUpToOne(tx); err != nil {
				return err
			}
			return s.within(tx, a).readTranscript()
		})
		if err != nil || a.Handover.Mark == "" {
			return
		}
		if !worthIt(count) || elapsed(a.Handover.At, s.Now()) > limit {
			return
		}
		if watch.Pause(ctx, 20*time.Millisecond) != nil {
			return
		}
	}
}
