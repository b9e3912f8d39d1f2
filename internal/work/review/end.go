package review

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"handoff/internal/client/skills"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// nextRound numbers a hand-back, or ends the loop if it is getting nowhere. A person's word lets the same tree through again,
// and so does a gate that had not passed and now ends otherwise.
func nextRound(d *delivery.Request, f *facts, gate gateState, report string, limit int) (*round, error) {
	r := &round{scope: d.Scope, author: d.Name(), number: 1, dir: f.dir, head: f.head, tree: f.tree}
	last, err := latest(d.DB, "scope = ? AND author = ?", r.scope, r.author)
	if last == nil || err != nil {
		return r, err
	}
	if last.verdict != Approve && last.ended == 0 {
		r.number = last.number + 1
	}
	lastGate, err := gateOf(d.DB, last)
	if err != nil {
		return nil, err
	}
	gateMoved := lastGate != gateClear && gate != lastGate
	scope, err := team.GetScope(d.DB, d.Scope)
	overruled := d.IsPerson() || last.ended > horizon() || last.ended != 0 && scope.Progress.UnixMilli() > last.ended
	var why string
	switch {
	case err != nil || overruled:
		return r, err
	case last.tree == r.tree && !gateMoved:
		why = fmt.Sprintf("it has stalled: %s handed back the same tree (%s) as last time%s", r.author, short(r.tree),
			map[string]string{Approve: ", which is approved", Changes: ", although changes were asked for", "": ", which has no verdict yet"}[last.verdict])
	case limit > 0 && r.number > limit:
		why = tooManyRounds(r.author, limit)
	default:
		return r, nil
	}
	err = d.DB.Write(func(tx store.Q) error {
		return cmp.Or(end(tx, last, why, "Its report, which was not sent", report), noteRefused(tx, d.Scope, r.author))
	})
	return nil, cmp.Or[error](err, fault.Refuse("nothing was sent, and the loop has ended: %s", why).WithHint("the user has been told; end your turn, and wait for them"))
}

func tooManyRounds(author string, limit int) string {
	return fmt.Sprintf("%s's step is not approved after %d rounds (the setting review.max_rounds)", author, limit)
}

// end ends the loop at a round, and tells the user why, once.
func end(tx store.Q, r *round, why, heading, text string) error {
	_, err := tx.Exec("UPDATE rounds SET ended = ? WHERE n = ?", time.Now().UnixMilli(), r.n)
	if err = cmp.Or(err, excuse(tx, r.scope, r.author, team.User, skills.Auditor)); err != nil || r.ended != 0 {
		return err
	}
	notice := fmt.Sprintf("The review loop has ended: %s. The last hand-back is %s. To go on, prompt %s or %s.", why, r.message, r.author, skills.Auditor)
	if text = strings.TrimSpace(text); text != "" {
		notice += "\n\n" + heading + ":\n" + strings.ToValidUTF8(text[:min(len(text), mail.MaxBody/2)], "")
	}
	return delivery.QueueNotice(tx, mail.Box{Scope: r.scope, Name: team.User}, nil, notice)
}

// excuse keeps one stop of the loop from being reported again for each of these senders' requests that it leaves open.
func excuse(tx store.Q, scope, author string, senders ...string) error {
	return cmp.Or(delivery.SuppressNotice(tx, mail.Box{Scope: scope, Name: author}, senders...),
		delivery.SuppressNotice(tx, mail.Box{Scope: scope, Name: skills.Auditor}, senders...))
}
