package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/rig"
)

// recorder stands in for `handoff hook`. It keeps the input, the variables that our rules read, and what they read of the client's files.
const recorder = `input=$(cat)
file() { [ ! -s "$1" ] || head -n "${3:-10000}" "$1" | jq -c --arg path "$1" "{(\$path): ($2)}"; }
files() {
	if [ -n "$CLAUDE_JOB_DIR" ]; then
		file "$CLAUDE_JOB_DIR/state.json" '{sessionId, movedFromSessionId}'
		for entry in ~/.claude/sessions/*.json; do file "$entry" 'select(.parkedJobId) | {sessionId, parkedJobId}'; done
	elif [ "$1" = codex ]; then
		file "$(printf %s "$input" | jq -r .transcript_path)" '{type, payload: (.payload | {id, cwd, source, thread_source, attached_thread, forked_from_id})}' 1
	fi
}
files "$1" | jq -cs --arg hook "$2" --argjson input "$input" '{hook: $hook, process: (env.CLAUDE_PID // "1"), input: $input, files: (add // {}),
	env: (env | with_entries(select(.key | test("^(HOME|CLAUDE_(JOB_DIR|CODE_ENTRYPOINT|CODE_SESSION_ATTENDED))$"))))}' >>~/hooks.jsonl`

// recording is a client whose hooks are recorded. A prompt that begins with "own" is one of the agent's conversation.
type recording struct {
	*crew
	client rig.Client
	pane   *rig.Pane
}

// TestRecordedHookInputsAreThoseOfTheClients keeps true what internal/core/delivery replays. UPDATE=1 records it afresh.
func TestRecordedHookInputsAreThoseOfTheClients(t *testing.T) {
	rig.NeedProgram(t, "jq")
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		r := startRecording(c, client)
		r.turn("own: first", rig.Shell("echo one"), rig.Say("done"))
		map[rig.Client]func(){rig.Claude: r.claude, rig.Codex: r.codex, rig.Gemini: r.gemini, rig.Copilot: r.copilot}[client]()

		dashed := regexp.MustCompile(`[^A-Za-z0-9]`).ReplaceAllString(c.Home, "-")
		now := strings.NewReplacer(c.Home, "/home/dev", dashed, "-home-dev", c.Root, "/scratch").Replace(c.Read("~/hooks.jsonl"))
		path := rig.Source("internal", "core", "delivery", "testdata", "hooks", string(client)+".jsonl")
		if os.Getenv("UPDATE") == "1" {
			if err := os.WriteFile(path, []byte(now), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		kept, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		want := hookFields(t, kept)
		for field := range hookFields(t, []byte(now)) {
			delete(want, field)
		}
		if len(want) > 0 {
			t.Errorf("%s no longer gives these; check its rules, and record again with UPDATE=1: %v", client, slices.Sorted(maps.Keys(want)))
		}
	}, rig.Claude, rig.Codex, rig.Gemini, rig.Copilot)
}

// hookFields returns each field that an event of a recording has had.
func hookFields(t *testing.T, recording []byte) map[string]bool {
	fields := map[string]bool{}
	for line := range bytes.Lines(recording) {
		var call struct {
			Hook  string
			Input map[string]any
		}
		if err := json.Unmarshal(line, &call); err != nil {
			t.Fatalf("%v in %s", err, line)
		}
		if call.Hook == "" {
			call.Hook = fmt.Sprint(call.Input["hook_event_name"])
		}
		for field := range call.Input {
			fields[call.Hook+"."+field] = true
		}
	}
	return fields
}

// startRecording gives the recorder exactly the hooks that setup installs.
func startRecording(c *crew, client rig.Client) recording {
	c.Program("record", recorder)
	c.Write("~/hooks.jsonl", "")
	c.Handoff("setup", "--yes").OK()
	settings := map[rig.Client]string{rig.Claude: rig.ClaudeSettings, rig.Codex: "~/.codex/hooks.json",
		rig.Gemini: rig.GeminiSettings, rig.Copilot: "~/.copilot/hooks/handoff.json"}[client]
	c.Write(settings, strings.ReplaceAll(c.Read(settings), filepath.Join(c.Bin, "handoff")+" hook ", filepath.Join(c.Bin, "record")+" "))
	flags := map[rig.Client][]string{rig.Codex: {"--no-daemon"}, rig.Gemini: {"--yolo"}, rig.Copilot: {"--allow-all"}}[client]
	r := recording{c, client, c.Open(append([]string{string(client)}, flags...)...)}
	if client == rig.Codex {
		r.pane.AcceptHookReview()
	}
	r.pane.WaitPrompt(client)
	return r
}

