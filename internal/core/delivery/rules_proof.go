package delivery

import (
	"strings"
	"time"
	"unicode"

	"handoff/internal/client"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
)

// These rules say what a transcript proves, and when mail without a proof is given up.

// needsTranscript reports whether new records could change anything: mail awaits them, or a turn or a usage limit may end.
func needsTranscript(a *team.Agent, count mail.Count) bool {
	return count.InFlight() > 0 || a.Turn.Running || !a.Limit.At.IsZero()
}

// recordEffect is what one record of a transcript does to the mailbox, in the order of the fields.
type recordEffect struct {
	proved    string     // the mark of the hand-over whose mail is now delivered, or ""
	delivered mail.State // the state to which all delivered mail moves, or ""
}

// applyRecord moves the agent on by one record of its transcript.
func applyRecord(a *team.Agent, r client.Record, now time.Time) recordEffect {
	var effect recordEffect
	if followHandover(&a.Handover, r) {
		effect.proved = a.Handover.Mark
		a.Handover = team.Handover{}
	}
	if !r.Resets.IsZero() {
		a.Limit.Resets = r.Resets
	}
	// Only the running turn's own end counts, since that of the one before can reach the disk late.
	ofRunningTurn := r.Turn != "" && r.Turn == a.Turn.ID && a.Turn.Running
	switch {
	case r.Mark == client.Replied:
		a.Ring.Misses, a.Limit.Count = 0, 0
		effect.delivered = mail.Read
	case r.Mark == client.Forgotten:
		effect.delivered = mail.Queued
	case ofRunningTurn && r.Mark == client.Errored:
		failTurn(a, r.Limited, now)
	case ofRunningTurn && r.Mark == client.TurnEnded:
		endTurn(a, now)
	case ofRunningTurn && r.Mark == client.Aborted:
		interruptTurn(a, now)
	}
	return effect
}

// followHandover reports whether a record proves the hand-over. A record that holds its whole text does, unless the person
// can still take that back with Esc. Then the records that descend from it are followed, until one is the model's answer.
func followHandover(h *team.Handover, r client.Record) (proved bool) {
	descends := h.Tip != "" && r.Parent == h.Tip
	holdsText := r.Mark == client.Given && h.Mark != "" && recordHolds(r.Text, h.Text)
	if holdsText && !h.Revocable {
		return true
	}
	if holdsText || descends {
		h.Tip = r.ID
	}
	answered := r.Mark == client.Replied || r.Mark == client.Errored
	return descends && answered
}

// recordHolds reports whether a record has the whole text of a hand-over. Line ends and control characters
// are left out of the comparison, since a client may rewrite them: Codex stores a carriage return as a line feed.
func recordHolds(record, handover string) bool {
	return strings.Contains(record, handover) || strings.Contains(withoutControls(record), withoutControls(handover))
}

func withoutControls(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp) {
			return -1
		}
		return r
	}, text)
}

// isHandoverLost reports whether the record of the hand-over can no longer come. A record may reach the disk after
// the next hooks have run, so only an agent that has rested for a while tells.
func isHandoverLost(a *team.Agent, now time.Time) bool {
	return a.Handover.Mark != "" && isResting(a) && isSettled(a, now) && elapsed(a.Handover.At, now) >= settleTime
}

// applyLoss returns the next state of a message whose hand-over was lost. The loss counts as a failure only if the model
// went on without the message, and a message that has failed too often is dead.
func applyLoss(m *mail.Message, modelRan bool) mail.State {
	if modelRan {
		m.Failures++
	}
	if m.Failures >= mail.MaxFailures {
		return mail.Dead
	}
	return mail.Queued
}

// fetchMark begins the mark of mail that a command has taken, as opposed to a hook.
const fetchMark = "fetch "

// isFetchExpired reports whether a message in the state Sent was taken by a reader that never confirmed it.
func isFetchExpired(m *mail.Message, now time.Time) bool {
	return strings.HasPrefix(m.Mark, fetchMark) && elapsed(m.Updated, now) >= fetchLease
}

// isStranded reports whether a message in the state Sent belongs to a hand-over of which the agent has no record,
// as after a repair of the store. Such a message would hold up all that follows it.
func isStranded(a *team.Agent, m *mail.Message) bool {
	inHandover := a.Handover.Mark != "" && m.Mark == a.Handover.Mark
	return !inHandover && !strings.HasPrefix(m.Mark, fetchMark)
}
