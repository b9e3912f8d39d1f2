// Package review is the loop in which one agent hands work back and another gives its verdict.
//
// Handback gathers the facts of a lane, runs the gate and starts a round. Verdict answers it. Hold is the hook handler
// that keeps either agent from stopping while the other waits for it. The decisions of all three are in rules.go.
// The package owns the tables round_requests and implementers.
package review

import (
	"handoff/internal/core/rounds"
	"handoff/internal/storage/store"
)

// The verdicts.
const (
	Approve = "approve"
	Changes = "changes"
)

// IsApproved reports whether the latest verdict on exactly this git tree, in this scope, is an approval.
// For a commit, pass what `git rev-parse COMMIT^{tree}` prints.
func IsApproved(q store.Q, scope, tree string) (bool, error) {
	r, err := rounds.LastJudgedTree(q, scope, tree)
	if err != nil {
		return false, err
	}
	return r != nil && r.Verdict == Approve, nil
}