// records does something, and waits until a hook's input matches that did not before.
func (r recording) records(pattern string, do func()) {
	r.T.Helper()
	before, wanted := len(r.Read("~/hooks.jsonl")), regexp.MustCompile(pattern)
	do()
	r.Eventually("a hook with "+pattern, func() bool { return wanted.MatchString(r.Read("~/hooks.jsonl")[before:]) })
}

func (r recording) submit(text string) func() { return func() { r.pane.Submit(text) } }

func (r recording) turn(prompt string, first rig.Reply, rest ...rig.Reply) {
	r.T.Helper()
	r.Model.On(rig.Has(prompt), first, rest...)
	r.records(`"(Stop|AfterAgent|agentStop)"`, r.submit(prompt))
	r.pane.WaitGone("Executing Hook")
}

func (r recording) claude() {
	r.Model.On(rig.Has("other: errand"), rig.Shell("echo two"))
	r.records(`(?s)"agent_id".*<task-notification>.*"Stop"`, func() {
		r.turn("own: delegate", rig.Call("Agent", arguments{"description": "An errand", "prompt": "other: errand"}))
	})
	r.Model.On(rig.Has("own: ask"), rig.Call("Write", arguments{"file_path": r.Path("note.txt"), "content": "1"}))
	r.records("PermissionRequest", r.submit("own: ask"))
	r.records(`"Stop"`, func() { r.pane.Choose("1. Yes") })
	r.Model.On(rig.Has("own: fail"), rig.Limit(time.Time{}))
	r.records("StopFailure", r.submit("own: fail"))
	r.records(`"source":"clear"`, r.submit("/clear"))
	r.turn("own: cleared", rig.Say("done"))
	r.records(`"source":"fork"`, func() { r.pane.Keys("Left") })
	r.pane.Dismiss("describe a task for a new session")
	r.pane.WaitPrompt(rig.Claude)
	r.turn("own: in the background", rig.Say("done"))
	r.records(`(?s)other: fork.*"Stop"`, r.submit("/fork other: fork"))
	r.turn("own: last", rig.Say("done"))
}

func (r recording) codex() {
	r.Model.On(rig.Has("other: errand"), rig.Shell("echo two"))
	r.records(`"agent_id":.*"PostToolUse"`, func() {
		r.turn("own: delegate", rig.Call("multi_agent_v1.spawn_agent", arguments{"message": "other: errand"}))
	})
	gate := r.Model.Gate()
	r.Model.On(rig.Has("own: wait"), rig.Say("never").Held(gate))
	r.pane.Submit("own: wait")
	gate.Wait()
	r.records("Interrupt", func() { r.pane.Keys("Escape") })
	r.Model.On(rig.Has("own: start a task"), rig.Call("mcp__codex_tui.create_thread", arguments{"prompt": "other: task"}))
	r.records("PermissionRequest", r.submit("own: start a task"))
	r.records(`(?s)"Stop".*"Stop"`, func() { r.pane.Choose("1. Allow") })
	r.pane.Submit("/clear")
	r.pane.WaitGone("own: start a task")
	r.pane.WaitPrompt(rig.Codex)
	r.turn("own: last", rig.Say("done"))
	r.pane.Submit("/side")
	r.pane.WaitFor("Ask a follow-up")
	r.turn("other: on the side", rig.Shell("echo three"))
}

func (r recording) gemini() {
	r.turn("own: delegate", rig.Call("invoke_agent", arguments{"agent_name": "generalist", "prompt": "other: errand"}),
		rig.Call("complete_task", arguments{"result": "done"}))
	r.records(`"source":"clear"`, r.submit("/clear"))
	r.pane.WaitGone("own: delegate")
	r.turn("own: last", rig.Say("done"))
}

func (r recording) copilot() {
	r.pane.WaitGone("Working")
	r.pane.Submit("/clear")
	r.pane.WaitGone("own: first")
	r.pane.WaitPrompt(rig.Copilot)
	r.records(`(?s)other: errand.*"toolName":"task".*"agentStop"`, func() {
		r.turn("own: last", rig.Call("task", arguments{"name": "errand", "prompt": "other: errand", "agent_type": "general-purpose", "description": "An errand"}),
			rig.Shell("echo two"))
	})
}
