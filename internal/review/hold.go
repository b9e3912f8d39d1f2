package review

import (
	"cmp"
	"context"
	"database/sql"
	"fmt"
	"strconv"
	"strings"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/delivery"
	"handoff/internal/drop"
	"handoff/internal/git"
	"handoff/internal/mail"
	"handoff/internal/skills"
	"handoff/internal/store"
	"handoff/internal/team"
)

// maxHolds is how often an agent is kept from stopping before the others are told instead.
const maxHolds = 2

// gitTime bounds what a hook spends on git.
const gitTime = 3 * time.Second

// Hold is the rider that keeps the loop from stopping unnoticed. On any error it holds nobody.
// Its words have no <, > or &, which Codex would escape.
func Hold(ctx context.Context, o *delivery.Office, a *team.Agent, e client.Event, _ int) (string, error) {
	implementer := team.Same(a.Name, skills.Implementer)
	switch {
	case implementer && (e.Kind == client.Started || e.Kind == client.Prompted): // a session that claims the name has started before
		return "", noteStart(ctx, o.DB, a)
	case implementer && e.Kind == client.ToolsDone:
		return "", noteMerges(o, a, e)
	case e.Kind != client.Stopping || o.Home.Halted(a.Scope) != "":
	case implementer:
		return holdImplementer(ctx, o, a, e)
	case team.Same(a.Name, skills.Auditor):
		return holdAuditor(o, a)
	}
	return "", nil
}

// watch is a row of the table implementers. Its times are in Unix milliseconds.
type watch struct {
	base                                  string
	settled, tried, merging, pulled, held int64
	holds                                 int
}

func watched(q store.Q, scope string) (watch, error) {
	return store.First(q, func(rows *sql.Rows) (w watch, err error) {
		err = rows.Scan(&w.base, &w.settled, &w.tried, &w.merging, &w.pulled, &w.held, &w.holds)
		return w, err
	}, "SELECT base, settled, tried, merging, pulled, held, holds FROM implementers WHERE scope = ?", scope)
}

func note(q store.Q, scope, column string, value any) error {
	_, err := q.Exec("INSERT INTO implementers (scope, "+column+") VALUES (?1, ?2) ON CONFLICT DO UPDATE SET "+column+" = ?2", scope, value)
	return err
}

func stamp(q store.Q, scope, column string) error {
	return note(q, scope, column, time.Now().UnixMilli())
}

// noteRefused lets an implementer stop whose hand-back has ended the loop.
func noteRefused(q store.Q, scope, author string) error {
	if !team.Same(author, skills.Implementer) {
		return nil
	}
	return stamp(q, scope, "tried")
}

// noteStart records the commit at which the implementer first began, from which its first hand-back counts.
func noteStart(ctx context.Context, q store.Q, a *team.Agent) error {
	w, err := watched(q, a.Scope)
	worktree, inGit := git.Find(a.Session.Dir)
	if err != nil || w.base != "" || !inGit {
		return err
	}
	ctx, cancel := context.WithTimeout(ctx, gitTime)
	defer cancel()
	if head, _ := worktree.Repo().Resolve(ctx, "HEAD"); head != "" {
		return note(q, a.Scope, "base", head)
	}
	return nil
}

// noteMerges records the implementer's own merges, so that nobody else's count against it.
func noteMerges(o *delivery.Office, a *team.Agent, e client.Event) (err error) {
	for _, call := range client.CallsOf(clients.Named(a.Client), e) {
		local, remote := merges(call.Command)
		if local {
			err = cmp.Or(err, stamp(o.DB, a.Scope, "merging"))
		}
		if remote && !call.Failed {
			err = cmp.Or(err, stamp(o.DB, a.Scope, "pulled"))
		}
	}
	return err
}

func holdImplementer(ctx context.Context, o *delivery.Office, a *team.Agent, e client.Event) (string, error) {
	w, err := watched(o.DB, a.Scope)
	if err != nil {
		return "", err
	}
	since := max(a.Turn.Began.UnixMilli(), w.settled)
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
			return cmp.Or(stamp(tx, a.Scope, "settled"), giveUp(tx, a, lapse+", but handed nothing back", team.User, skills.Auditor))
		})
	}
	text := "handoff: you " + lapse + ", but audit has been sent nothing, and cannot see your chat. Run now: handoff handback 'REPORT'. " +
		"If there is nothing to review, tell it so: handoff send audit 'TEXT'."
	return text, o.DB.Write(func(tx store.Q) error {
		return cmp.Or(stamp(tx, a.Scope, "held"), note(tx, a.Scope, "holds", w.holds+1), logHold(tx, a, lapse))
	})
}

