// Package relay carries mail, receipts, halts and who is online between hosts, over NATS JetStream.
//
// The local store stays the outbox, and the server only carries. Run keeps one connection, on which three loops send the
// outbox (send.go), store what arrives (receive.go), and exchange halts and agents (buckets.go). The package owns the
// tables parts and set_aside.
package relay

import (
	"encoding/json"
	"strings"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
)

// These name what the hosts keep on the server.
const (
	streamName   = "handoff"        // The stream holds mail and receipts until their host has them.
	agentsBucket = "handoff_agents" // The key HOST holds a hostEntry for as long as the host renews it.
	haltsBucket  = "handoff_halts"  // The key HOST.SCOPE holds why that host has halted the scope.
)

// subject is where one host writes to another. The server's permissions tie its last word to a user.
func subject(to, from string) string { return "handoff.mail." + to + "." + from }

// inbox is the prefix of the subjects on which the server answers a host.
func inbox(host string) string { return "_INBOX_" + host }

func isHost(name string) bool {
	return team.CheckName("host", name) == nil && name == strings.ToLower(name)
}

// hostEntry is what a host says of itself. Fields are only ever added.
type hostEntry struct {
	Machine string             `json:"machine"` // It tells apart two homes that use one name.
	Agents  []team.RemoteAgent `json:"agents"`
}

// envelope is one JetStream message: what one host has for another, in order. Fields are only ever added.
type envelope struct {
	Items  []json.RawMessage `json:"items"`
	Halted []string          `json:"halted,omitempty"` // The sender has halted these scopes.
}

// item is a message, a part of one, or with a State a receipt.
type item struct {
	ID string `json:"id"`

	State   mail.State `json:"state,omitempty"`
	Version int64      `json:"version,omitempty"`
	Reason  string     `json:"reason,omitempty"`

	FromScope string `json:"from_scope,omitempty"`
	From      string `json:"from,omitempty"`
	Scope     string `json:"scope,omitempty"`
	To        string `json:"to,omitempty"`
	Type      string `json:"type,omitempty"`
	Label     string `json:"label,omitempty"`
	Ref       string `json:"ref,omitempty"`
	ReplyTo   string `json:"reply_to,omitempty"`
	Thread    string `json:"thread,omitempty"`
	Cause     string `json:"cause,omitempty"`
	Seq       int    `json:"seq,omitempty"`
	Hops      int    `json:"hops,omitempty"`
	Created   int64  `json:"created,omitempty"` // Both times are in Unix milliseconds.
	Progress  int64  `json:"progress,omitempty"`
	Silent    bool   `json:"silent,omitempty"`
	Forced    bool   `json:"forced,omitempty"`
	Retried   bool   `json:"retried,omitempty"`

	// Body is the bytes from Offset on of a body of Size bytes.
	Body   []byte `json:"body,omitempty"`
	Offset int    `json:"offset,omitempty"`
	Size   int    `json:"size,omitempty"`
}

func (it item) isReceipt() bool { return it.State != "" }
