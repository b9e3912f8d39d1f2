package claude

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/tidwall/gjson"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
)

// TranscriptFormat implements client.TranscriptReader.
func (Client) TranscriptFormat() transcript.Format {
	return transcript.Format{
		NewDecoder: func(info *transcript.Info, emit func(transcript.Entry)) transcript.Decoder {
			return &decoder{info: info, emit: emit}
		},
		UsageWords: []string{`"usage"`},
		NewRewinds: newRewinds,
		CallMarks:  []string{`"tool_use"`},
		Needed:     []string{`queue-operation"`, "<local-command-std"},
	}
}

// decoder implements transcript.Decoder.
type decoder struct {
	info *transcript.Info
	emit func(transcript.Entry)

	calls   transcript.Recent[toolUse]
	tasks   []transcript.Task
	queue   promptQueue
	command *slashCommand // It waits for the next record, which tells whether it was a request to the model.
}

// Decode implements transcript.Decoder.
func (d *decoder) Decode(line string, at transcript.Entry) {
	r := decode(line)
	at.Time = transcript.ParseTime(r.timestamp)
	d.info.Dir = cmp.Or(d.info.Dir, r.dir)
	d.info.Version = cmp.Or(r.version, d.info.Version)
	if r.isReply() && r.message.usage.IsObject() {
		d.emit(at.Used(r.usage()))
	}
	switch {
	case r.isSidechain:
	case r.isReply():
		d.reply(&r, at)
	case r.kind == "user":
		d.user(&r, at)
	case r.kind == "attachment":
		d.attachment(&r, at)
	case r.kind == "queue-operation":
		d.queueOperation(&r, at)
	case r.subtype == "local_command" && isLocalOutput(r.content.Str):
		d.command = nil
	}
}

// Flush implements transcript.Decoder.
func (d *decoder) Flush() {
	d.emitHeld()
	for _, queued := range d.queue.waiting {
		if !queued.overtaken {
			d.prompt(queued.at, queued.text, "")
		}
	}
}

// emitHeld emits what waited for a record that can no longer come.
func (d *decoder) emitHeld() {
	d.settleCommand(false)
	for _, removed := range d.queue.takeRemoved() {
		d.prompt(removed.at, removed.text, "")
	}
}

func (d *decoder) reply(r *record, at transcript.Entry) {
	d.emitHeld()
	if r.message.content.Type == gjson.String {
		d.emit(at.Said(transcript.Model, transcript.Reply, r.message.content.Str))
	}
	for _, b := range blocksOf(r.message.content) {
		switch b.kind {
		case "text":
			d.emit(at.Said(transcript.Model, transcript.Reply, b.text))
		case "tool_use":
			d.beginCall(b, at)
		}
	}
}

func (d *decoder) user(r *record, at transcript.Entry) {
	if r.isMeta {
		// A skill's text follows its command. The caveat belongs to a later command, which the client runs itself.
		d.settleCommand(!strings.HasPrefix(textOf(r.message.content), "<local-command-"))
		return
	}
	if r.isCompactSummary {
		d.emit(at.Said(transcript.Model, transcript.Summary, withoutSummaryFrame(textOf(r.message.content))))
		return
	}
	blocks := blocksOf(r.message.content)
	for _, b := range blocks {
		if b.kind == "tool_result" {
			d.endCall(r, b, at)
		}
	}
	text := typedText(r.message.content, blocks)
	if text == "" {
		return
	}
	if isLocalOutput(text) {
		d.command = nil
		return
	}
	d.queue.delivered(text)
	d.emitHeld()
	d.queue.overtake()
	switch {
	case strings.HasPrefix(text, "<command-"):
		d.command = parseCommand(at, text)
	case r.plan != "":
		d.clearedPlan(at, text, r.plan)
	default:
		d.prompt(at, text, r.origin)
	}
}

func (d *decoder) attachment(r *record, at transcript.Entry) {
	if context, ok := r.hookContext(); ok && client.HasMail(context) {
		d.emit(at.Said(transcript.Handoff, transcript.Mail, context))
	}
	if r.attachment.Get("type").Str != "queued_command" {
		return
	}
	prompt := r.attachment.Get("prompt")
	text := typedText(prompt, blocksOf(prompt))
	d.queue.attached(text)
	if !r.attachment.Get("isMeta").Bool() {
		d.prompt(at, text, r.attachment.Get("origin.kind").Str)
	}
}