// lapseOf says what the implementer did since a time that calls for a hand-back which it has not sent, or is "".
func lapseOf(ctx context.Context, o *delivery.Office, a *team.Agent, e client.Event, w watch, since int64) (string, error) {
	says, reports, merging := saysHandedBack(e.LastText), isReport(e.LastText), max(w.merging, w.pulled) >= since
	if !says && !reports && !merging || w.tried >= since {
		return "", nil
	}
	if auditor, err := team.Get(o.DB, a.Scope, skills.Auditor); auditor == nil {
		return "", err
	}
	if sent, err := sentSince(o, a, skills.Auditor, since, true); sent || err != nil {
		return "", err
	}
	if merging {
		if merged, err := mergedSince(ctx, o, a, w, since); merged || err != nil {
			return "merged to the integration branch", err
		}
	}
	if !says && !reports {
		return "", nil
	}
	last, err := latest(o.DB, "scope = ? AND author = ?", a.Scope, a.Name)
	// It is true of a hand-back that still awaits its verdict, and a person may ask to hear a report again.
	if err != nil || last != nil && (last.verdict == "" || !says && a.Cause == "") && !edited(ctx, last) {
		return "", err
	}
	if says {
		return "said " + strconv.Quote(marker), nil
	}
	return "wrote a report in chat", nil
}

// edited reports whether the files are known to differ from a round's tree.
func edited(ctx context.Context, r *round) bool {
	now := treeAt(ctx, r.dir)
	return now != "" && now != r.tree
}

// sentSince reports whether an agent has sent the other mail, or anyone if that will do, or the other's inbox file was written.
func sentSince(o *delivery.Office, a *team.Agent, other string, since int64, toAnyone bool) (bool, error) {
	if written, err := drop.Written(o.DB, o.Home, team.Key{Scope: a.Scope, Name: other}, time.UnixMilli(since)); written || err != nil {
		return written, err
	}
	return store.First(o.DB, store.Column[bool], `SELECT 1 FROM (SELECT * FROM messages WHERE scope = ? ORDER BY n DESC LIMIT 1000)
		WHERE sender = ? AND created >= ? AND (? OR recipient = ?)`, a.Scope, a.Name, since, toAnyone, other)
}

// mergedSince reports whether the implementer's merge has brought the integration branch work that is not approved.
func mergedSince(ctx context.Context, o *delivery.Office, a *team.Agent, w watch, since int64) (bool, error) {
	repo := git.Repo{Dir: delivery.LaneDir(a)}
	if last, err := latest(o.DB, "scope = ? AND author = ?", a.Scope, a.Name); err != nil || last != nil && last.verdict == Approve && !edited(ctx, last) {
		return false, err
	}
	if w.pulled >= since {
		return true, nil
	}
	branch, err := repo.Integration(ctx, o.Settings(a.Scope).IntegrationBranch)
	if branch == "" || err != nil {
		return false, err
	}
	if branch, err = repo.Run(ctx, "rev-parse", "--abbrev-ref", branch); err != nil {
		return false, err
	}
	moves, err := repo.Run(ctx, "log", "--walk-reflogs", "-20", "--no-show-signature", "--date=unix", "--format=%gd %gs", "refs/heads/"+strings.TrimPrefix(branch, "origin/"), "--")
	for move := range strings.Lines(moves) {
		name, how, _ := strings.Cut(move, "} ")
		at, _ := strconv.ParseInt(name[strings.LastIndexByte(name, '{')+1:], 10, 64)
		if at >= since/1000 && !strings.HasPrefix(how, "pull") && !strings.HasPrefix(how, "merge origin/") {
			return true, nil
		}
	}
	return false, err
}

func holdAuditor(o *delivery.Office, a *team.Agent) (string, error) {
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
		return cmp.Or(err, giveUp(tx, a, lapse, team.User)) // the author is told as of any request that is left open
	})
}

func logHold(tx store.Q, a *team.Agent, reason string) error {
	return drop.Log(tx, a.Scope, fmt.Sprintf("[enforce-handback] BLOCKED scope=%s session=%.8s reason=%s %s", a.Scope, a.Session.ID, a.Name, reason))
}

// giveUp tells others that holding has not helped.
func giveUp(tx store.Q, a *team.Agent, lapse string, others ...string) (err error) {
	text := fmt.Sprintf("The review loop is waiting: %s %s, and was reminded %d times in vain.", a.Name, lapse, maxHolds)
	for _, name := range others {
		err = cmp.Or(err, delivery.Tell(tx, mail.Box{Scope: a.Scope, Name: name}, nil, text))
	}
	return err
}
