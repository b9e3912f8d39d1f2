package client

import "time"

// Mark is what a line of a transcript proves about mail and turns.
type Mark int

// The zero Mark proves nothing.
const (
	Given     Mark = iota + 1 // A hook's text entered the conversation.
	Replied                   // The model answered.
	Errored                   // The API failed in place of an answer.
	TurnEnded                 // The turn ended, perhaps with no hook to say so.
	Aborted                   // The person ended the turn.
	Forgotten                 // What had no reply yet has left the conversation, as in a compaction.
)

// Record is what delivery needs of one line of a transcript. Unlike an entry of the dialogue, it depends on no other line.
type Record struct {
	Mark       Mark
	Text       string // With Given, it is the text that entered the conversation.
	ID, Parent string // They give its place in the conversation's tree, if the client keeps one.
	Turn       string
	Limited    bool      // With Errored, it says that a usage limit was the cause.
	Resets     time.Time // A usage limit ends then, if the record says so.
}
