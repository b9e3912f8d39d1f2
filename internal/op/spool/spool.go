// Package spool carries requests from a sandboxed agent, which can write only to its own spool directory, to the
// courier, and carries the answers back. It is only the transport: package op decides what a request may do.
package spool

import (
	"encoding/json"

	"handoff/internal/platform/fault"
)

// A request is the file NAME.req. The courier renames it to NAME.run when it takes it, and answers in NAME.ans.
const (
	askedExt    = ".req"
	takenExt    = ".run"
	answeredExt = ".ans"
)

// Request is what an agent asks for. Its JSON is shared with other releases, so its fields keep their names.
type Request struct {
	Op      string
	Scope   string
	Session string // the session that the agent's environment names
	In      json.RawMessage
}

// answer is an operation's output or, if Exit is not zero, its failure. Its fields keep their names too.
type answer struct {
	Out               json.RawMessage
	Exit              int
	Error, Code, Hint string
}

// NotUnderstood is the refusal of a request that is damaged, or comes from a newer release than the courier.
func NotUnderstood() error {
	return fault.Refuse("the courier does not understand this request").
		WithHint("ask the user to run `handoff courier stop`, so that an up-to-date one starts")
}
