package codex

import (
	"cmp"
	"fmt"
	"strings"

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
		NewRewinds: func() transcript.Rewinds { return &rollbacks{} },
		UsageWords: []string{`"token_usage_record"`, `"token_count"`, `"turn_context"`, `"session_meta"`},
		CallMarks:  []string{`_call"`},
		Needed:     []string{`request_user_input"`, approval},
		Earlier:    earlierParts,
	}
}

// decoder implements transcript.Decoder. It takes the dialogue from the events, since the messages that the model was
// given mix AGENTS.md and the environment into the person's prompts. Newer versions write each event as a completed
// item, and older ones give each a type of its own.
type decoder struct {
	info *transcript.Info
	emit func(transcript.Entry)

	running   transcript.Recent[toolUse]  // The key is the call's id.
	ended     transcript.Recent[struct{}] // Two records tell of a call's end, and only the first counts.
	processes transcript.Recent[string]   // It gives the call that started each process which Codex has stopped waiting for.
	plan      string                      // The model has proposed it, and the person has not answered.

	usage usageMemory
}

// Decode implements transcript.Decoder.
func (d *decoder) Decode(line string, at transcript.Entry) {
	r := decode(line)
	at.Time = transcript.ParseTime(r.timestamp)
	if context, ok := r.hookContext(); ok {
		if client.HasMail(context) {
			d.emit(at.Said(transcript.Handoff, transcript.Mail, context))
		}
		return
	}
	switch r.kind {
	case "session_meta":
		d.info.Dir = cmp.Or(d.info.Dir, r.payload.Get("cwd").Str)
		d.info.Version = cmp.Or(r.payload.Get("cli_version").Str, d.info.Version)
		d.usage.Origin = cmp.Or(r.payload.Get("forked_from_id").Str, r.payload.Get("id").Str)
	case "turn_context":
		d.usage.Model = r.payload.Get("model").Str
	case "compacted":
		d.emit(at.Said(transcript.Model, transcript.Summary, withoutSummaryFrame(r.payload.Get("message").Str)))
	case "token_usage_record":
		d.usage.HasUsageRecords = true
		id := cmp.Or(r.payload.Get("response_id").Str, d.totalsID(r.payload.Get("thread_token_usage")))
		d.emit(at.Used(usageOf(id, cmp.Or(r.payload.Get("model").Str, d.usage.Model), r.payload.Get("usage"))))
	case "response_item":
		d.responseItem(r, at)
	case "event_msg":
		d.event(r, at)
	}
}

// Flush implements transcript.Decoder. Nothing is held back.
func (*decoder) Flush() {}

func (d *decoder) event(r record, at transcript.Entry) {
	switch r.event {
	case "item_completed":
		d.item(r, at)
	case "user_message":
		d.prompt(at, r.payload.Get("message").Str)
	case "agent_message":
		d.reply(at, r.payload.Get("message").Str)
	case "exec_command_end":
		d.endCommand(at, r.payload.Get("call_id").Str, r.payload)
	case "patch_apply_end":
		d.endPatch(at, r.payload.Get("call_id").Str, r.payload)
	case "token_count":
		d.tokenCount(at, r.payload.Get("info"))
		if windows := windowsIn(r.payload.Get("rate_limits")); windows != nil {
			d.info.Windows = windows
		}
	}
}

func (d *decoder) item(r record, at transcript.Entry) {
	switch item, kind := r.item(); kind {
	case "UserMessage":
		d.prompt(at, textOf(item.Get("content")))
	case "AgentMessage":
		d.reply(at, textOf(item.Get("content")))
	case "Plan":
		d.propose(at, item.Get("text").Str)
	case "CommandExecution":
		d.endCommand(at, item.Get("id").Str, item)
	case "FileChange":
		d.endPatch(at, item.Get("id").Str, item)
	}
}

// approval is the prompt that Codex sends when the person accepts a plan.
const approval = "Implement the plan."

func (d *decoder) prompt(at transcript.Entry, text string) {
	// An editor's extension puts the open files and the selection in front of what the person typed.
	if _, request, found := strings.Cut(text, "\n## My request for Codex:"); found && strings.HasPrefix(strings.TrimSpace(text), "# ") {
		text = request
	}
	text = strings.TrimSpace(text)
	if strings.HasPrefix(text+" ", "$handoff ") { // Its words come with the notes.
		return
	}
	if d.plan != "" && strings.HasPrefix(text, approval) {
		d.emit(at.Said(transcript.Model, transcript.ApprovedPlan, d.plan))
		d.plan = ""
	}
	d.emit(client.PromptEntry(at, text))
}

func (d *decoder) reply(at transcript.Entry, text string) {
	before, rest, hasPlan := strings.Cut(text, "<proposed_plan>\n")
	d.emit(at.Said(transcript.Model, transcript.Reply, before))
	if hasPlan {
		plan, after, _ := strings.Cut(rest, "</proposed_plan>")
		d.propose(at, plan)
		d.emit(at.Said(transcript.Model, transcript.Reply, after))
	}
}

func (d *decoder) propose(at transcript.Entry, plan string) {
	if plan = strings.TrimSpace(plan); plan != d.plan {
		d.plan = plan
		d.emit(at.Said(transcript.Model, transcript.ProposedPlan, plan))
	}
}

// withoutSummaryFrame drops the paragraph with which Codex presents a summary to the next model.
func withoutSummaryFrame(text string) string {
	if strings.HasPrefix(text, "Another language model started") {
		_, text, _ = strings.Cut(text, "\n")
	}
	return text
}

// tokenCount reads the usage of a version that has no record for each request. The event is repeated whenever a
// rate limit changes, so the session's running totals identify the request.
func (d *decoder) tokenCount(at transcript.Entry, info gjson.Result) {
	if d.usage.HasUsageRecords || !info.IsObject() {
		return
	}
	id := d.totalsID(info.Get("total_token_usage"))
	if id == d.usage.LastTotals {
		return
	}
	d.usage.LastTotals = id
	if usage := usageOf(id, d.usage.Model, info.Get("last_token_usage")); usage.Sent()+usage.Output > 0 {
		d.emit(at.Used(usage))
	}
}

// totalsID names a request by the running totals after it. Unrelated sessions can have the same totals.
func (d *decoder) totalsID(totals gjson.Result) string {
	return fmt.Sprintf("totals-%s-%d-%d", d.usage.Origin, totals.Get("input_tokens").Int(), totals.Get("output_tokens").Int())
}

// usageOf separates the cached tokens, which Codex counts as part of the input.
func usageOf(id, model string, counts gjson.Result) transcript.Usage {
	count := func(name string) int { return int(counts.Get(name).Int()) }
	usage := transcript.Usage{
		ID: id, Model: model,
		CacheRead: count("cached_input_tokens"), CacheWrite: count("cache_write_input_tokens"), Output: count("output_tokens"),
	}
	usage.Input = max(0, count("input_tokens")-usage.CacheRead-usage.CacheWrite)
	return usage
}
