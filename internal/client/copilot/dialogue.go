package copilot

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
)

// TranscriptFormat implements client.TranscriptReader. Copilot cuts from the file what the person takes back.
// The model's task list is not in the transcript, but in a database of the client's.
func (Client) TranscriptFormat() transcript.Format {
	return transcript.Format{
		NewDecoder: func(info *transcript.Info, emit func(transcript.Entry)) transcript.Decoder {
			return &decoder{info: info, emit: emit}
		},
		UsageWords: []string{`"session.usage_record"`, `"compactionTokensUsed"`},
		CallMarks:  []string{`execution_start"`},
	}
}

// mostRunning bounds the memory for calls that never end.
const mostRunning = 100

// decoder implements transcript.Decoder.
type decoder struct {
	info    *transcript.Info
	emit    func(transcript.Entry)
	running []transcript.Call
}

// Decode implements transcript.Decoder.
func (d *decoder) Decode(line string, at transcript.Entry) {
	r := decode(line)
	at.Time = transcript.ParseTime(r.timestamp)
	if r.kind == "session.usage_record" {
		d.emit(at.Used(r.usage(r.data.Get("usage"))))
	}
	if r.bySubagent {
		return
	}
	switch r.kind {
	case "session.start":
		d.info.Dir, d.info.Version = r.text("context.cwd"), r.text("copilotVersion")
	case "session.compaction_complete":
		if counts := r.data.Get("compactionTokensUsed"); counts.IsObject() {
			d.emit(at.Used(r.usage(counts)))
		}
		if summary := r.text("summaryContent"); summary != "" { // One that failed has none.
			d.emit(at.Said(transcript.Model, transcript.Summary, summary))
		}
	case "human_response.recorded":
		d.response(r, at)
	case "abort":
		for _, call := range d.running {
			d.emit(at.Ended(call, transcript.Cancelled, ""))
		}
		d.running = nil
	case "user.message":
		if entry := client.PromptEntry(at, r.text("content")); r.text("source") == "" || entry.Speaker == transcript.Handoff {
			d.emit(entry)
		}
	case "assistant.message":
		d.emit(at.Said(transcript.Model, transcript.Reply, r.text("content")))
	case "tool.execution_start":
		d.beginCall(r, at)
	case "tool.execution_complete":
		d.endCall(r, at)
	}
}

// Flush implements transcript.Decoder. Nothing is held back.
func (*decoder) Flush() {}

// usage separates the cached tokens, which Copilot counts as part of the input.
func (r record) usage(counts gjson.Result) transcript.Usage {
	count := func(name string) int { return int(counts.Get(name).Int()) }
	usage := transcript.Usage{
		ID: cmp.Or(counts.Get("accounting.usageId").Str, r.id), Model: counts.Get("model").Str, Subagent: r.bySubagent,
		CacheRead: count("cacheReadTokens"), CacheWrite: count("cacheWriteTokens"), Output: count("outputTokens"),
	}
	usage.Input = max(0, count("inputTokens")-usage.CacheRead-usage.CacheWrite)
	return usage
}

func (d *decoder) beginCall(r record, at transcript.Entry) {
	described := describe(r.text("toolName"), json.RawMessage(r.data.Get("arguments").Raw), d.info.Dir)
	call := transcript.Call{ID: r.text("toolCallId"), Tool: described.Tool, Command: described.Command, Writes: described.Paths}
	switch call.Tool {
	case "view":
		call.Reads = r.text("arguments.path")
	case "ask_user":
		call.Questions = []string{r.text("arguments.question") + r.text("arguments.message")}
	case "exit_plan_mode":
		d.emit(at.Said(transcript.Model, transcript.ProposedPlan, r.text("arguments.summary")))
	}
	d.running = append(d.running[max(0, len(d.running)-mostRunning):], call)
	d.emit(at.Began(call))
}

func (d *decoder) endCall(r record, at transcript.Entry) {
	call := transcript.Call{ID: r.text("toolCallId")}
	if i := slices.IndexFunc(d.running, func(c transcript.Call) bool { return c.ID == call.ID }); i >= 0 {
		call = d.running[i]
		d.running = slices.Delete(d.running, i, i+1)
	}
	output := r.text("result.content") + r.text("error.message")
	outcome := outcomeOf(r, call, output)
	d.emit(at.Ended(call, outcome, output))
	words, hasWords := strings.CutPrefix(output, "The user rejected this tool call. User feedback:")
	if hasWords && outcome == transcript.Refused {
		d.emit(at.Refused(call, words))
	}
}

// outcomeOf reads how a call ended. Nothing records the end of a job, so a call in the background names none.
func outcomeOf(r record, call transcript.Call, output string) transcript.Outcome {
	switch code := r.text("error.code"); {
	case code == "denied", code == "rejected", call.Tool == "exit_plan_mode" && strings.HasPrefix(output, "Plan not approved"):
		return transcript.Refused
	case !r.data.Get("success").Bool(), r.data.Get("shellExecution.exitCode").Int() != 0:
		return transcript.Failed
	case call.Command != "" && !r.data.Get("shellExecution").Exists():
		return transcript.Background
	}
	return transcript.Succeeded
}

// response reads what the person chose or typed in a dialog of the model's.
func (d *decoder) response(r record, at transcript.Entry) {
	response := r.data.Get("response")
	switch response.Get("responseKind").Str {
	case "ask_user":
		d.emit(at.Answered(response.Get("message").Str, answerOf(response)))
	case "exit_plan_mode":
		if response.Get("approved").Bool() {
			d.emit(at.Said(transcript.Model, transcript.ApprovedPlan, cmp.Or(response.Get("planContent").Str, response.Get("summary").Str)))
		} else {
			d.emit(at.Refused(transcript.Call{ID: r.text("toolCallId"), Tool: "exit_plan_mode"}, response.Get("feedback").Str))
		}
	}
}

// answerOf gives each field of a form a line, with its title and the label that the person saw for their choice.
func answerOf(response gjson.Result) string {
	fields := response.Get("requestedSchema.properties").Map()
	var lines []string
	for name, value := range response.Get("content").All() {
		field, answer := fields[name.Str], value.String()
		labels := field.Get("enumNames").Array()
		chosen := slices.IndexFunc(field.Get("enum").Array(), func(option gjson.Result) bool { return option.Str == answer })
		if chosen >= 0 && chosen < len(labels) {
			answer = labels[chosen].Str
		}
		lines = append(lines, cmp.Or(field.Get("title").Str, name.Str)+": "+answer)
	}
	return strings.Join(lines, "\n")
}
