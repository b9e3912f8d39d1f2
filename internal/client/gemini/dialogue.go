package gemini

import (
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
)

// TranscriptFormat implements client.TranscriptReader. Gemini CLI records neither its version nor its folder.
func (Client) TranscriptFormat() transcript.Format {
	return transcript.Format{
		NewDecoder: func(_ *transcript.Info, emit func(transcript.Entry)) transcript.Decoder { return &decoder{emit: emit} },
	}
}

// decoder implements transcript.Decoder.
type decoder struct {
	emit func(transcript.Entry)

	// These hold the ids of what has been emitted, since a message is written again whenever it changes.
	texts, counted, began, ended transcript.Recent[struct{}]
	// handingOff says that /handoff was just typed. Its words follow as a prompt, and come with the notes.
	handingOff bool
}

// Decode implements transcript.Decoder.
func (d *decoder) Decode(line string, at transcript.Entry) {
	r := decode(line)
	at.Time = transcript.ParseTime(r.timestamp)
	switch r.kind {
	case "user":
		if d.texts.IsNew(r.id) {
			d.user(&r, at)
		}
	case "gemini":
		d.reply(&r, at)
	}
}

// Flush implements transcript.Decoder. Nothing is held back.
func (*decoder) Flush() {}

// user takes the person's words from the first part alone. The others are attached files and what hooks added.
func (d *decoder) user(r *record, at transcript.Entry) {
	parts := r.content.Array()
	if len(parts) == 0 {
		return
	}
	text := textOfPart(parts[0])
	switch {
	case text == "", strings.HasPrefix(text, "<session_context>"), strings.HasPrefix(text, "<hook_context>"):
	case strings.Contains(text, "<state_snapshot>"):
		d.emit(at.Said(transcript.Model, transcript.Summary, text))
	case client.IsFollowUp(text):
		d.emit(client.PromptEntry(at, text))
		return
	case d.handingOff:
		d.handingOff = false
	case len(r.displayContent.Array()) > 0:
		d.emit(client.PromptEntry(at, textOfPart(r.displayContent.Array()[0])))
	default:
		d.emit(client.PromptEntry(at, text))
	}
	for _, part := range parts {
		if context := textOfPart(part); strings.HasPrefix(context, "<hook_context>") && client.HasMail(context) {
			d.emit(at.Said(transcript.Handoff, transcript.Mail, transcript.Between(context, "<hook_context>", "</hook_context>")))
		}
	}
}

func (d *decoder) reply(r *record, at transcript.Entry) {
	if r.tokens.IsObject() && d.counted.IsNew(r.id) {
		d.emit(at.Used(r.usage()))
	}
	text := strings.TrimSpace(spokenText(r.content))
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

func (d *decoder) call(object gjson.Result, at transcript.Entry) {
	call, args := transcript.Call{ID: object.Get("id").Str, Tool: object.Get("name").Str}, object.Get("args")
	switch call.Tool {
	case "run_shell_command":
		call.Command = args.Get("command").Str
	case "read_file":
		call.Reads = args.Get("file_path").Str
	case "write_file", "replace":
		call.Writes = []string{args.Get("file_path").Str}
	case "ask_user":
		for question := range args.Get("questions").Values() {
			call.Questions = append(call.Questions, question.Get("question").Str)
		}
	}
	if d.began.IsNew(call.ID) {
		d.handingOff = call.Tool == "activate_skill" && args.Get("name").Str == "handoff"
		d.emit(at.Began(call))
	}
	status := object.Get("status").Str
	hasEnded := status == "success" || status == "error" || status == "cancelled"
	if hasEnded && d.ended.IsNew(call.ID) {
		output := textOf(object.Get("result"))
		output = strings.TrimSuffix(strings.TrimPrefix(output, "<untrusted_context>\n"), "\n</untrusted_context>")
		d.endCall(at, call, args, status, output)
	}
}

func (d *decoder) endCall(at transcript.Entry, call transcript.Call, args gjson.Result, status, output string) {
	outcome := outcomeOf(call, args, status, output)
	if outcome == transcript.Background {
		call.Job = call.ID
	}
	d.emit(at.Ended(call, outcome, strings.TrimPrefix(output, "Output: ")))
	if outcome != transcript.Succeeded {
		return
	}
	switch call.Tool {
	case "ask_user":
		for i, question := range args.Get("questions").Array() {
			answer := gjson.Get(output, "answers."+strconv.Itoa(i)).String()
			d.emit(at.Answered(question.Get("question").Str, transcript.WithMeanings(answer, question.Get("options"))))
		}
	case "write_todos":
		var tasks []transcript.Task
		for todo := range args.Get("todos").Values() {
			tasks = append(tasks, transcript.Task{Text: todo.Get("description").Str, Status: todo.Get("status").Str})
		}
		d.emit(at.Listed(tasks))
	}
}

func outcomeOf(call transcript.Call, args gjson.Result, status, output string) transcript.Outcome {
	switch {
	case status == "cancelled" && strings.Contains(output, "User denied"):
		return transcript.Refused
	case status == "cancelled":
		return transcript.Cancelled
	case status == "error", call.Command != "" && exitedBadly(output):
		return transcript.Failed
	case call.Command != "" && args.Get("is_background").Bool():
		return transcript.Background
	}
	return transcript.Succeeded
}
