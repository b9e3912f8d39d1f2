package review

import (
	"cmp"
	"context"
	"database/sql"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/client/skills"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/git"
	"handoff/internal/storage/store"
)

// watch is a row of the table implementers. Its times are in Unix milliseconds.
type watch struct {
	base                                       string
	settled, tried, ran, merging, pulled, held int64
	holds                                      int
}

// horizon is the latest stored time that is believed. One beyond it is from before the clock was set back, and so long past.
func horizon() int64 { return time.Now().Add(time.Second).UnixMilli() }

func watched(q store.Q, scope string) (watch, error) {
	return store.First(q, func(rows *sql.Rows) (w watch, err error) {
		err = rows.Scan(&w.base, &w.settled, &w.tried, &w.ran, &w.merging, &w.pulled, &w.held, &w.holds)
		for _, at := range []*int64{&w.settled, &w.tried, &w.ran, &w.merging, &w.pulled, &w.held} {
			if *at > horizon() {
				*at = 0
			}
		}
		return w, err
	}, "SELECT base, settled, tried, ran, merging, pulled, held, holds FROM implementers WHERE scope = ?", scope)
}

// since is the time from which the implementer's doings are still to be accounted for.
func (w watch) since(a *team.Agent) int64 { return max(a.Turn.Began.UnixMilli(), w.settled) }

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

// noteCalls records the implementer's own merges, so that nobody else's count against it, and that it has called a tool.
func noteCalls(o *delivery.Service, a *team.Agent, e client.Event) error {
	w, err := watched(o.DB, a.Scope)
	if err == nil && w.ran < w.since(a) {
		err = stamp(o.DB, a.Scope, "ran")
	}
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
