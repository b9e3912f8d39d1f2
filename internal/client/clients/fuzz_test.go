package clients

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"handoff/internal/client"
	"handoff/internal/platform/screen"
)

// transcriptSeeds are records in each client's form.
var transcriptSeeds = map[string]string{
	"claude": `{"type":"user","cwd":"/shop","message":{"role":"user","content":"Add coupons"}}
{"type":"assistant","message":{"content":[{"type":"tool_use","id":"1","name":"Bash","input":{"command":"make"}}]}}
{"type":"user","message":{"content":[{"type":"tool_result","tool_use_id":"1","is_error":true,"content":"no rule"}]}}`,
	"codex": `{"type":"event_msg","payload":{"type":"item_completed","item":{"type":"UserMessage","content":[{"text":"Add coupons"}]}}}
{"type":"response_item","payload":{"type":"message","role":"developer","content":[{"text":"mail"}]}}
{"type":"event_msg","payload":{"type":"task_complete","error":{"codex_error_info":{}},"rate_limits":{"primary":{"used_percent":100,"resets_at":-1}}}}`,
	"gemini": `{"id":"1","type":"user","content":[{"text":"Add coupons"}]}
{"id":"2","type":"gemini","content":"Building","toolCalls":[{"id":"c","name":"run_shell_command","status":"error","args":{"command":"make"},"result":{"functionResponse":{"response":{"error":7}}}}]}
{"id":"3","type":"user","content":null,"displayContent":[]}`,
	"copilot": `{"type":"user.message","id":"1","data":{"content":"Add coupons"}}
{"type":"tool.execution_start","data":{"toolCallId":"c","toolName":"bash","arguments":{"command":"make"}}}
{"type":"tool.execution_complete","data":{"toolCallId":"c","success":true,"shellExecution":{"exitCode":2}}}
{"type":"tool.execution_complete","data":{"toolCallId":"never began"}}`,
	"stand-in": `{"type":"context","text":"mail"}`,
}

// The cheap test that skips a line never changes what the line proves.
func FuzzProof(f *testing.F) {
	for _, name := range slices.Sorted(maps.Keys(transcriptSeeds)) {
		seed := transcriptSeeds[name]
		f.Add(seed, seed[:len(seed)/2])
		f.Add(seed[:len(seed)-9], "null\n[]\n\xff\n"+strings.Repeat("[", 20_000))
	}
	f.Fuzz(func(t *testing.T, text, more string) {
		for _, c := range All() {
			name := c.Traits().Name
			for line := range strings.Lines(text + "\n" + more) {
				short, chained := c.Record([]byte(line), false), c.Record([]byte(line), true)
				if short.Mark == client.Given && short.Text != chained.Text {
					t.Errorf("%s: %q proves %q, and in a chain %q", name, line, short.Text, chained.Text)
				}
			}
		}
	})
}

// An input is empty only on a screen that is known to be no dialog, and no screen holds a ring that it does not show.
func FuzzScreenRules(f *testing.F) {
	for _, seed := range []string{
		"──\n❯\u00a0\x1b[7mT\x1b[0;2mry this\n──", "──\n❯\u00a0\n──", "──\n› \x1b[2mAsk\n──", "──\n» \n──\nworking…", "▀▀\n >   Type your message\n▄▄",
		"┃\n┃  \n┃\n┃  Build\n╹▀▀▀▀▀▀", "\n\u3000┃\n\u3000╹", "Trust this folder?\n❯ 1. Yes\n  2. No", "\n> ", "",
	} {
		f.Add(seed, "", 2, 1, true)
		f.Add(seed, "✋", 3, 1, true)
		f.Add(seed, "\xff", 0, 200, false)
	}
	f.Fuzz(func(t *testing.T, text, title string, x, y int, visible bool) {
		const size, ring = 500, "handoff ring zq7zq7zq"
		s := screen.Screen{Rows: screen.Parse(text), Title: title, CursorX: x % size, CursorY: y % size, CursorVisible: visible}
		shown := screen.Squeeze(s.String())
		for _, c := range All() {
			if r := c.ReadScreen(s, client.Session{}); r.Empty && r.Activity != client.Waiting && r.Activity != client.Working {
				t.Errorf("%s reads %+v", c.Traits().Name, r)
			}
			if c.InputHolds(s, ring) && !strings.Contains(shown, "z") && !strings.Contains(shown, "Pasted") {
				t.Errorf("%s would press Enter on %q", c.Traits().Name, shown)
			}
		}
	})
}

func FuzzHookInput(f *testing.F) {
	for _, seed := range []string{
		`{"hook_event_name":"UserPromptSubmit","session_id":"s","prompt":"handoff ring"}`,
		`{"hook_event_name":"PostToolBatch","tool_calls":[null,{"tool_name":"Bash","tool_input":7,"tool_response":[{"text":"ok"}]}]}`,
		`{"hook_event_name":"PostToolUse","tool_name":"apply_patch","tool_input":{"command":"*** Add File: "}}`,
		`{"hook_event_name":"AfterTool","tool_name":"write_file","tool_response":null}`, `{"error":{}}`, `null`, `{"session_id":`,
	} {
		for _, name := range []string{"", "prompt", "postToolUse"} {
			f.Add(name, []byte(seed))
		}
	}
	f.Fuzz(func(t *testing.T, name string, payload []byte) {
		if strings.Contains(strings.ToLower(string(payload)), "path") {
			t.Skip("a hook opens the files that its input names")
		}
		for _, c := range All() {
			e, err := c.Event(name, payload, nil)
			if err == nil && e.Human && e.Ring != "" {
				t.Errorf("%s takes a ring for a person's prompt: %+v", c.Traits().Name, e)
			}
			for _, call := range client.CallsOf(c, e) {
				if slices.Contains(call.Paths, "") {
					t.Errorf("%s: a call wrote a file with no name", c.Traits().Name)
				}
			}
		}
	})
}

func TestADimSuggestionIsNoDraft(t *testing.T) {
	for name, mark := range map[string]string{"claude": "❯\u00a0", "codex": "› "} {
		for style, empty := range map[string]bool{"\x1b[2m": true, "": false} {
			s := screen.Screen{Rows: screen.Parse("──\n" + mark + style + "run the tests\x1b[m\n──"), CursorX: 2, CursorY: 1, CursorVisible: true}
			if got := Named(name).ReadScreen(s, client.Session{}); got.Empty != empty {
				t.Errorf("%s reads text in the style %q as %+v", name, style, got)
			}
		}
	}
}
