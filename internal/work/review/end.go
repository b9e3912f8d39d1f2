package review

import (
	"fmt"
	"strings"
	"time"

	"handoff/internal/client/skills"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/rounds"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// nextRound returns the round that a hand-back starts. If the loop is getting nowhere, it ends the loop and refuses.
func nextRound(req *delivery.Request, f *facts, gate gateState, report string, maxRounds int) (*rounds.Round, error) {
	last, err := rounds.Last(req.DB, req.Scope, req.Name())
	if err != nil {
		return nil, err
	}
	r := &rounds.Round{Scope: req.Scope, Author: req.Name(), Number: roundNumber(last), Dir: f.dir, Head: f.head, Tree: f.tree}
	if last == nil {
		return r, nil
	}
	lastGate, err := rounds.GateOf(req.DB, last)
	if err != nil {
		return nil, err
	}
	scope, err := team.GetScope(req.DB, req.Scope)
	if err != nil {
		return nil, err
	}
	now := req.Now()
	next := attempt{
		last: last, lastGate: gateState(lastGate), gate: gate, tree: f.tree,
		byPerson: req.IsPerson(), progress: scope.Progress, maxRounds: maxRounds,
	}
	why := next.whyLoopEnds(now)
	if why == "" {
		return r, nil
	}
	err = req.DB.Write(func(tx store.Q) error {
		if err := endLoop(tx, last, ending{why: why, heading: "Its report, which was not sent", text: report}, now); err != nil {
			return err
		}
		return recordRefusal(tx, r.Scope, r.Author, now)
	})
	if err != nil {
		return nil, err
	}
	return nil, fault.Refuse("nothing was sent, and the loop has ended: %s", why).WithHint(waitForUser)
}

// waitForUser is the hint for an agent whose command has ended the loop.
const waitForUser = "the user has been told; end your turn, and wait for them"

// ending says why a loop ends. Its text, if any, is shown to the user under its heading.
type ending struct{ why, heading, text string }

// endLoop ends the loop at a round, and tells the user why unless it had ended there before.
func endLoop(tx store.Q, r *rounds.Round, e ending, now time.Time) error {
	if err := rounds.SaveEnded(tx, r, now); err != nil {
		return err
	}
	if err := suppressNotices(tx, r.Scope, r.Author, team.User, skills.Auditor); err != nil {
		return err
	}
	if r.Ended != 0 {
		return nil
	}
	return delivery.QueueNotice(tx, mail.Box{Scope: r.Scope, Name: team.User}, nil, e.notice(r))
}

func (e ending) notice(r *rounds.Round) string {
	notice := fmt.Sprintf("The review loop has ended: %s. The last hand-back is %s. To go on, prompt %s or %s.",
		e.why, r.Message, r.Author, skills.Auditor)
	text := strings.TrimSpace(e.text)
	if text == "" {
		return notice
	}
	return notice + "\n\n" + e.heading + ":\n" + strings.ToValidUTF8(text[:min(len(text), mail.MaxBody/2)], "")
}

// suppressNotices keeps these senders from hearing again, for each of their open requests, that the author or the auditor has stopped.
func suppressNotices(tx store.Q, scope, author string, senders ...string) error {
	if err := delivery.SuppressNotice(tx, mail.Box{Scope: scope, Name: author}, senders...); err != nil {
		return err
	}
	return delivery.SuppressNotice(tx, mail.Box{Scope: scope, Name: skills.Auditor}, senders...)
}
