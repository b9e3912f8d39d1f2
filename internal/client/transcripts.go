package client

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"

	"handoff/internal/client/transcript"
	"handoff/internal/platform/proc"
)

// TranscriptReader is a client whose transcripts can be found and read.
type TranscriptReader interface {
	// Transcripts returns at most limit of the sessions that a person ran in dir, the latest first.
	Transcripts(env proc.Env, dir string, limit int) []Transcript
	// TranscriptOf returns the path of a session's transcript, or "".
	TranscriptOf(env proc.Env, session string) string
	// TranscriptFormat returns the reader of those files.
	TranscriptFormat() transcript.Format
	// FreshArgs returns args without those that would go on with an earlier conversation, or give a first prompt.
	FreshArgs(args []string) []string
}

// Transcript is the file in which a client records a session.
type Transcript struct {
	Session, Path string
	Written       time.Time
}

// Latest sorts transcripts in place, the latest first, and returns them.
func Latest(all []Transcript) []Transcript {
	slices.SortStableFunc(all, func(a, b Transcript) int { return b.Written.Compare(a.Written) })
	return all
}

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

// TranscriptMover is a client that finds a conversation only from the folder that it was had in.
type TranscriptMover interface {
	// MoveTranscript puts a session's transcript where the client looks for those of s.Dir, and returns its path.
	MoveTranscript(s Session) (string, error)
}
