package copilot

import (
	"cmp"
	"encoding/json"
	"strings"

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
		Needed: []string{`ask_user"`, `exit_plan_mode"`},
	}
}

// decoder implements transcript.Decoder.
type decoder struct {
	info    *transcript.Info
	emit    func(transcript.Entry)
	running transcript.Recent[transcript.Call]
}

// Decode implements transcript.Decoder.
func (d *decoder) Decode(line string, at transcript.Entry) {
	r := decode(line)
	at.Time = transcript.ParseTime(r.timestamp)
	if r.kind == "session.usage_record" {
		d.emit(at.Used(r.usage()))
	}
	if r.isSubagents {
		return
	}
	switch r.kind {
	case "session.start":
		d.info.Dir, d.info.Version = r.text("context.cwd"), r.text("copilotVersion")
	case "session.compaction_complete":
		d.emit(at.Said(transcript.Model, transcript.Summary, r.text("summaryContent")))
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
func (r record) usage() transcript.Usage {
	counts := r.data.Get("usage")
	count := func(name string) int { return int(counts.Get(name).Int()) }
	usage := transcript.Usage{
		ID: cmp.Or(counts.Get("accounting.usageId").Str, r.id), Model: counts.Get("model").Str, Subagent: r.isSubagents,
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
	}
	d.running.Put(call.ID, call)
	d.emit(at.Began(call))
}

func (d *decoder) endCall(r record, at transcript.Entry) {
	call, _ := d.running.Take(r.text("toolCallId"))
	call.ID = r.text("toolCallId")
	output, exit := r.text("result.content"), r.data.Get("shellExecution.exitCode")
	switch {
	case !r.data.Get("success").Bool():
		d.emit(at.Ended(call, transcript.Failed, r.text("error.message")))
	case exit.Int() != 0:
		d.emit(at.Ended(call, transcript.Failed, output))
	default:
		d.emit(at.Ended(call, transcript.Succeeded, output))
		if len(call.Questions) > 0 {
			d.emit(at.Answered(call.Questions[0], strings.TrimSpace(output)))
		}
	}
}
