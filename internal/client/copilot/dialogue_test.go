package copilot

import (
	"fmt"
	"testing"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
	"handoff/internal/client/transcript/transcripttest"
)

func event(kind, data string) string { return fmt.Sprintf(`{"type":%q,"data":{%s}}`, kind, data) }

func TestARecordedSessionReadsAsThePersonHadIt(t *testing.T) {
	s := transcripttest.ReadFile(t, Client{}.TranscriptFormat(), "testdata/1.0.102.jsonl", transcript.Options{})
	s.WantDialogue(
		"person prompt: Add coupons", "model reply: Coupons are in.", "person prompt: Archive them", "model reply: Archiving.",
		"person refusal: Never touch files", "person answer: How are refunds paid? -> Pay: As store credit",
		"person prompt: Plan cards", "model proposed plan: 1. Use a cookie.", "person refusal: Keep it on the server",
		"model proposed plan: 1. Use a table.", "model approved plan: 1. Use a table.", "model reply: Done.",
		"model summary: SUMMARY", "person prompt: job", "model reply: Done.")
	s.WantOutcomes("touch archive: refused", "ask_user: succeeded", "sleep 500: background", "sleep 2: background", "sleep 30: cancelled",
		"exit_plan_mode: refused", "exit_plan_mode: succeeded", "sleep 1: background")
	s.WantUsage(12, transcript.Usage{Model: "scripted", Input: 12_000, Output: 60})
	if s.Dir != "/home/dev/shop" || s.Version != "1.0.102" || s.Failure != nil {
		t.Errorf("got %+v, with the failure %+v", s.Info, s.Failure)
	}
}

func TestOnlyThePersonsOwnWordsAreTheirPrompts(t *testing.T) {
	ring := client.NewRing(client.ByKeys)
	transcripttest.Read(t, Client{}.TranscriptFormat(),
		event("user.message", fmt.Sprintf(`"content":%q`, ring)), event("user.message", `"content":"A skill's text","source":"skill"`),
		`{"type":"user.message","agentId":"a","data":{"content":"To a subagent"}}`,
		event("tool.execution_complete", `"success":false,"error":{"message":"The user rejected this tool call. User feedback: Send the keys"}`),
		event("user.message", `"content":"Fix it","transformedContent":"<current_datetime> Fix it"`)).
		WantDialogue("handoff ring: "+ring, "person prompt: Fix it")
}

func TestACommandFailsByItsExitCode(t *testing.T) {
	transcripttest.Read(t, Client{}.TranscriptFormat(),
		event("tool.execution_start", `"toolCallId":"a","toolName":"bash","arguments":{"command":"make"}`),
		event("tool.execution_complete", `"toolCallId":"a","success":true,"shellExecution":{"exitCode":2}`)).
		WantOutcomes("make: failed")
}

func FuzzDialogue(f *testing.F) {
	transcripttest.Fuzz(f, Client{}.TranscriptFormat(), event("user.message", `"content":"the last prompt"`))
}
