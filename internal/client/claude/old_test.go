package claude

import (
	"fmt"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"handoff/internal/client"
	"handoff/internal/platform/proc"
)

func said(text string) string {
	return fmt.Sprintf(`{"type":"user","cwd":"/shop","message":{"content":%q}}`+"\n", text)
}

func called(id, tool, input string) string {
	return fmt.Sprintf(`{"type":"assistant","message":{"content":[{"type":"tool_use","id":%q,"name":%q,"input":%s}]}}`+"\n", id, tool, input)
}

func returned(id, output string, failed bool, details string) string {
	return fmt.Sprintf(`{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":%q,"content":%q,"is_error":%t}]},"toolUseResult":{%s}}`+"\n",
		id, output, failed, details)
}

func session() string {
	return `{"type":"from-the-future","user":[1]}` + "\n" + said("<command-name>/clear</command-name>") + said(client.NewRing(client.ByKeys)) +
		said("<pasted_content id=\"1\">\nAdd coupons\n</pasted_content>") +
		`{"type":"user","isSidechain":true,"message":{"content":"a subagent's prompt"}}` + "\n" +
		`{"type":"user","origin":{"kind":"peer"},"message":{"content":"a peer's"}}` + "\r\n" +
		`{"type":"attachment","attachment":{"type":"queued_command","prompt":"and be quick"}}` + "\n" +
		called("a", "Edit", `{"file_path":"/shop/a.go","status":7}`) +
		called("b", "TodoWrite", `{"todos":[{"content":"Form","status":"pending"}]}`) +
		called("c", "Bash", `{"command":"make test"}`) + returned("c", "Exit code 2\nboom", true, "") +
		called("d", "Bash", `{"command":"serve"}`) + returned("d", "", false, `"backgroundTaskId":"j1"`) +
		called("e", "Bash", `{"command":"watch"}`) + returned("e", "", false, `"backgroundTaskId":"j2"`) +
		said("<task-notification><task-id>j1</task-id><status>completed</status></task-notification>") +
		called("f", "Read", `{"file_path":"/shop/.env"}`) + returned("f", "TOKEN=abcdefgh", false, "") +
		said("<command-message>handoff</command-message><command-name>/handoff:handoff</command-name><command-args>auto</command-args>") +
		called("g", "AskUserQuestion", `{"questions":[{"question":"Percent or amount?"}]}`)
}

func TestHistory(t *testing.T) {
	overlong := said(strings.Repeat("x", 9<<20))
	h, err := Client{}.History(strings.NewReader(overlong + session() + `{"type":"user","message":{"content":"torn`))
	if err != nil {
		t.Fatal(err)
	}
	failure := &client.Run{ID: "c", Command: "make test", Output: "Exit code 2\nboom", Ended: true, Failed: true}
	want := &client.History{Dir: "/shop", Goal: "Add coupons", Instructions: []string{"and be quick"}, Files: []string{"/shop/a.go"},
		Tasks: []client.Task{{Text: "Form", Status: "pending"}}, Failure: failure,
		Runs: []*client.Run{failure, {ID: "d", Command: "serve"}, {ID: "e", Command: "watch"}}, Jobs: []client.Open{{ID: "j2", Text: "watch"}},
		Questions: []client.Open{{ID: "g", Text: "Percent or amount?"}}, Exposed: []string{"TOKEN=abcdefgh"}}
	if !reflect.DeepEqual(h, want) {
		t.Errorf("got  %+v\nwant %+v", h, want)
	}
	h, _ = Client{}.History(strings.NewReader(session() + called("h", "Bash", `{"command":"make test"}`) + returned("h", "ok", false, "")))
	if !h.Mended {
		t.Error("the failing command has passed since")
	}
}

func FuzzHistory(f *testing.F) {
	f.Add(session())
	f.Add(`{"type":"user","message":{"content":[null,{"content":[{"content":""}]}]}}`)
	f.Fuzz(func(t *testing.T, text string) {
		h, err := Client{}.History(strings.NewReader(said("first") + text))
		if err != nil || h.Goal != "first" {
			t.Errorf("the goal is %q: %v", h.Goal, err)
		}
	})
}

func TestProjectFolders(t *testing.T) {
	name := func(dir string) string { return filepath.Base(projectDir(proc.Env{"HOME=/h"}, dir)) }
	if got := name("/nowhere/my_app.v2 [é]🎉"); got != "-nowhere-my-app-v2------" {
		t.Errorf("got %s", got)
	}
	if long := "/" + strings.Repeat("a", 220); name(long) == name(long+"b") || len(name(long)) > 208 {
		t.Errorf("a long path is %s", name(long))
	}
}

func TestAfresh(t *testing.T) {
	got := Client{}.FreshArgs([]string{"do it", "--model", "opus", "--resume", "id", "-c", "-r", "--verbose", "--session-id=x", "--", "prompt"})
	if !slices.Equal(got, []string{"--model", "opus", "--verbose"}) {
		t.Errorf("got %q", got)
	}
}
