package codex

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
)

// record is one line of a rollout, which is Codex's word for a transcript. Proof, context use and the dialogue are all
// read from it. Its payload stays undecoded until a part is asked for.
type record struct {
	kind      string // It is "event_msg" for what the person saw, and "response_item" for what the model was given.
	event     string // It is the payload's own type.
	timestamp string
	payload   gjson.Result
}

// decode reads a valid JSON object. A field of an unexpected type is taken for empty.
func decode(line string) record {
	var r record
	for key, value := range gjson.Parse(line).All() {
		switch key.Str {
		case "type":
			r.kind = value.Str
		case "timestamp":
			r.timestamp = value.Str
		case "payload":
			r.payload, r.event = value, value.Get("type").Str
		}
	}
	return r
}

// decodeLine is decode for a line that may be torn, which gives the zero record.
func decodeLine(line []byte) record {
	if !transcript.IsRecord(line) {
		return record{}
	}
	return decode(string(line))
}

// item returns the item that the record completes, and its type.
func (r record) item() (item gjson.Result, kind string) {
	if r.event != "item_completed" {
		return gjson.Result{}, ""
	}
	item = r.payload.Get("item")
	return item, item.Get("type").Str
}

// hookContext returns the text of a record in which a hook's output can reach the model, if it is of that kind.
func (r record) hookContext() (string, bool) {
	if r.kind == "response_item" && r.event == "message" && r.payload.Get("role").Str == "developer" {
		return textOf(r.payload.Get("content")), true
	}
	if item, kind := r.item(); kind == "HookPrompt" {
		return textOf(item.Get("fragments")), true
	}
	return "", false
}

// isReply reports whether the model has answered. An assistant message alone is no reply, since a compaction's summary is one too.
func (r record) isReply() bool {
	_, kind := r.item()
	isCall := r.kind == "response_item" && strings.HasSuffix(r.event, "_call")
	return isCall || kind == "AgentMessage"
}

// spentWindowResets returns when the last of the subscription's spent windows ends, or zero if none is spent.
func (r record) spentWindowResets() time.Time {
	var resets time.Time
	limits := r.payload.Get("rate_limits")
	for _, name := range []string{"primary", "secondary"} {
		window := limits.Get(name)
		at := time.Unix(window.Get("resets_at").Int(), 0)
		if window.Get("used_percent").Float() >= 100 && at.After(resets) {
			resets = at
		}
	}
	return resets
}

// textOf returns all the text of a content, which is one string or a list of parts.
func textOf(content gjson.Result) string {
	if !content.IsArray() {
		return content.Str
	}
	var texts []string
	for part := range content.Values() {
		texts = append(texts, part.Get("text").Str)
	}
	return strings.Join(texts, "\n")
}

// Record implements client.Client.
func (Client) Record(line []byte, _ bool) client.Record {
	if !transcript.HasAny(line, `"developer"`, `"HookPrompt"`, `"AgentMessage"`, `_call"`, `"task_complete"`, `"turn_aborted"`,
		`"compacted"`, `"resets_at"`) {
		return client.Record{}
	}
	r := decodeLine(line)
	proof := client.Record{Turn: r.payload.Get("turn_id").Str}
	failure := r.payload.Get("error")
	switch context, isContext := r.hookContext(); {
	case r.kind == "compacted":
		proof.Mark = client.Forgotten
	case isContext:
		proof.Mark, proof.Text = client.Given, context
	case r.isReply():
		proof.Mark = client.Replied
	case r.event == "task_complete" && failure.IsObject():
		proof.Mark, proof.Limited = client.Errored, failure.Get("codex_error_info").Str == "usage_limit_exceeded"
		if proof.Limited {
			proof.Resets = client.ResetTime(failure.Get("message").Str, transcript.ParseTime(r.timestamp).Local())
		}
	case r.event == "task_complete":
		proof.Mark = client.TurnEnded
	case r.event == "turn_aborted":
		proof.Mark = client.Aborted
	}
	if resets := r.spentWindowResets(); resets.After(proof.Resets) {
		proof.Resets = resets
	}
	return proof
}

// Context implements client.ContextMeter.
func (Client) Context(e client.Event) (used, window int, model string) {
	transcript.LastLine(e.Transcript, `"token_count"`, func(line []byte) bool {
		info := decodeLine(line).payload.Get("info")
		used, window = int(info.Get("last_token_usage.total_tokens").Int()), int(info.Get("model_context_window").Int())
		return window > 0
	})
	return used, window, gjson.GetBytes(e.Payload, "model").Str
}
