package codex

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"

	"handoff/internal/client"
)

func completed(item string) string {
	return `{"type":"event_msg","payload":{"type":"item_completed","item":{` + item + "}}}\n"
}

func functionCall(id, name, arguments string) string {
	return fmt.Sprintf(`{"type":"response_item","payload":{"type":"function_call","call_id":%q,"name":%q,"arguments":%q}}`+"\n", id, name, arguments)
}

func session() string {
	return `{"type":"session_meta","payload":{"cwd":"/shop"}}` + "\n" + `{"type":"from-the-future","payload":"compacted"}` + "\n" +
		`{"type":"response_item","payload":{"type":"message","role":"user","content":[{"text":"# AGENTS.md"}]}}` + "\n" +
		completed(`"type":"UserMessage","content":[{"text":"Add coupons"}]`) +
		completed(`"type":"UserMessage","content":[{"text":"$handoff auto"}]`) +
		completed(`"type":"AgentMessage","content":[{"text":"On it"}]`) +
		functionCall("a", "update_plan", `{"plan":[{"step":"Form","status":"in_progress"}]}`) +
		completed(`"type":"FileChange","status":"completed","changes":{"/shop/a.go":{"type":"add"}}`) +
		functionCall("b", "exec_command", `{"cmd":"cat .env; false"}`) +
		completed(`"type":"CommandExecution","id":"b","command":["sh","-c","cat .env; false"],"exit_code":1,"aggregated_output":"HOST=db"`) +
		functionCall("c", "exec_command", `{"cmd":"serve"}`) +
		`{"type":"response_item","payload":{"type":"function_call_output","call_id":"c","output":"Process running with session ID 5"}}` + "\n"
}

func TestHistory(t *testing.T) {
	h, err := Client{}.History(strings.NewReader(session() + `{"type":"event_msg","payload":{"type":"item_completed","it`))
	failure := &client.Run{ID: "b", Command: "cat .env; false", Output: "HOST=[REDACTED]", Ended: true, Failed: true}
	want := &client.History{Dir: "/shop", Goal: "Add coupons", Said: []string{"On it"}, Tasks: []client.Task{{Text: "Form", Status: "in_progress"}},
		Files: []string{"/shop/a.go"}, Runs: []*client.Run{failure, {ID: "c", Command: "serve"}}, Failure: failure,
		Jobs: []client.Open{{ID: "c", Text: "serve"}}, Exposed: []string{"HOST=db"}}
	if err != nil || !reflect.DeepEqual(h, want) {
		t.Errorf("got  %+v\nwant %+v\n%v", h, want, err)
	}
}

func FuzzHistory(f *testing.F) {
	f.Add(session())
	f.Add(completed(`"type":"CommandExecution","command":[]`))
	f.Fuzz(func(t *testing.T, text string) {
		h, err := Client{}.History(strings.NewReader(completed(`"type":"UserMessage","content":[{"text":"first"}]`) + text))
		if err != nil || h.Goal != "first" {
			t.Errorf("the goal is %q: %v", h.Goal, err)
		}
	})
}

func TestAfresh(t *testing.T) {
	for _, args := range [][]string{{"resume", "--last", "-m", "big"}, {"-m", "big", "resume", "an-id", "a prompt"}} {
		if got := (Client{}).FreshArgs(args); !slices.Equal(got, []string{"-m", "big"}) {
			t.Errorf("%q became %q", args, got)
		}
	}
}
