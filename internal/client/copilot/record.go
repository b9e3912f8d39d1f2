package copilot

import (
	"github.com/tidwall/gjson"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
)

// record is one line of events.jsonl. Proof, the mode and the dialogue are all read from it.
// Its data stays undecoded until a part is asked for.
type record struct {
	kind, id, parent, timestamp string
	bySubagent                  bool
	data                        gjson.Result
}

// decode reads a valid JSON object. A field of an unexpected type is taken for empty.
func decode(line string) record {
	var r record
	for key, value := range gjson.Parse(line).All() {
		switch key.Str {
		case "type":
			r.kind = value.Str
		case "id":
			r.id = value.Str
		case "parentId":
			r.parent = value.Str
		case "timestamp":
			r.timestamp = value.Str
		case "agentId":
			r.bySubagent = value.Str != ""
		case "data":
			r.data = value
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

// text returns a string of the record's data, or "".
func (r record) text(path string) string { return r.data.Get(path).Str }

// Record implements client.Client. A hook's output is also in hook.end, whether or not the model gets it.
// A prompt that Esc takes back is cut from the file; one that stays is followed by a reply, an error or an abort.
func (Client) Record(line []byte, chain bool) client.Record {
	if !chain && !transcript.HasAny(line, `"user.message"`, `"tool.execution_complete"`, `"assistant.message"`, `"session.error"`) {
		return client.Record{}
	}
	r := decodeLine(line)
	proof := client.Record{ID: r.id, Parent: r.parent}
	switch {
	case r.bySubagent:
	case r.kind == "user.message":
		proof.Mark, proof.Text = client.Given, r.text("content")+"\n"+r.text("transformedContent")
	case r.kind == "tool.execution_complete":
		proof.Mark, proof.Text = client.Given, r.text("result.content")
	case r.kind == "assistant.message" && r.text("model") != "": // The client writes some itself.
		proof.Mark = client.Replied
	case r.kind == "session.error", r.kind == "abort":
		proof.Mark, proof.Resets = client.Errored, client.ResetTime(r.text("message"), transcript.ParseTime(r.timestamp).Local())
	}
	return proof
}
