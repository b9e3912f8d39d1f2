package claude

import (
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
)

// record is one line of a transcript. Proof, context use and the dialogue are all read from it.
// Its large parts stay undecoded until they are asked for.
type record struct {
	kind, subtype    string
	id, parent       string
	hasParent        bool // The record names its parent, which is null for the first of a conversation.
	timestamp        string
	dir, version     string
	isSidechain      bool // A subagent wrote it.
	isMeta           bool // Claude Code wrote it in the person's place.
	isCompactSummary bool
	isAPIError       bool
	apiError         string
	origin           string // It says who sent a prompt, in versions that tell.
	hasOrigin        bool
	permissionMode   string
	compactTrigger   string
	limitResetsAt    int64
	plan             string // It is the approved plan with which a cleared conversation begins.
	feedback         string // The person typed it while refusing a call.
	queueOperation   string
	queueReason      string
	content          gjson.Result // It belongs to a queue operation or a system record.
	attachment       gjson.Result
	toolResult       gjson.Result // It holds the details of a call's result, which the model does not get.
	message          message
}

type message struct {
	id, model      string
	content, usage gjson.Result
}

// decode reads a valid JSON object. A field of an unexpected type is taken for empty.
func decode(line string) record {
	var r record
	for key, value := range gjson.Parse(line).All() {
		switch key.Str {
		case "type":
			r.kind = value.Str
		case "subtype":
			r.subtype = value.Str
		case "uuid":
			r.id = value.Str
		case "parentUuid":
			r.parent, r.hasParent = value.Str, true
		case "timestamp":
			r.timestamp = value.Str
		case "cwd":
			r.dir = value.Str
		case "version":
			r.version = value.Str
		case "isSidechain":
			r.isSidechain = value.Bool()
		case "isMeta":
			r.isMeta = value.Bool()
		case "isCompactSummary":
			r.isCompactSummary = value.Bool()
		case "isApiErrorMessage":
			r.isAPIError = value.Bool()
		case "error":
			r.apiError = value.Str
		case "origin":
			r.origin, r.hasOrigin = value.Get("kind").Str, true
		case "permissionMode":
			r.permissionMode = value.Str
		case "compactMetadata":
			r.compactTrigger = value.Get("trigger").Str
		case "quotaLimits":
			r.limitResetsAt = value.Get("resetsAt").Int()
		case "planContent":
			r.plan = value.Str
		case "userFeedback":
			r.feedback = value.Str
		case "operation":
			r.queueOperation = value.Str
		case "reason":
			r.queueReason = value.Str
		case "content":
			r.content = value
		case "attachment":
			r.attachment = value
		case "toolUseResult":
			r.toolResult = value
		case "message":
			r.message = decodeMessage(value)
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

func decodeMessage(object gjson.Result) message {
	var m message
	for key, value := range object.All() {
		switch key.Str {
		case "id":
			m.id = value.Str
		case "model":
			m.model = value.Str
		case "content":
			m.content = value
		case "usage":
			m.usage = value
		}
	}
	return m
}

// isReply reports whether a model wrote the record. Claude Code also writes errors and fillers under the model's role.
func (r *record) isReply() bool {
	return r.kind == "assistant" && !r.isAPIError && r.message.model != "<synthetic>"
}

// hookContext returns what a hook added to the conversation, if the record is of that kind. A hook's output is also
// copied into other records, which the model never sees.
func (r *record) hookContext() (string, bool) {
	if r.kind != "attachment" || r.attachment.Get("type").Str != "hook_additional_context" {
		return "", false
	}
	content := r.attachment.Get("content")
	if !content.IsArray() {
		return "", false
	}
	var texts []string
	for text := range content.Values() {
		texts = append(texts, text.Str)
	}
	return strings.Join(texts, "\n"), true
}

// usage returns the cost of the request that the record answers. Each block of one answer is a record with the same id.
func (r *record) usage() transcript.Usage {
	u := transcript.Usage{ID: r.message.id, Model: r.message.model, Subagent: r.isSidechain}
	if u.ID == "" {
		u.ID = r.id
	}
	for key, value := range r.message.usage.All() {
		switch key.Str {
		case "input_tokens":
			u.Input = int(value.Int())
		case "cache_read_input_tokens":
			u.CacheRead = int(value.Int())
		case "cache_creation_input_tokens":
			u.CacheWrite = int(value.Int())
		case "cache_creation":
			u.LongLived = int(value.Get("ephemeral_1h_input_tokens").Int())
		case "output_tokens":
			u.Output = int(value.Int())
		}
	}
	return u
}

// limitResets returns when a usage limit ends. A subscription's record has the exact time, and others say it in words.
func (r *record) limitResets() time.Time {
	if r.limitResetsAt > 0 {
		return time.Unix(r.limitResetsAt, 0)
	}
	return client.ResetTime(r.message.content.Raw, transcript.ParseTime(r.timestamp).Local())
}

// Record implements client.Client.
func (Client) Record(line []byte, chain bool) client.Record {
	if !chain && !transcript.HasAny(line, `"assistant"`, `"hook_additional_context"`, `"compact_boundary"`) {
		return client.Record{}
	}
	r := decodeLine(line)
	if r.isSidechain {
		return client.Record{}
	}
	proof := client.Record{ID: r.id, Parent: r.parent}
	switch context, isContext := r.hookContext(); {
	case isContext:
		proof.Mark, proof.Text = client.Given, context
	case r.kind == "assistant" && r.isAPIError:
		proof.Mark, proof.Resets = client.Errored, r.limitResets()
		proof.Limited = r.apiError == "rate_limit" || r.apiError == "billing_error"
	case r.isReply():
		proof.Mark = client.Replied
	case r.subtype == "compact_boundary" && r.compactTrigger == "manual": // An automatic compaction keeps unanswered mail.
		proof.Mark = client.Forgotten
	}
	return proof
}

// Context implements client.ContextMeter.
func (Client) Context(e client.Event) (used, window int, model string) {
	window = int(gjson.GetBytes(e.Payload, "context_window.context_window_size").Int())
	if window == 0 {
		return 0, 0, ""
	}
	transcript.LastLine(e.Transcript, `"usage"`, func(line []byte) bool {
		if r := decodeLine(line); !r.isSidechain {
			used = r.usage().Sent()
		}
		return used > 0
	})
	return used, window, gjson.GetBytes(e.Payload, "model").Str
}
