// Package rounds stores the rounds of the review loop, whose rules are in work/review. It owns the table rounds.
package rounds

import (
	"database/sql"
	"fmt"
	"time"

	"handoff/internal/storage/store"
)

// Round is one hand-back and what became of it.
type Round struct {
	N               int64 // This is the row's id.
	Scope, Author   string
	Number          int // Rounds count from 1 within each step of the work.
	Dir, Head, Tree string
	Message         string // This is the id of the hand-back.
	Verdict         string
	Answer          string // This is the id of the message that gave the verdict.
	Ended           int64  // The loop ended here without an approval, at this time in Unix milliseconds.
	Holds           int    // The auditor has stopped this often without answering.
}

const selectRounds = "SELECT n, scope, author, number, dir, head, tree, message, verdict, answer, ended, holds FROM rounds "

func scanRound(rows *sql.Rows) (*Round, error) {
	r := &Round{}
	err := rows.Scan(&r.N, &r.Scope, &r.Author, &r.Number, &r.Dir, &r.Head, &r.Tree, &r.Message, &r.Verdict, &r.Answer, &r.Ended, &r.Holds)
	return r, err
}

// newestRound returns the newest round that meets a condition, or nil.
func newestRound(q store.Q, where string, args ...any) (*Round, error) {
	r, err := store.First(q, scanRound, selectRounds+"WHERE "+where+" ORDER BY n DESC LIMIT 1", args...)
	if err != nil {
		return nil, fmt.Errorf("read a review round: %w", err)
	}
	return r, nil
}

// Last returns an author's newest round, or nil.
func Last(q store.Q, scope, author string) (*Round, error) {
	return newestRound(q, "scope = ? AND author = ?", scope, author)
}

// LastJudged returns an author's newest round in dir that has a tree and a verdict, or nil.
func LastJudged(q store.Q, scope, author, dir string) (*Round, error) {
	return newestRound(q, "scope = ? AND author = ? AND dir = ? AND verdict != '' AND tree != ''", scope, author, dir)
}

// OfMessage returns the round whose hand-back or verdict has this id, or nil.
func OfMessage(q store.Q, scope, id string) (*Round, error) {
	return newestRound(q, "scope = ? AND ? IN (message, answer)", scope, id)
}

// LastOfEachAuthor lists them newest first.
func LastOfEachAuthor(q store.Q, scope string) ([]*Round, error) {
	return store.All(q, scanRound, selectRounds+"WHERE n IN (SELECT max(n) FROM rounds WHERE scope = ? GROUP BY author) ORDER BY n DESC", scope)
}

// Unjudged lists the rounds since their author's last verdict, newest first. With no author, it lists those of all.
func Unjudged(q store.Q, scope, author string) ([]*Round, error) {
	return store.All(q, scanRound, selectRounds+`AS r WHERE scope = ?1 AND (?2 = '' OR author = ?2)
		AND n > (SELECT coalesce(max(n), 0) FROM rounds WHERE scope = ?1 AND author = r.author AND verdict != '')
		ORDER BY n DESC`, scope, author)
}

// HandbacksUpTo returns the ids of a round's hand-back and of its author's earlier ones.
func HandbacksUpTo(q store.Q, r *Round) ([]string, error) {
	return store.All(q, store.Column[string], "SELECT message FROM rounds WHERE scope = ? AND author = ? AND n <= ?", r.Scope, r.Author, r.N)
}

// LastJudgedTree returns the newest round of a scope that has a verdict on exactly this git tree, or nil.
func LastJudgedTree(q store.Q, scope, tree string) (*Round, error) {
	return newestRound(q, "scope = ? AND tree = ? AND verdict != ''", scope, tree)
}

// GateOf reads the column gate by itself, because hooks read rounds too and may meet a store that does not have it yet.
func GateOf(q store.Q, r *Round) (string, error) {
	gate, err := store.First(q, store.Column[string], "SELECT gate FROM rounds WHERE n = ?", r.N)
	if err != nil {
		return "", fmt.Errorf("read the gate of a hand-back: %w", err)
	}
	return gate, nil
}

// Insert stores a new round, and fills in its N.
func Insert(tx store.Q, r *Round, gate string) error {
	n, err := store.First(tx, store.Column[int64],
		"INSERT INTO rounds (scope, author, number, dir, head, tree, message, gate) VALUES (?, ?, ?, ?, ?, ?, ?, ?) RETURNING n",
		r.Scope, r.Author, r.Number, r.Dir, r.Head, r.Tree, r.Message, gate)
	if err != nil {
		return fmt.Errorf("store the hand-back: %w", err)
	}
	r.N = n
	return nil
}

// SaveVerdict stores a round's Verdict and Answer.
func SaveVerdict(tx store.Q, r *Round) error {
	if _, err := tx.Exec("UPDATE rounds SET verdict = ?, answer = ? WHERE n = ?", r.Verdict, r.Answer, r.N); err != nil {
		return fmt.Errorf("store the verdict: %w", err)
	}
	return nil
}

// SaveEnded records that the loop has ended at this round without an approval.
func SaveEnded(tx store.Q, r *Round, now time.Time) error {
	if _, err := tx.Exec("UPDATE rounds SET ended = ? WHERE n = ?", now.UnixMilli(), r.N); err != nil {
		return fmt.Errorf("store the end of the loop: %w", err)
	}
	return nil
}

// SaveHolds stores how often the auditor has stopped without answering.
func SaveHolds(tx store.Q, r *Round, holds int) error {
	if _, err := tx.Exec("UPDATE rounds SET holds = ? WHERE n = ?", holds, r.N); err != nil {
		return fmt.Errorf("store how often the auditor was held: %w", err)
	}
	return nil
}

// Dirs returns the directories from which a scope's work was handed back.
func Dirs(q store.Q, scope string) ([]string, error) {
	return store.All(q, store.Column[string], "SELECT DISTINCT dir FROM rounds WHERE scope = ? ORDER BY dir", scope)
}

// MoveDir points a scope's rounds at the new place of a directory.
func MoveDir(q store.Q, scope, from, to string) error {
	_, err := q.Exec("UPDATE rounds SET dir = ? WHERE scope = ? AND dir = ?", to, scope, from)
	return err
}
