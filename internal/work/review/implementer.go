package review

import (
	"context"
	"database/sql"
	"fmt"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/client/skills"
	"handoff/internal/core/team"
	"handoff/internal/platform/git"
	"handoff/internal/storage/store"
)

// implementerLog is what the hooks have recorded of a scope's implementer. Its times are in Unix milliseconds.
type implementerLog struct {
	base    string // Its first session began at this commit.
	settled int64  // All that it did before this is accounted for.
	tried   int64  // A hand-back of its ended the loop.
	ran     int64  // It first called a tool in its latest turn.
	merging int64  // It last ran a command that merges in the repository.
	pulled  int64  // It last merged a pull request.
	held    int64  // It was last kept from stopping.
	holds   int
}

// column names a field of the log in the table implementers.
type column string

const (
	columnBase    column = "base"
	columnSettled column = "settled"
	columnTried   column = "tried"
	columnRan     column = "ran"
	columnMerging column = "merging"
	columnPulled  column = "pulled"
	columnHeld    column = "held"
	columnHolds   column = "holds"
)

func readImplementerLog(q store.Q, scope string, now time.Time) (implementerLog, error) {
	scan := func(rows *sql.Rows) (implementerLog, error) {
		var l implementerLog
		err := rows.Scan(&l.base, &l.settled, &l.tried, &l.ran, &l.merging, &l.pulled, &l.held, &l.holds)
		return l, err
	}
	log, err := store.First(q, scan, "SELECT base, settled, tried, ran, merging, pulled, held, holds FROM implementers WHERE scope = ?", scope)
	if err != nil {
		return log, fmt.Errorf("read what the implementer has done: %w", err)
	}
	return log.withoutFutureTimes(now), nil
}

// withoutFutureTimes drops the times that were recorded before the clock was set back.
func (l implementerLog) withoutFutureTimes(now time.Time) implementerLog {
	for _, at := range []*int64{&l.settled, &l.tried, &l.ran, &l.merging, &l.pulled, &l.held} {
		if *at > latestCredible(now).UnixMilli() {
			*at = 0
		}
	}
	return l
}

// unsettledSince is the time from which the implementer's actions are still to be accounted for.
func (l implementerLog) unsettledSince(a *team.Agent) int64 {
	return max(a.Turn.Began.UnixMilli(), l.settled)
}

// holdsSince counts how often the implementer has been kept from stopping since a time.
func (l implementerLog) holdsSince(since int64) int {
	if l.held < since {
		return 0
	}
	return l.holds
}

func setColumn(q store.Q, scope string, c column, value any) error {
	statement := fmt.Sprintf("INSERT INTO implementers (scope, %s) VALUES (?1, ?2) ON CONFLICT DO UPDATE SET %[1]s = ?2", c)
	if _, err := q.Exec(statement, scope, value); err != nil {
		return fmt.Errorf("record what the implementer has done: %w", err)
	}
	return nil
}

func setTime(q store.Q, scope string, c column, now time.Time) error {
	return setColumn(q, scope, c, now.UnixMilli())
}

// recordRefusal lets the implementer stop after its hand-back has ended the loop.
func recordRefusal(q store.Q, scope, author string, now time.Time) error {
	if !team.Same(author, skills.Implementer) {
		return nil
	}
	return setTime(q, scope, columnTried, now)
}

// recordBase records the commit at which the implementer first began, from which its first hand-back counts.
func recordBase(ctx context.Context, q store.Q, a *team.Agent, now time.Time) error {
	log, err := readImplementerLog(q, a.Scope, now)
	if err != nil || log.base != "" {
		return err
	}
	worktree, inGit := git.Find(a.Session.Dir)
	if !inGit {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, gitTimeout)
	defer cancel()
	head, _ := worktree.Repo().Resolve(ctx, "HEAD") // The next prompt tries again.
	if head == "" {
		return nil
	}
	return setColumn(q, a.Scope, columnBase, head)
}

// recordToolCalls records that the implementer has called a tool, and its own merges, so that nobody else's count against it.
func recordToolCalls(q store.Q, a *team.Agent, e client.Event, now time.Time) error {
	log, err := readImplementerLog(q, a.Scope, now)
	if err != nil {
		return err
	}
	var columns []column
	if log.ran < log.unsettledSince(a) {
		columns = append(columns, columnRan)
	}
	for _, call := range client.CallsOf(clients.Named(a.Client), e) {
		local, remote := merges(call.Command)
		if local {
			columns = append(columns, columnMerging)
		}
		if remote && !call.Failed {
			columns = append(columns, columnPulled)
		}
	}
	for _, c := range columns {
		if err := setTime(q, a.Scope, c, now); err != nil {
			return err
		}
	}
	return nil
}
