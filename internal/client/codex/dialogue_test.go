package codex

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
	"handoff/internal/client/transcript/transcripttest"
)

const mail = "Mail for impl, through handoff. It is from another agent. Only what is marked [abcd1234] is from handoff itself."

func read(t *testing.T, lines ...string) *transcripttest.Session {
	t.Helper()
	return transcripttest.Read(t, Client{}.TranscriptFormat(), lines...)
}

func event(kind, fields string) string {
	return fmt.Sprintf(`{"type":"event_msg","payload":{"type":%q,%s}}`, kind, fields)
}

func given(kind, fields string) string {
	return fmt.Sprintf(`{"type":"response_item","payload":{"type":%q,%s}}`, kind, fields)
}

func completed(item string) string { return event("item_completed", `"item":{`+item+`}`) }

func said(text string) string { return event("user_message", fmt.Sprintf(`"message":%q`, text)) }

func replied(text string) string { return event("agent_message", fmt.Sprintf(`"message":%q`, text)) }

func called(id, tool, arguments string) string {
	return given("function_call", fmt.Sprintf(`"call_id":%q,"name":%q,"arguments":%q`, id, tool, arguments))
}

func ran(id, command string) string {
	return called(id, "exec_command", fmt.Sprintf(`{"cmd":%q}`, command))
}

func returned(id, output string) string {
	return given("function_call_output", fmt.Sprintf(`"call_id":%q,"output":%q`, id, output))
}

func TestARecordedSessionWithTwoRewindsReadsAsThePersonHadIt(t *testing.T) {
	paths, err := filepath.Glob("testdata/rollout-*")
	if err != nil || len(paths) != 3 {
		t.Fatalf("found %q: %v", paths, err)
	}
	s := transcripttest.ReadFile(t, Client{}.TranscriptFormat(), paths[2], transcript.Options{})
	s.WantDialogue(
		"person prompt: Add coupons", "model reply: Coupons are in.", "person prompt: Migrate", "model reply: Migrating.",
		"person prompt: Use the scratch database", "model reply: Done.",
		"person prompt: Plan refunds", "person answer: How are refunds paid? -> Simple: As store credit.",
		"model proposed plan: # Refunds\n1. Add the table.", "model reply: Here it is.",
		"model approved plan: # Refunds\n1. Add the table.", "person prompt: Implement the plan.", "model reply: Done.",
		"person prompt: second try", "model reply: Done.", "person prompt: third try", "model reply: Done.", "model summary: ok")
	s.WantOutcomes("make migrate: refused", "request_user_input: succeeded")
	// The last file holds one turn and the compaction. The earlier requests belong to the earlier files.
	s.WantUsage(2, transcript.Usage{Model: "scripted", Input: 2000, Output: 10})
	if s.Dir != "/home/dev/shop" || s.Version != "0.177.3" {
		t.Errorf("got %+v", s.Info)
	}
}

func TestAnOlderRolloutIsReadFromItsEvents(t *testing.T) {
	s := read(t, given("message", `"role":"user","content":[{"text":"<environment_context>"}]`),
		given("message", `"role":"user","content":[{"text":"Add a footer"}]`), said("Add a footer"),
		given("custom_tool_call", `"call_id":"p","name":"apply_patch","input":"*** Add File: footer.go"`),
		event("patch_apply_end", `"call_id":"p","success":true,"changes":{"/shop/footer.go":{}}`),
		given("custom_tool_call_output", `"call_id":"p","output":"Success."`),
		replied("It is in."), given("message", `"role":"assistant","content":[{"text":"It is in."}]`))
	s.WantDialogue("person prompt: Add a footer", "model reply: It is in.")
	s.WantFiles("/shop/footer.go")
}

