package rig

import (
	"encoding/json"
	"fmt"
	"net/http"
	"strconv"
	"strings"
)

const outputTokens = 5

// An answer writes one reply in the format of the API that asked.
type answer struct {
	Reply
	rw     http.ResponseWriter
	gone   <-chan struct{}
	id     string
	stream bool
	google bool
}

func apiAt(path string) func(*answer) {
	switch {
	case strings.HasSuffix(path, "/messages"):
		return (*answer).messages
	case strings.HasSuffix(path, "/responses"):
		return (*answer).responses
	case strings.HasSuffix(path, "/chat/completions"):
		return (*answer).chat
	case strings.HasSuffix(strings.ToLower(path), "generatecontent"):
		return (*answer).gemini
	}
	return nil
}

func encode(v any) string {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return string(data)
}

func (a *answer) whole(status int, v object) {
	a.rw.Header().Set("Content-Type", "application/json")
	a.rw.WriteHeader(status)
	fmt.Fprint(a.rw, encode(v))
}

// event sends one server-sent event, named if the API names them.
func (a *answer) event(name string, v object) {
	a.rw.Header().Set("Content-Type", "text/event-stream")
	if name != "" {
		v["type"] = name
		fmt.Fprintf(a.rw, "event: %s\n", name)
	}
	fmt.Fprintf(a.rw, "data: %s\n\n", encode(v))
}

func (a *answer) pause() {
	if a.midway != nil {
		_ = http.NewResponseController(a.rw).Flush()
		a.midway.hold(a.gone)
	}
}

func (a *answer) callID(i int) string { return a.id + "_" + strconv.Itoa(i) }

// fail sends one error that all four APIs' clients understand.
func (a *answer) fail() {
	cause := object{"type": "invalid_request_error", "message": "scripted failure", "code": strconv.Itoa(a.status)}
	if a.limit {
		cause["type"], cause["message"] = "usage_limit_reached", "The usage limit has been reached"
		if a.google {
			cause["message"] = "Quota exceeded. Please retry in 7200s" // Gemini CLI would retry after a shorter wait.
		}
		a.rw.Header().Set("X-Should-Retry", "false")
		if a.window != "" {
			a.rw.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
			a.rw.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", string(a.window))
		}
		if !a.resets.IsZero() {
			cause["resets_at"] = a.resets.Unix()
			a.rw.Header().Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(a.resets.Unix(), 10))
		}
	}
	a.whole(a.status, object{"type": "error", "error": cause})
}

// messages speaks Anthropic's Messages API.
func (a *answer) messages() {
	stop, blocks := "end_turn", []object{}
	if a.text != "" {
		blocks = append(blocks, object{"type": "text", "text": a.text})
	}
	for i, c := range a.calls {
		stop = "tool_use"
		blocks = append(blocks, object{"type": "tool_use", "id": "toolu_" + a.callID(i), "name": c.name, "input": c.input})
	}
	usage := object{"input_tokens": a.tokens, "output_tokens": outputTokens}
	message := object{"id": "msg_" + a.id, "type": "message", "role": "assistant", "model": "scripted", "content": []object{}, "usage": usage}
	if !a.stream {
		message["content"], message["stop_reason"] = blocks, stop
		a.whole(http.StatusOK, message)
		return
	}
	a.event("message_start", object{"message": message})
	for i, block := range blocks {
		var delta object
		if block["type"] == "text" {
			delta, block["text"] = object{"type": "text_delta", "text": a.text}, ""
		} else {
			delta = object{"type": "input_json_delta", "partial_json": encode(block["input"])}
			block["input"] = object{}
		}
		a.event("content_block_start", object{"index": i, "content_block": block})
		a.event("content_block_delta", object{"index": i, "delta": delta})
		a.event("content_block_stop", object{"index": i})
		a.pause()
	}
	a.event("message_delta", object{"delta": object{"stop_reason": stop}, "usage": usage})
	a.event("message_stop", object{})
}

// responses speaks OpenAI's Responses API.
func (a *answer) responses() {
	response := object{"id": "resp_" + a.id}
	a.event("response.created", object{"response": response})
	if a.text != "" {
		item := object{"type": "message", "id": "msg_" + a.id, "role": "assistant", "content": []object{}}
		a.event("response.output_item.added", object{"item": item})
		a.event("response.output_text.delta", object{"item_id": item["id"], "delta": a.text})
		item["content"] = []object{{"type": "output_text", "text": a.text}}
		a.event("response.output_item.done", object{"item": item})
	}
	a.pause()
	for i, c := range a.calls {
		item := object{"type": "function_call", "call_id": "call_" + a.callID(i), "name": c.name, "arguments": encode(c.input)}
		if namespace, name, ok := strings.Cut(c.name, "."); ok {
			item["namespace"], item["name"] = namespace, name
		}
		a.event("response.output_item.done", object{"item": item})
	}
	response["usage"] = object{"input_tokens": a.tokens, "output_tokens": outputTokens, "total_tokens": a.tokens + outputTokens}
	a.event("response.completed", object{"response": response})
}

// chat speaks OpenAI's Chat Completions API.
func (a *answer) chat() {
	finish, message := "stop", object{"role": "assistant"}
	var calls []object
	for i, c := range a.calls {
		calls = append(calls, object{
			"index": i, "id": "call_" + a.callID(i), "type": "function",
			"function": object{"name": c.name, "arguments": encode(c.input)},
		})
		finish, message["tool_calls"] = "tool_calls", calls
	}
	completion := func(choice object) object {
		choice["index"] = 0
		usage := object{"prompt_tokens": a.tokens, "completion_tokens": outputTokens, "total_tokens": a.tokens + outputTokens}
		return object{"id": "chat_" + a.id, "model": "scripted", "choices": []object{choice}, "usage": usage}
	}
	if !a.stream {
		message["content"] = a.text
		a.whole(http.StatusOK, completion(object{"message": message, "finish_reason": finish}))
		return
	}
	a.event("", completion(object{"delta": object{"role": "assistant", "content": a.text}}))
	a.pause()
	a.event("", completion(object{"delta": message, "finish_reason": finish}))
	fmt.Fprint(a.rw, "data: [DONE]\n\n")
}

// gemini speaks Google's Gemini API.
func (a *answer) gemini() {
	parts := []object{{"text": a.text}}
	for _, c := range a.calls {
		parts = append(parts, object{"functionCall": object{"name": c.name, "args": c.input}})
	}
	if a.midway != nil && a.stream {
		a.event("", object{"candidates": []object{{"content": object{"role": "model", "parts": parts[:1]}}}})
		a.pause()
		parts[0]["text"] = ""
	}
	last := object{
		"candidates":    []object{{"content": object{"role": "model", "parts": parts}, "finishReason": "STOP"}},
		"usageMetadata": object{"promptTokenCount": a.tokens, "candidatesTokenCount": outputTokens, "totalTokenCount": a.tokens + outputTokens},
	}
	if a.stream {
		a.event("", last)
	} else {
		a.whole(http.StatusOK, last)
	}
}
