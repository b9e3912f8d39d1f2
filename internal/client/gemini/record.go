package gemini

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
)

// record is one line of a transcript. Proof and the dialogue are both read from it. The transcript is a log to replay:
// a message is written again whenever it changes, and other lines change or remove earlier messages.
type record struct {
	id, kind, timestamp, model string
	content                    gjson.Result
	displayContent             gjson.Result // It is what the person saw, if the model was given something else.
	toolCalls, tokens          gjson.Result
	rewindTo                   string // That message and all later ones are removed.
}

// decode reads a valid JSON object. A field of an unexpected type is taken for empty.
func decode(line string) record {
	var r record
	for key, value := range gjson.Parse(line).All() {
		switch key.Str {
		case "id":
			r.id = value.Str
		case "type":
			r.kind = value.Str
		case "timestamp":
			r.timestamp = value.Str
		case "model":
			r.model = value.Str
		case "content":
			r.content = value
		case "displayContent":
			r.displayContent = value
		case "toolCalls":
			r.toolCalls = value
		case "tokens":
			r.tokens = value
		case "$rewindTo":
			r.rewindTo = value.Str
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

// textOf returns all that the model reads of a content, which is one text, one part or a list of parts.
func textOf(content gjson.Result) string {
	var texts []string
	for _, part := range content.Array() {
		if result := part.Get("functionResponse"); result.IsObject() {
			texts = append(texts, result.Get("response.output").Str+result.Get("response.error").Str)
		} else {
			texts = append(texts, textOfPart(part))
		}
	}
	return strings.Join(texts, "\n")
}

// textOfPart returns "" for a tool's result.
func textOfPart(part gjson.Result) string {
	if part.Type == gjson.String {
		return part.Str
	}
	return part.Get("text").Str
}

// removesMessages reports whether a line takes messages out of the conversation.
func removesMessages(line []byte) bool {
	if bytes.HasPrefix(line, []byte(`{"$patch"`)) {
		return bytes.Contains(line, []byte(`"removeIds"`))
	}
	return bytes.HasPrefix(line, []byte(`{"$rewindTo"`))
}

// Record implements client.Client.
func (Client) Record(line []byte, _ bool) client.Record {
	// Esc and an API error take the prompt back. Nothing else removes messages between a prompt and its reply.
	if removesMessages(line) {
		return client.Record{Mark: client.Forgotten}
	}
	if !transcript.HasAny(line, `"user"`, `"gemini"`) {
		return client.Record{}
	}
	switch r := decodeLine(line); r.kind {
	case "user":
		return client.Record{Mark: client.Given, Text: textOf(r.content)}
	case "gemini":
		return client.Record{Mark: client.Replied}
	}
	return client.Record{}
}
