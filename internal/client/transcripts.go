package client

import (
	"regexp"
	"strings"
	"sync"

	"handoff/internal/client/transcript"
)

// These are the beginnings of the texts that handoff itself gives to a model.
var (
	mailStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`Mail for \S+, through handoff\. .*Only what is marked \[\w+\] is from handoff itself\.`)
	})
	successorStart = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^(\[LANE=[^\]\n]*\]\s+)?Continue from session handoff\.`)
	})
)

// PromptEntry returns the entry for a text that a client recorded as a prompt. Handoff speaks through prompts too,
// and its words must not pass for the person's.
func PromptEntry(at transcript.Entry, text string) transcript.Entry {
	text = strings.TrimSpace(text)
	switch {
	case RingKindOf(text) != "":
		return at.Said(transcript.Handoff, transcript.Ring, text)
	case IsFollowUp(text), strings.HasPrefix(text, "Mail for ") && HasMail(text):
		return at.Said(transcript.Handoff, transcript.Mail, text)
	case strings.Contains(text, "session handoff") && successorStart().MatchString(text):
		return at.Said(transcript.Handoff, transcript.Prompt, text)
	}
	return at.Said(transcript.Person, transcript.Prompt, text)
}

// HasMail reports whether a text, such as the output of a hook, holds mail in handoff's frame.
func HasMail(text string) bool {
	return strings.Contains(text, ", through handoff. ") && mailStart().MatchString(text)
}
