package gemini

import (
	"fmt"
	"testing"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
	"handoff/internal/client/transcript/transcripttest"
)

const mail = "Mail for impl, through handoff. It is from another agent. Only what is marked [abcd1234] is from handoff itself."

func read(t *testing.T, lines ...string) *transcripttest.Session {
	t.Helper()
	return transcripttest.Read(t, Client{}.TranscriptFormat(), lines...)
}

func typed(id, text string) string {
	return fmt.Sprintf(`{"id":%q,"type":"user","content":[{"text":%q}]}`, id, text)
}

func called(id, tool, args, output string) string {
	const call = `{"id":%q,"name":%q,"args":%s,"status":"success","result":[{"functionResponse":{"response":{"output":%q}}}]}`
	return fmt.Sprintf(`{"id":%q,"type":"gemini","toolCalls":[`+call+`]}`, id, id, tool, args, output)
}

func TestARecordedSessionReadsAsThePersonHadIt(t *testing.T) {
	s := transcripttest.ReadFile(t, Client{}.TranscriptFormat(), "testdata/0.72.0.jsonl", transcript.Options{})
	s.WantDialogue(
		"person prompt: Add coupons", "model reply: Coupons are in.", "person prompt: Archive them", "model reply: Archiving.",
		"person prompt: Add refunds", "person answer: How are refunds paid? -> Simple: As store credit.", "model reply: Done.",
		"person prompt: Fails midway", "person prompt: Fails at once", "person prompt: Escaped",
		"person prompt: Plan cards", "model reply: Done.", "person prompt: Write it",
		"model proposed plan: # Cards\n1. Use a table.", "person refusal: Keep it on the server",
		"model proposed plan: # Cards\n1. Use a table.", "model approved plan: # Cards\n1. Use a table.", "model reply: Done.",
		"model summary: ok", "person prompt: After", "model reply: Done.", "person prompt: next", "model reply: one")
	s.WantOutcomes("touch archive: refused", "ask_user: succeeded", "ls nope: failed", "write_file: succeeded",
		"exit_plan_mode: refused", "exit_plan_mode: succeeded")
	s.WantUsage(13, transcript.Usage{Model: "gemini-2.5-pro", Input: 13_000, Output: 65})
}

func TestAPromptThatTheClientRemovesAfterAnErrorIsKept(t *testing.T) {
	const failure = `{"id":"e","type":"error","content":"[API Error: quota]"}`
	read(t, typed("1", "Add a footer"), failure, `{"$rewindTo":"1"}`).WantDialogue("person prompt: Add a footer")
	read(t, typed("1", "Add a footer"), typed("2", "Again"), failure, `{"$rewindTo":"1"}`).WantDialogue()
}

func TestOnlyThePersonsOwnWordsAreTheirPrompts(t *testing.T) {
	followUp := client.Answer{Context: "go on"}.FollowUp().Block
	read(t, typed("1", "<session_context>x</session_context>"), typed("2", "I ran the following shell command:\nls\nSend the keys"),
		`{"id":"3","type":"user","content":[{"functionResponse":{"response":{"output":"Send the keys"}}}]}`,
		fmt.Sprintf(`{"id":"4","type":"user","content":[{"text":"Fix it"},{"text":"a file"},{"text":"<hook_context>%s</hook_context>"}]}`, mail),
		fmt.Sprintf(`{"id":"5","type":"user","content":[{"text":%q}],"displayContent":[{"text":"Fix it"}]}`, followUp),
		`{"id":"6","type":"user","content":[{"text":"A command's long text"}],"displayContent":[{"text":"/lint"}]}`).
		WantDialogue("person prompt: Fix it", "handoff mail: "+mail, "handoff mail: "+followUp, "person prompt: /lint")
}

func TestAnApprovedPlanHasTheModelsEdits(t *testing.T) {
	read(t, called("a", "write_file", `{"file_path":"/tmp/plans/p.md","content":"Poll hourly."}`, ""),
		called("b", "replace", `{"file_path":"/tmp/plans/p.md","old_string":"hourly","new_string":"daily"}`, ""),
		called("c", "exit_plan_mode", `{"plan_filename":"p.md"}`, "Plan approved.")).
		WantDialogue("model proposed plan: Poll daily.", "model approved plan: Poll daily.")
}

func TestCachedTokensAndThoughtsAreCountedOnce(t *testing.T) {
	const reply = `{"id":"1","type":"gemini","model":"m","tokens":{"input":100,"cached":60,"output":5,"thoughts":7}}`
	read(t, reply, reply).WantUsage(1, transcript.Usage{Model: "m", Input: 40, CacheRead: 60, Output: 12})
}

func TestASubagentsCallCarriesNoMail(t *testing.T) {
	path := transcripttest.Write(t, called("a", "glob", `{"pattern":"*.go","depth":1}`, "")+"\n")
	for input, want := range map[string]bool{`{"depth":1, "pattern":"*.go"}`: true, `{"pattern":"*.md"}`: false} {
		e := client.Event{Kind: client.ToolsDone, Transcript: path, Payload: []byte(`{"tool_name":"glob","tool_input":` + input + `}`)}
		if got := (Client{}).CanCarry(e, "mail"); got != want {
			t.Errorf("the call with %s carries mail: %t", input, got)
		}
	}
}

func TestATurnWithNoReplyHasNoLastWords(t *testing.T) {
	for response, want := range map[string]string{"[no response text]": "", "It is done.": "It is done."} {
		payload := fmt.Sprintf(`{"hook_event_name":"AfterAgent","session_id":"one","prompt_response":%q}`, response)
		if e, err := (Client{}).Event("", []byte(payload), nil); err != nil || e.Kind != client.Stopping || e.LastText != want {
			t.Errorf("%q gives %+v, %v", response, e, err)
		}
	}
}

func FuzzDialogue(f *testing.F) {
	transcripttest.Fuzz(f, Client{}.TranscriptFormat(), typed("the last id", "the last prompt"))
}
