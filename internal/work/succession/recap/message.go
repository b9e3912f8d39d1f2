// Package recap chooses the sentences of a session's dialogue that its successor needs most.
// It uses no model and does no I/O, so the same dialogue always gives the same choice.
package recap

import (
	"slices"
	"strings"
)

// Kind says whose words a message holds.
type Kind int

// The kinds of message. The first three come from the user.
const (
	Prompt  Kind = iota // The user typed it as a request.
	Refusal             // The user typed it while refusing a tool call.
	Answer              // The user gave it in a dialog that the agent opened.
	Reply               // The agent wrote it to the user.
	Plan                // The agent wrote it, and the user approved it.
	Summary             // The agent wrote it when its context was compacted.
	// Handover is the prompt that started a successor. A Keeper keeps it, and the caller replaces it before ranking.
	Handover
)

// IsUser reports whether messages of this kind come from the user.
func (k Kind) IsUser() bool { return k <= Answer }

// Message is one contribution to a dialogue.
type Message struct {
	Kind Kind
	Text string
	// Question is what the agent asked, for an Answer.
	Question string
	// Interjected marks a Prompt that was typed while the agent worked, which adds to the request before it.
	Interjected bool
}

// startsTurn reports whether the message is a new request.
func (m Message) startsTurn() bool { return m.Kind == Prompt && !m.Interjected }

// LastTurn returns the index of the request that began the last turn, or -1 if the user has made none.
func LastTurn(dialogue []Message) int {
	for i, m := range slices.Backward(dialogue) {
		if m.startsTurn() {
			return i
		}
	}
	return slices.IndexFunc(dialogue, func(m Message) bool { return m.Kind == Prompt })
}

// Shorten keeps the start and the end of a text that is longer than limit bytes, since a pasted log
// usually has the question before or after it. It cuts between words.
func Shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return head(text, limit*2/3) + " […] " + tail(text, limit/3)
}

// breaks are the characters after which a text may be cut.
const breaks = " \n\t，。"

// head returns at most the first limit bytes of text. It ends with a whole word, because the redactor would miss half a secret.
func head(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	text = text[:limit]
	if at := strings.LastIndexByte(text, '\n'); at > limit*3/4 {
		return text[:at]
	}
	return text[:max(0, strings.LastIndexAny(text, breaks))]
}

// tail returns at most the last limit bytes of text, and starts with a whole word.
func tail(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	text = text[len(text)-limit:]
	if at := strings.IndexByte(text, '\n'); at >= 0 && at < limit/2 {
		return text[at+1:]
	}
	if at := strings.IndexAny(text, breaks); at >= 0 {
		return strings.TrimLeft(text[at:], breaks)
	}
	return ""
}
