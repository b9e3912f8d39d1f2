// Package mail holds the messages, their states and the frame in which a model sees them.
package mail

import (
	"crypto/rand"
	"strings"
	"time"
	"unicode/utf8"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
)

// State is how far a message has come.
type State string

// The states of a message, in their order.
const (
	Queued    State = "queued"
	Sent      State = "sent"      // handed to the client
	Delivered State = "delivered" // proved to be in the session
	Read      State = "read"      // a model reply followed, or it was fetched
	Done      State = "done"      // answered or closed
	Dead      State = "dead"      // three hand-overs failed

	// Pasted is stored for mail that was typed into a client without hooks. It shows as Sent, and is never repeated.
	Pasted State = "pasted"
)

// Reached reports whether a message in state s has come at least as far as goal.
func (s State) Reached(goal State) bool {
	order := map[State]int{Queued: 1, Sent: 2, Delivered: 3, Read: 4, Done: 5}
	return order[goal] > 0 && order[s] >= order[goal]
}

// Types of mail. A task or a question is owed an answer, and done wakes nobody.
const (
	TypeNote     = "note"
	TypeTask     = "task"
	TypeQuestion = "question"
	TypeAnswer   = "answer"
	TypeStatus   = "status"
	TypeDone     = "done"
	TypeNotice   = "notice" // from handoff itself

	// Only the review loop sends these.
	TypeHandback = "handback"
	TypeChanges  = "changes"
	TypeApproval = "approval"
)

// Types lists the types that a sender may choose.
func Types() []string {
	return []string{TypeNote, TypeTask, TypeQuestion, TypeAnswer, TypeStatus, TypeDone}
}

// The limits on a message, on a box, and on the hand-overs of one message.
const (
	MaxBody     = 1 << 20
	MaxUnread   = 10_000
	MaxFailures = 3
	maxField    = 200
)

// Message is one piece of mail. Its JSON is a promise: fields are only ever added.
type Message struct {
	ID      string `json:"id"`
	Scope   string `json:"scope"` // the recipient's, or for mail to another host the sender's
	From    string `json:"from"`  // SCOPE/NAME if it came from another, and with @HOST from another host
	Label   string `json:"label"`
	To      string `json:"to"`
	Type    string `json:"type"`
	Ref     string `json:"ref"`
	ReplyTo string `json:"reply_to"`
	Thread  string `json:"thread"`
	Seq     int    `json:"seq"`
	Hops    int    `json:"hops"`
	Created Time   `json:"created"`
	Body    string `json:"body"`
	State   State  `json:"state"`
	Held    string `json:"held"`
	Silent  bool   `json:"silent"`
	Owed    bool   `json:"owed"` // it still awaits an answer

	Forced   bool      `json:"-"` // on its way to another host: keep it there for a name that no agent has yet
	Wakes    bool      `json:"-"` // while it is added: its type does not make it silent
	Cause    string    `json:"-"` // the id of the mail that its sender had last been given
	Key      string    `json:"-"` // its sender's own name for it, so that a second send does nothing
	Mark     string    `json:"-"` // the hand-over or fetch that last carried it
	Told     string    `json:"-"` // why its sender last heard that no answer has come
	Failures int       `json:"-"` // hand-overs after which the model went on without it
	Updated  time.Time `json:"-"` // its last change of state
	Rev      int64     `json:"-"` // the number of that change in the store
}

// ReportHeading stands in a hand-back between the facts that handoff has gathered and the author's own words.
func ReportHeading(author string) string { return "\n\nThe report, in " + author + "'s words:\n" }

// Gist returns the start of the body on one line. For a hand-back that is the start of its report, since all begin alike.
func (m *Message) Gist(length int) string {
	if _, report, found := strings.Cut(m.Body, ReportHeading(m.From)); found && m.Type == TypeHandback {
		return plain.Line(report, length)
	}
	return plain.Line(m.Body, length)
}

// Time is written in UTC, with milliseconds.
type Time struct{ time.Time }

// MarshalJSON implements json.Marshaler.
func (t Time) MarshalJSON() ([]byte, error) {
	return []byte(t.UTC().Format(`"2006-01-02T15:04:05.000Z"`)), nil
}

// NewID returns 60 random bits, short enough for a model to copy.
func NewID() string { return strings.ToLower(rand.Text()[:12]) }

// IsID reports whether NewID could have returned s.
func IsID(s string) bool {
	return len(s) == 12 && strings.Trim(s, "abcdefghijklmnopqrstuvwxyz234567") == ""
}

// CheckBody refuses a body that cannot be sent.
func CheckBody(body string) error {
	switch {
	case len(body) > MaxBody:
		return fault.Refuse("the message is larger than the limit of 1 MiB").WithHint("save it in a file and send that file's path")
	case !utf8.ValidString(body):
		return fault.Refuse("the message is not UTF-8 text").WithHint("convert it (`iconv -f latin1 -t utf-8`), or send the file's path")
	case strings.TrimSpace(body) == "":
		return fault.Refuse("the message is empty").WithHint("give its text as arguments, with --file, or on standard input")
	}
	return nil
}

// check refuses a message whose fields or body cannot be stored.
func (m *Message) check() error {
	fields := []struct{ flag, value string }{{"--type", m.Type}, {"--ref", m.Ref}, {"--from", m.Label}, {"--id", m.Key}}
	for _, field := range fields {
		if !isShortLine(field.value) {
			return fault.Refuse("%s must be one line of text, of at most %d bytes", field.flag, maxField).
				WithHint("put anything longer in the message")
		}
	}
	return CheckBody(m.Body)
}

func isShortLine(value string) bool {
	return len(value) <= maxField && utf8.ValidString(value) && !strings.Contains(value, "\n") && plain.Text(value) == value
}