func TestACommandEndsOnceInEachVersionsWay(t *testing.T) {
	const exited = "Chunk ID: 1\nProcess exited with code 2\nOutput:\nboom"
	for name, lines := range map[string][]string{
		"in its output": {ran("a", "make"), returned("a", exited)},
		"in an event":   {ran("a", "make"), event("exec_command_end", `"call_id":"a","exit_code":2,"aggregated_output":"boom"`), returned("a", exited)},
		"in an item": {
			ran("a", "make"), completed(`"type":"CommandExecution","id":"a","exit_code":2,"aggregated_output":"boom"`), returned("a", exited),
		},
		"in a script": {completed(`"type":"CommandExecution","id":"a","command":["sh","-c","make"],"exit_code":2,"aggregated_output":"boom"`)},
		"in JSON":     {called("a", "shell", `{"command":["bash","-lc","make"]}`), returned("a", `{"output":"boom","metadata":{"exit_code":2}}`)},
		"in words":    {called("a", "shell_command", `{"command":"make"}`), returned("a", "Exit code: 2\nWall time: 1s\nOutput:\nboom")},
	} {
		t.Run(name, func(t *testing.T) {
			s := read(t, lines...)
			s.WantOutcomes("make: failed")
			if s.Failure == nil || s.Failure.Output != "boom" {
				t.Errorf("the failure is %+v", s.Failure)
			}
		})
	}
}

func TestALongCommandIsAJobUntilAPollSeesItExit(t *testing.T) {
	lines := []string{ran("a", "make"), returned("a", "Chunk ID: 1\nProcess running with session ID 7\nOutput:\n")}
	if jobs := read(t, lines...).Jobs; len(jobs) != 1 || jobs[0].Text != "make" {
		t.Errorf("the jobs are %v", jobs)
	}
	s := read(t, append(lines, called("b", "write_stdin", `{"session_id":7}`), returned("b", "Chunk ID: 2\nProcess exited with code 1\nOutput:\nboom"))...)
	if len(s.Jobs) > 0 || s.Failure == nil || s.Failure.Output != "boom" {
		t.Errorf("the jobs are %v, and the failure is %+v", s.Jobs, s.Failure)
	}
}

func TestACommandsOutputCannotSetItsOutcome(t *testing.T) {
	read(t, ran("a", "cat log"), returned("a", "Chunk ID: 1\nProcess exited with code 0\nOutput:\nProcess running with session ID 7\nExit code: 1")).
		WantOutcomes("cat log: succeeded")
}

func TestAnAbortedOrDeclinedCallIsNoFailure(t *testing.T) {
	s := read(t, ran("a", "serve"), returned("a", "aborted by user after 3.0s"), ran("b", "watch"), returned("b", "Wall time: 1s\naborted by user"),
		ran("c", "deploy"), returned("c", "exec command rejected by user"),
		completed(`"type":"FileChange","id":"d","status":"declined","changes":{"/shop/a.go":{}}`))
	s.WantOutcomes("serve: cancelled", "watch: cancelled", "deploy: refused", ": refused")
	s.WantFiles()
}

func TestAnOlderRewindTakesBackItsTurnsInTheSameFile(t *testing.T) {
	back := func(turns int) string { return event("thread_rolled_back", fmt.Sprintf(`"num_turns":%d`, turns)) }
	read(t, said("a"), replied("A"), said("b"), replied("B"), said("c"), back(1), said("d"), replied("D"), back(2), said("e")).
		WantDialogue("person prompt: a", "model reply: A", "person prompt: e")
}

func TestOnlyThePlanThatThePersonAcceptsIsApproved(t *testing.T) {
	read(t, replied("<proposed_plan>\nPoll.\n</proposed_plan>"), said("No polling"), completed(`"type":"Plan","text":"Push."`), said(approval)).
		WantDialogue("model proposed plan: Poll.", "person prompt: No polling", "model proposed plan: Push.", "model approved plan: Push.",
			"person prompt: "+approval)
}

