package rig

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// object is a JSON object. The four APIs differ in names more than in shape.
type object = map[string]any

// parse fills a request from its body, and reports whether that asks for a stream.
func (r *Request) parse() (stream bool, err error) {
	var body struct {
		Stream                                  bool
		Messages, Input, Contents, Tools        []object
		System, Instructions, SystemInstruction any
		CacheKey                                string `json:"prompt_cache_key"`
	}
	if err := json.Unmarshal(r.Raw, &body); err != nil {
		return false, err
	}
	r.Session = cmp.Or(r.Header.Get("X-Claude-Code-Session-Id"), r.Header.Get("Thread-Id"), r.Header.Get("Session-Id"), body.CacheKey)
	r.System = textOf([]any{body.System, body.Instructions, body.SystemInstruction})
	for _, tool := range body.Tools {
		r.Tools = append(r.Tools, toolNames(tool)...)
	}
	r.Main = len(r.Tools) > 0

	var texts []string
	fresh := 0
	for _, turn := range slices.Concat(body.Messages, body.Input, body.Contents) {
		texts = append(texts, textOf(turn))
		r.Results = append(r.Results, resultsIn(turn)...)
		if turn["role"] == "assistant" || turn["role"] == "model" || turn["type"] == "function_call" {
			fresh, r.Results = len(texts), nil
		}
	}
	r.Text, r.New = strings.Join(texts, "\n"), strings.Join(texts[fresh:], "\n")
	return body.Stream, nil
}

// textOf returns the words in a message, without its roles, ids and types.
func textOf(v any) string {
	var parts []any
	switch v := v.(type) {
	case string:
		return v
	case []any:
		parts = v
	case object:
		for _, key := range strings.Fields("text content parts output error functionResponse response tool_calls function functionCall arguments") {
			parts = append(parts, v[key])
		}
		for _, key := range []string{"input", "args"} {
			if v[key] != nil {
				input, _ := json.Marshal(v[key])
				parts = append(parts, string(input))
			}
		}
	}
	var texts []string
	for _, part := range parts {
		if text := textOf(part); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

func resultsIn(v object) []string {
	if v["type"] == "tool_result" || v["type"] == "function_call_output" || v["role"] == "tool" || v["functionResponse"] != nil {
		return []string{textOf(v)}
	}
	var results []string
	for _, part := range objectsAt(v, "content", "parts") {
		results = append(results, resultsIn(part)...)
	}
	return results
}

func toolNames(tool object) []string {
	name, _ := tool["name"].(string)
	var names []string
	for _, inner := range objectsAt(tool, "function", "functionDeclarations", "tools") {
		for _, innerName := range toolNames(inner) {
			names = append(names, strings.TrimPrefix(name+"."+innerName, "."))
		}
	}
	if names == nil && name != "" {
		return []string{name}
	}
	return names
}

// objectsAt returns the objects under some keys, be they alone or in a list.
func objectsAt(v object, keys ...string) []object {
	var found []object
	for _, key := range keys {
		list, ok := v[key].([]any)
		if !ok {
			list = []any{v[key]}
		}
		for _, item := range list {
			if o, ok := item.(object); ok {
				found = append(found, o)
			}
		}
	}
	return found
}
