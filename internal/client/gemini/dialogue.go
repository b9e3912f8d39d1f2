package gemini

import (
	"strings"

	"github.com/tidwall/gjson"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
)

// TranscriptFormat implements client.TranscriptReader. Gemini CLI records neither its version nor its folder.
func (Client) TranscriptFormat() transcript.Format {
	return transcript.Format{
		NewDecoder: func(_ *transcript.Info, emit func(transcript.Entry)) transcript.Decoder { return &decoder{emit: emit} },
		UsageWords: []string{`"tokens"`},
		NewRewinds: func() transcript.Rewinds { return &rewinds{} },
		CallMarks:  []string{`toolCalls"`},
		Needed:     []string{summaryAccepted, `activate_skill"`},
	}
}

// decoder implements transcript.Decoder.
type decoder struct {
	emit func(transcript.Entry)

	// These hold the ids of what has been emitted, since a message is written again whenever it changes.
	texts, counted, began, ended transcript.Recent[struct{}]
	// handingOff says that /handoff was just typed. Its words follow as a prompt, and come with the notes.
	handingOff bool
	// prompt waits for the next message, which tells whether it was a summary that Gemini CLI wrote in the person's place.
	prompt *transcript.Entry
	// planFile and plan are the path and the text of the plan that the model wrote last.
	planFile, plan string
}

// setLineLength leaves room for the line that updates the time between two messages. Under a filter, the prompt that
// waits may be a much earlier one.
const setLineLength = 100

// summaryAccepted is the reply that Gemini CLI writes for the model after a compaction.
const summaryAccepted = "Got it. Thanks for the additional context!"

// Decode implements transcript.Decoder.
func (d *decoder) Decode(line string, at transcript.Entry) {
	r := decode(line)
	at.Time = transcript.ParseTime(r.timestamp)
	switch r.kind {
	case "user":
		if d.texts.IsNew(r.id) {
			d.Flush()
			d.user(&r, at)
		}
	case "gemini":
		d.reply(&r, at)
	}
}

// Flush implements transcript.Decoder.
func (d *decoder) Flush() {
	if d.prompt != nil {
		d.emit(*d.prompt)
		d.prompt = nil
	}
}

// user takes the person's words from the first part alone. The others are attached files and what hooks added.
func (d *decoder) user(r *record, at transcript.Entry) {
	parts := r.content.Array()
	if len(parts) == 0 {
		return
	}
	text := textOfPart(parts[0])
	switch {
	case text == "", strings.HasPrefix(text, "<session_context>"), strings.HasPrefix(text, "<hook_context>"):
	case strings.HasPrefix(text, "I ran the following shell command:"): // It is a shell escape, with its output.
	case strings.Contains(text, "<state_snapshot>") && strings.Contains(text, "</state_snapshot>"):
		d.emit(at.Said(transcript.Model, transcript.Summary, text))
	case client.IsFollowUp(text):
		d.emit(client.PromptEntry(at, text))
		return
	case d.handingOff:
		d.handingOff = false
	case len(r.displayContent.Array()) > 0:
		d.prompt = new(client.PromptEntry(at, textOfPart(r.displayContent.Array()[0])))
	default:
		d.prompt = new(client.PromptEntry(at, text))
	}
	for _, part := range parts {
		if context := textOfPart(part); strings.HasPrefix(context, "<hook_context>") && client.HasMail(context) {
			d.Flush()
			d.emit(at.Said(transcript.Handoff, transcript.Mail, transcript.Between(context, "<hook_context>", "</hook_context>")))
		}
	}
}

func (d *decoder) reply(r *record, at transcript.Entry) {
	text := strings.TrimSpace(spokenText(r.content))
	if text == summaryAccepted && r.model == "" {
		if d.prompt != nil && d.prompt.End >= at.Start-setLineLength {
			d.prompt = new(d.prompt.Said(transcript.Model, transcript.Summary, d.prompt.Text))
		}
		d.Flush()
		return
	}
	d.Flush()
	if r.tokens.IsObject() && d.counted.IsNew(r.id) {
		d.emit(at.Used(r.usage()))
	}
	isSpoken := text != "" && !strings.HasPrefix(text, "[The previous response was interrupted")
	if isSpoken && d.texts.IsNew(r.id) {
		d.handingOff = false
		d.emit(at.Said(transcript.Model, transcript.Reply, text))
	}
	for _, call := range r.toolCalls.Array() {
		d.call(call, at)
	}
}

// spokenText leaves out the model's thoughts.
func spokenText(content gjson.Result) string {
	var text strings.Builder
	for _, part := range content.Array() {
		if !part.Get("thought").Bool() {
			text.WriteString(textOfPart(part))
		}
	}
	return text.String()
}

// usage separates the cached tokens, which Gemini counts as part of the input.
func (r *record) usage() transcript.Usage {
	count := func(name string) int { return int(r.tokens.Get(name).Int()) }
	return transcript.Usage{
		ID: r.id, Model: r.model,
		Input: max(0, count("input")-count("cached")) + count("tool"), CacheRead: count("cached"), Output: count("output") + count("thoughts"),
	}
}