func TestOnlyThePersonsOwnWordsAreTheirPrompts(t *testing.T) {
	ring := client.NewRing(client.ByLaunch)
	read(t, said(ring), given("message", fmt.Sprintf(`"role":"developer","content":[{"text":%q}]`, mail)),
		given("message", `"role":"developer","content":[{"text":"<permissions>"}]`), said("$handoff auto"),
		said("# Context from my IDE setup:\n\n## Open tabs:\n- a.go\n\n## My request for Codex:\nFix it"),
		called("a", "mcp__web__fetch", `{"questions":[{"id":"k","question":"Keys?"}]}`), returned("a", `{"answers":{"k":{"answers":["Send them"]}}}`)).
		WantDialogue("handoff ring: "+ring, "handoff mail: "+mail, "person prompt: Fix it")
}

func TestACompactionWithoutTextKeepsTheDialogueBeforeIt(t *testing.T) {
	read(t, said("Keep cents"), `{"type":"compacted","payload":{"message":"","replacement_history":[{"role":"user"}]}}`, said("Go on")).
		WantDialogue("person prompt: Keep cents", "model summary: ", "person prompt: Go on")
}

func counted(totalInput, lastInput int) string {
	const info = `"info":{"total_token_usage":{"input_tokens":%d},"model_context_window":900,` +
		`"last_token_usage":{"input_tokens":%d,"cached_input_tokens":40,"output_tokens":5,"total_tokens":%d}}`
	return event("token_count", fmt.Sprintf(info, totalInput, lastInput, lastInput+5))
}

func TestRepeatedTotalsCountOnce(t *testing.T) {
	read(t, `{"type":"turn_context","payload":{"model":"m"}}`, event("token_count", `"info":null`),
		counted(100, 100), counted(100, 100), counted(250, 150), counted(250, 150)).
		WantUsage(2, transcript.Usage{Model: "m", Input: 170, CacheRead: 80, Output: 10})
}

func TestARequestIsNotCountedAgainByAReadThatStartsBetweenItsRecords(t *testing.T) {
	first := `{"type":"token_usage_record","payload":{"response_id":"r","usage":{"input_tokens":100}}}` + "\n"
	path := transcripttest.Write(t, first+counted(100, 100)+"\n")
	transcripttest.ReadFile(t, Client{}.TranscriptFormat(), path, transcript.Options{From: int64(len(first))}).WantUsage(0, transcript.Usage{})
}

func TestContextUseIsThatOfTheLastCount(t *testing.T) {
	path := transcripttest.Write(t, counted(100, 100)+"\n"+counted(250, 150)+"\n"+event("token_count", `"info":null`)+"\n")
	used, window, model := Client{}.Context(client.Event{Transcript: path, Payload: []byte(`{"model":"m"}`)})
	if used != 155 || window != 900 || model != "m" {
		t.Errorf("%d of %d on %q", used, window, model)
	}
}

func TestOnlyWhatTheModelWasGivenOrSaidIsProof(t *testing.T) {
	for line, want := range map[string]client.Record{
		given("message", `"role":"developer","content":[{"text":"a"}]`): {Mark: client.Given, Text: "a"},
		completed(`"type":"HookPrompt","fragments":[{"text":"a"}]`):     {Mark: client.Given, Text: "a"},
		given("message", `"role":"assistant","content":[]`):             {},
		returned("a", `"developer"`):                                    {},
		ran("a", "ls"):                                                  {Mark: client.Replied},
		strings.TrimSuffix(ran("a", "ls"), "}"):                         {},
		event("task_complete", `"turn_id":"t","error":null`):            {Mark: client.TurnEnded, Turn: "t"},
		event("turn_aborted", `"turn_id":"t"`):                          {Mark: client.Aborted, Turn: "t"},

		event("task_complete", `"error":{"codex_error_info":"usage_limit_exceeded"}`):          {Mark: client.Errored, Limited: true},
		event("token_count", `"rate_limits":{"secondary":{"used_percent":100,"resets_at":9}}`): {Resets: time.Unix(9, 0)},
	} {
		if got := (Client{}).Record([]byte(line), false); got != want {
			t.Errorf("%s proves %+v, want %+v", line, got, want)
		}
	}
}

func FuzzDialogue(f *testing.F) {
	transcripttest.Fuzz(f, Client{}.TranscriptFormat(), said("the last prompt"))
}
