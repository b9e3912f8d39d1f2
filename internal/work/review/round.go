// Package review is the loop in which one agent hands work back and another gives its verdict.
//
// Handback gathers the facts of a lane, runs the gate and starts a round. Verdict answers it. Hold is the hook handler
// that keeps either agent from stopping while the other waits for it. The decisions of all three are in rules.go.
// The package owns the tables rounds, round_requests and implementers.
package review

import (
	"database/sql"
	"fmt"
	"time"

	"handoff/internal/storage/store"
)

// The verdicts.
const (
	Approve = "approve"
	Changes = "changes"
)

// round is one hand-back and what became of it.
type round struct {
	n               int64 // This is the row's id.
	scope, author   string
	number          int // Rounds count from 1 within each step of the work.
	dir, head, tree string
	message         string // This is the id of the hand-back.
	verdict         string
	answer          string // This is the id of the message that gave the verdict.
	ended           int64  // The loop ended here without an approval, at this time in Unix milliseconds.
	holds           int    // The auditor has stopped this often without answering.
}

const selectRounds = "SELECT n, scope, author, number, dir, head, tree, message, verdict, answer, ended, holds FROM rounds "

func scanRound(rows *sql.Rows) (*round, error) {
	r := &round{}
	err := rows.Scan(&r.n, &r.scope, &r.author, &r.number, &r.dir, &r.head, &r.tree, &r.message, &r.verdict, &r.answer, &r.ended, &r.holds)
	return r, err
}

// newestRound returns the newest round that meets a condition, or nil.
func newestRound(q store.Q, where string, args ...any) (*round, error) {
	r, err := store.First(q, scanRound, selectRounds+"WHERE "+where+" ORDER BY n DESC LIMIT 1", args...)
	if err != nil {
		return nil, fmt.Errorf("read a review round: %w", err)
	}
	return r, nil
}

// lastRound returns an author's newest round, or nil.
func lastRound(q store.Q, scope, author string) (*round, error) {
	return newestRound(q, "scope = ? AND author = ?", scope, author)
}

// lastJudgedRound returns an author's newest round in dir that has a tree and a verdict, or nil.
func lastJudgedRound(q store.Q, scope, author, dir string) (*round, error) {
	return newestRound(q, "scope = ? AND author = ? AND dir = ? AND verdict != '' AND tree != ''", scope, author, dir)
}

// roundOfMessage returns the round whose hand-back or verdict has this id, or nil.
func roundOfMessage(q store.Q, scope, id string) (*round, error) {
	return newestRound(q, "scope = ? AND ? IN (message, answer)", scope, id)
}

// lastRoundOfEachAuthor lists them newest first.
func lastRoundOfEachAuthor(q store.Q, scope string) ([]*round, error) {
	return store.All(q, scanRound, selectRounds+"WHERE n IN (SELECT max(n) FROM rounds WHERE scope = ? GROUP BY author) ORDER BY n DESC", scope)
}

// unjudgedRounds lists the rounds since their author's last verdict, newest first. With no author, it lists those of all.
func unjudgedRounds(q store.Q, scope, author string) ([]*round, error) {
	return store.All(q, scanRound, selectRounds+`AS r WHERE scope = ?1 AND (?2 = '' OR author = ?2)
		AND n > (SELECT coalesce(max(n), 0) FROM rounds WHERE scope = ?1 AND author = r.author AND verdict != '')
		ORDER BY n DESC`, scope, author)
}

// handbacksUpTo returns the ids of a round's hand-back and of its author's earlier ones.
func handbacksUpTo(q store.Q, r *round) ([]string, error) {
	return store.All(q, store.Column[string], "SELECT message FROM rounds WHERE scope = ? AND author = ? AND n <= ?", r.scope, r.author, r.n)
}

// IsApproved reports whether the latest verdict on exactly this git tree, in this scope, is an approval.
// For a commit, pass what `git rev-parse COMMIT^{tree}` prints.
func IsApproved(q store.Q, scope, tree string) (bool, error) {
	r, err := newestRound(q, "scope = ? AND tree = ? AND verdict != ''", scope, tree)
	if err != nil {
		return false, err
	}
	return r != nil && r.verdict == Approve, nil
}

// gateOf reads the column gate by itself, because hooks read rounds too and may meet a store that does not have it yet.
func gateOf(q store.Q, r *round) (gateState, error) {
	gate, err := store.First(q, store.Column[string], "SELECT gate FROM rounds WHERE n = ?", r.n)
	if err != nil {
		return "", fmt.Errorf("read the gate of a hand-back: %w", err)
	}
	return gateState(gate), nil
}

// insertRound stores a new round, and fills in its n.
func insertRound(tx store.Q, r *round, gate gateState) error {
	n, err := store.First(tx, store.Column[int64],
		"INSERT INTO rounds (scope, author, number, dir, head, tree, message, gate) VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING n",
		r.scope, r.author, r.number, r.dir, r.head, r.tree, r.message, string(gate))
	if err != nil {
		return fmt.Errorf("store the hand-back: %w", err)
	}
	r.n = n
	return nil
}

func saveVerdict(tx store.Q, r *round) error {
	if _, err := tx.Exec("UPDATE rounds SET verdict = ?, answer = ? WHERE n = ?", r.verdict, r.answer, r.n); err != nil {
		return fmt.Errorf("store the verdict: %w", err)
	}
	return nil
}

func saveEnded(tx store.Q, r *round, now time.Time) error {
	if _, err := tx.Exec("UPDATE rounds SET ended = ? WHERE n = ?", now.UnixMilli(), r.n); err != nil {
		return fmt.Errorf("store the end of the loop: %w", err)
	}
	return nil
}

func saveHolds(tx store.Q, r *round, holds int) error {
	if _, err := tx.Exec("UPDATE rounds SET holds = ? WHERE n = ?", holds, r.n); err != nil {
		return fmt.Errorf("store how often the auditor was held: %w", err)
	}
	return nil
}
