package claude

import (
	"strings"

	"github.com/tidwall/gjson"
)

// block is one part of a message.
type block struct {
	kind, text string
	id, tool   string // They name a call, or the call to which a result belongs.
	isError    bool
	input      gjson.Result
	content    gjson.Result
}

// blocksOf returns the blocks of a content, or none if that is plain text.
func blocksOf(content gjson.Result) []block {
	if !content.IsArray() {
		return nil
	}
	var blocks []block
	for object := range content.Values() {
		var b block
		for key, value := range object.All() {
			switch key.Str {
			case "type":
				b.kind = value.Str
			case "text":
				b.text = value.Str
			case "id", "tool_use_id":
				b.id = value.Str
			case "name":
				b.tool = value.Str
			case "is_error":
				b.isError = value.Bool()
			case "input":
				b.input = value
			case "content":
				b.content = value
			}
		}
		blocks = append(blocks, b)
	}
	return blocks
}

// textOf returns all the text of a content, which is one string or a list of blocks.
func textOf(content gjson.Result) string {
	if content.Type == gjson.String {
		return content.Str
	}
	var texts []string
	for _, b := range blocksOf(content) {
		if b.kind == "text" {
			texts = append(texts, b.text)
		}
	}
	return strings.Join(texts, "\n")
}

// typedText returns the text of a prompt, without what the client or an editor put in front of it.
func typedText(content gjson.Result, blocks []block) string {
	if content.Type == gjson.String {
		return withoutAdditions(content.Str)
	}
	var texts []string
	for _, b := range blocks {
		if text := withoutAdditions(b.text); b.kind == "text" && text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

// withoutAdditions drops the tagged passages at the start of a text, which no person typed.
func withoutAdditions(text string) string {
	for {
		text = strings.TrimSpace(text)
		if !hasAnyPrefix(text, "<system-reminder>", "<system_instruction>", "<ide_") {
			return text
		}
		tag, _, _ := strings.Cut(text[1:], ">")
		_, text, _ = strings.Cut(text, "</"+tag+">")
	}
}
