package gemini

import (
	"bytes"
	"strings"

	"handoff/internal/client/transcript"
)

// rewinds implements transcript.Rewinds. Gemini CLI writes the same record when the person rewinds as when it tidies up
// after Esc or an API error. The person still sees such a turn, and a successor needs it most, so only a rewind counts.
type rewinds struct {
	prompts    transcript.Recent[int64] // It holds the offsets of the latest prompts, by their ids.
	lastPrompt string
	turnFailed bool // The last message says that the turn was cut short.
}

// TakenBack implements transcript.Rewinds.
func (w *rewinds) TakenBack(line []byte, at transcript.Span) transcript.Span {
	const typeEnd = 160 // A message's type stands at its beginning.
	head := line[:min(len(line), typeEnd)]
	if bytes.Contains(head, []byte(`"functionResponse"`)) || !transcript.HasAny(head, `"$rewindTo"`, `"user"`, `"info"`, `"error"`) {
		return transcript.Span{}
	}
	switch r := decodeLine(line); {
	case r.kind == "user":
		if _, known := w.prompts.Get(r.id); !known {
			w.prompts.Put(r.id, at.Start)
			w.lastPrompt, w.turnFailed = r.id, false
		}
	case r.kind == "error", r.kind == "info" && strings.HasPrefix(r.content.Str, "Request cancelled"):
		w.turnFailed = true
	case r.rewindTo != "":
		start, isPrompt := w.prompts.Get(r.rewindTo)
		isTidying := w.turnFailed && r.rewindTo == w.lastPrompt
		w.turnFailed = false
		if isPrompt && !isTidying {
			return transcript.Span{Start: start, End: at.Start}
		}
	}
	return transcript.Span{}
}
