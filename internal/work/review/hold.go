package review

import (
	"cmp"
	"context"
	"fmt"
	"strconv"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/skills"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/work/fileinbox"
)

// maxHolds is how often an agent is kept from stopping before the others are told instead.
const maxHolds = 2

// gitTime bounds what a hook spends on git.
const gitTime = 3 * time.Second

// Hold is the rider that keeps the loop from stopping unnoticed. On any error it holds nobody.
// Its words have no <, > or &, which Codex would escape.
func Hold(ctx context.Context, o *delivery.Service, a *team.Agent, e client.Event, _ int) (string, error) {
	implementer := team.Same(a.Name, skills.Implementer)
	switch {
	case implementer && (e.Kind == client.Started || e.Kind == client.Prompted): // a session that claims the name has started before
		return "", noteStart(ctx, o.DB, a)
	case implementer && e.Kind == client.ToolsDone:
		return "", noteCalls(o, a, e)
	case e.Kind != client.Stopping || o.Home.Halted(a.Scope) != "":
	case implementer:
		return holdImplementer(ctx, o, a, e)
	case team.Same(a.Name, skills.Auditor):
		return holdAuditor(o, a)
	}
	return "", nil
}

func holdImplementer(ctx context.Context, o *delivery.Service, a *team.Agent, e client.Event) (string, error) {
	w, err := watched(o.DB, a.Scope)
	if err != nil {
		return "", err
	}
	since := w.since(a)
	if w.held < since {
		w.holds = 0
	}
	ctx, cancel := context.WithTimeout(ctx, gitTime)
	defer cancel()
	lapse, err := lapseOf(ctx, o, a, e, w, since)
	if err != nil {
		return "", err
	}
	if lapse == "" {
		// Mail may keep this turn going, and what was sent so far must not excuse what comes then.
		if count, err := delivery.Box(a).Count(o.DB); err != nil || count.Queued == 0 {
			return "", err
		}
		return "", stamp(o.DB, a.Scope, "settled")
	}
	if w.holds >= maxHolds {
		return "", o.DB.Write(func(tx store.Q) error {
			return cmp.Or(stamp(tx, a.Scope, "settled"), giveUp(tx, a, a.Name, lapse+", but handed nothing back", team.User, skills.Auditor))
		})
	}
	text := "handoff: you " + lapse + ", but audit has been sent nothing, and cannot see your chat. Run now: handoff handback 'REPORT'. " +
		"If there is nothing to review, tell it so: handoff send audit 'TEXT'."
	return text, o.DB.Write(func(tx store.Q) error {
		return cmp.Or(stamp(tx, a.Scope, "held"), note(tx, a.Scope, "holds", w.holds+1), logHold(tx, a, lapse))
	})
}

// lapseOf says what the implementer did since a time that calls for a hand-back which it has not sent, or is "".
func lapseOf(ctx context.Context, o *delivery.Service, a *team.Agent, e client.Event, w watch, since int64) (string, error) {
	says, reports, ran := saysHandedBack(e.LastText), isReport(e.LastText), max(w.ran, w.merging, w.pulled) >= since
	if !says && !reports && !ran || w.tried >= since {
		return "", nil
	}
	if auditor, err := team.Get(o.DB, a.Scope, skills.Auditor); auditor == nil {
		return "", err
	}
	if sent, err := sentSince(o, a, skills.Auditor, since, true); sent || err != nil {
		return "", err
	}
	if runs, _ := lane.GateIn(o.Home, delivery.LaneDir(a)); runs {
		return "", nil // Its hand-back goes on in the background.
	}
	if ran {
		if merged, err := mergedSince(ctx, o, a, w, since); merged || err != nil && !says && !reports {
			return "merged to the integration branch", err
		}
	}
	if !says && !reports {
		return "", nil
	}
	last, err := latest(o.DB, "scope = ? AND author = ?", a.Scope, a.Name)
	// It is true of a hand-back that still awaits its verdict, and a person may ask to hear a report again.
	if err != nil || last != nil && (last.verdict == "" || !says && a.Cause == "") && !edited(ctx, o.Home, last) {
		return "", err
	}
	if says {
		return "said " + strconv.Quote(marker), nil
	}
	return "wrote a report in chat", nil
}