func (d *decoder) queueOperation(r *record, at transcript.Entry) {
	text := typedText(r.content, blocksOf(r.content))
	switch r.queueOperation {
	case "enqueue":
		if strings.HasPrefix(text, taskNotification) {
			d.noteJob(at, text)
		}
		d.queue.add(queuedPrompt{at: at, text: text})
	case "dequeue":
		d.queue.dequeue()
	case "remove":
		d.queue.remove(text)
		if r.queueReason != "" { // A version that gives a reason also writes an attachment for each prompt that the model gets.
			d.queue.takeRemoved()
		}
	case "popAll": // The person took the queue back into the input line.
		d.queue.waiting = nil
	}
}

const taskNotification = "<task-notification>"

// prompt emits a text that stands where the person's prompts do, unless the client or another agent wrote it.
func (d *decoder) prompt(at transcript.Entry, text, origin string) {
	if strings.HasPrefix(text, taskNotification) {
		d.noteJob(at, text)
		if ring := fileRingIn(text); client.RingKindOf(ring) != "" {
			d.emit(client.PromptEntry(at, ring))
		}
		return
	}
	if isClientsText(text) {
		return
	}
	if strings.Contains(text, "pasted_content") {
		text = pasteTags().ReplaceAllString(text, "")
	}
	entry := client.PromptEntry(at, text)
	fromElsewhere := origin != "" && origin != "human"
	if entry.Speaker == transcript.Handoff || !fromElsewhere {
		d.emit(entry)
	}
}

// noteJob reads the notice with which Claude Code tells the model of a job.
func (d *decoder) noteJob(at transcript.Entry, notice string) {
	if status := transcript.Between(notice, "<status>", "</status>"); status != "" && status != "running" {
		d.endJob(at, transcript.Between(notice, "<task-id>", "</task-id>"))
	}
}

// clearedPlan reads the prompt that Claude Code writes when the person approves a plan and clears the context.
func (d *decoder) clearedPlan(at transcript.Entry, text, plan string) {
	d.emit(at.Said(transcript.Model, transcript.ApprovedPlan, plan))
	title, _, _ := strings.Cut(strings.TrimLeft(plan, "# \n"), "\n")
	request := "Implement the approved plan: " + title
	if _, feedback, found := strings.Cut(text, "User feedback on this plan:"); found {
		request += "\n" + strings.TrimSpace(feedback)
	}
	d.emit(at.Said(transcript.Person, transcript.Prompt, request))
}

// pasteTags matches what Claude Code puts around a long paste.
var pasteTags = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`</?pasted_content[^>]*>`) })

func isLocalOutput(text string) bool { return strings.HasPrefix(text, "<local-command-std") }

// isClientsText reports whether a text in a prompt's place is a marker, a shell escape with its output, or a peer's message.
func isClientsText(text string) bool {
	return hasAnyPrefix(text, "<local-command-", "<command-", "<bash-", "[Request interrupted", "<teammate-message", "<cross-session-message",
		"<user-prompt-submit-hook>", "Stop hook feedback:")
}

func hasAnyPrefix(text string, prefixes ...string) bool {
	return slices.ContainsFunc(prefixes, func(prefix string) bool { return strings.HasPrefix(text, prefix) })
}

// withoutSummaryFrame drops the client's instructions from both ends of a compaction's summary.
func withoutSummaryFrame(text string) string {
	if strings.HasPrefix(text, "This session is being continued") {
		if _, rest, found := strings.Cut(text, "\n"); found {
			text = withoutAdditions(rest)
		}
	}
	for _, closing := range []string{
		"\nIf you need specific details from before", "\nPlease continue the conversation from where", "\nContinue the conversation from where",
	} {
		if at := strings.LastIndex(text, closing); at >= 0 {
			text = text[:at]
		}
	}
	return text
}

// slashCommand is a command that the person typed, such as /review.
type slashCommand struct {
	at         transcript.Entry
	name, args string
	// looksLikeSkill says that its message came before its name, which is how Claude Code writes a skill.
	looksLikeSkill bool
}

func parseCommand(at transcript.Entry, text string) *slashCommand {
	return &slashCommand{
		at:             at,
		name:           transcript.Between(text, "<command-name>", "</command-name>"),
		args:           transcript.Between(text, "<command-args>", "</command-args>"),
		looksLikeSkill: strings.HasPrefix(text, "<command-message>"),
	}
}

// settleCommand emits the waiting command if it is a request to the model. The words of /handoff come with its notes.
func (d *decoder) settleCommand(skillTextFollows bool) {
	command := d.command
	d.command = nil
	if command == nil || command.name == "/handoff" || strings.HasSuffix(command.name, ":handoff") {
		return
	}
	if skillTextFollows || command.looksLikeSkill {
		d.emit(command.at.Said(transcript.Person, transcript.Prompt, command.name+" "+command.args))
	}
}