// edited reports whether the files are known to differ from a round's tree.
func edited(ctx context.Context, h home.Home, r *round) bool {
	now := treeAt(ctx, h, r.dir)
	return now != "" && now != r.tree
}

// sentSince reports whether an agent has sent the other mail, or anyone if that will do, or the other's inbox file was written.
func sentSince(o *delivery.Service, a *team.Agent, other string, since int64, toAnyone bool) (bool, error) {
	// Text goes from the file to the store, so in this order none is missed on its way.
	if fileinbox.HasPendingText(o.Home, team.Key{Scope: a.Scope, Name: other}, time.UnixMilli(since)) {
		return true, nil
	}
	return store.First(o.DB, store.Column[bool], `SELECT 1 FROM (SELECT * FROM messages WHERE scope = ? ORDER BY n DESC LIMIT 1000)
		WHERE created BETWEEN ?2 AND ?7 AND (sender = ?3 AND ?4 OR sender IN (?3, ?5) AND recipient = ?6)`, a.Scope, since, a.Name, toAnyone, team.File, other, horizon())
}

func holdAuditor(o *delivery.Service, a *team.Agent) (string, error) {
	if a.Cause == "" { // a person prompted this turn
		return "", nil
	}
	r, err := latest(o.DB, `holds <= ?1 AND n = (SELECT max(n) FROM rounds AS r WHERE scope = ?2 AND author = rounds.author)
		AND message IN (SELECT id FROM messages WHERE scope = ?2 AND recipient = ?3 AND owed = 1 AND state NOT IN ('queued', 'dead'))`, maxHolds, a.Scope, a.Name)
	if r == nil || err != nil {
		return "", err
	}
	request, err := mail.Get(o.DB, r.message)
	if err != nil {
		return "", err
	}
	since := max(a.Turn.Began.UnixMilli(), request.Created.UnixMilli())
	if sent, err := sentSince(o, a, r.author, since, false); sent || err != nil {
		return "", err
	}
	lapse, text := "stopped with no verdict on the hand-back "+r.message, ""
	if r.holds < maxHolds {
		text = fmt.Sprintf("handoff: %s is waiting for your verdict on the hand-back %s, and cannot see your chat. "+
			"Run now: handoff verdict changes 'FINDINGS', or: handoff verdict approve", r.author, r.message)
	}
	return text, o.DB.Write(func(tx store.Q) error {
		_, err := tx.Exec("UPDATE rounds SET holds = holds + 1 WHERE n = ?", r.n)
		if text != "" {
			return cmp.Or(err, logHold(tx, a, lapse))
		}
		return cmp.Or(err, giveUp(tx, a, r.author, lapse, team.User)) // the author is told as of any request that is left open
	})
}

func logHold(tx store.Q, a *team.Agent, reason string) error {
	return fileinbox.Log(tx, a.Scope, fmt.Sprintf("[enforce-handback] BLOCKED scope=%s session=%.8s reason=%s %s", a.Scope, a.Session.ID, a.Name, reason))
}

// giveUp tells others that holding has not helped.
func giveUp(tx store.Q, a *team.Agent, author, lapse string, others ...string) error {
	err := excuse(tx, a.Scope, author, others...)
	text := fmt.Sprintf("The review loop is waiting: %s %s, and was reminded %d times in vain.", a.Name, lapse, maxHolds)
	for _, name := range others {
		err = cmp.Or(err, delivery.QueueNotice(tx, mail.Box{Scope: a.Scope, Name: name}, nil, text))
	}
	return err
}
