package delivery

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
)

// hookCall is one call of a real client's hook, as TestRecordedHookInputsAreThoseOfTheClients in e2e records it.
type hookCall struct {
	Hook, Process string
	Input         json.RawMessage
	Env           map[string]string
	Files         map[string]json.RawMessage
}

func recordedCalls(t *testing.T, clientName, home string) (calls []hookCall) {
	data, err := os.ReadFile(filepath.Join("testdata", "hooks", clientName+".jsonl"))
	if err != nil {
		t.Fatal(err)
	}
	for line := range bytes.Lines(bytes.ReplaceAll(data, []byte("/home/dev"), []byte(filepath.ToSlash(home)))) {
		var call hookCall
		if err := json.Unmarshal(line, &call); err != nil {
			t.Fatal(err)
		}
		calls = append(calls, call)
	}
	return calls
}

// event puts the client's files in place as they were at the call, and reads its input.
func (call hookCall) event(t *testing.T, c client.Client) (client.Event, proc.Env) {
	for path, content := range call.Files {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, append(content, '\n'), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	var env proc.Env
	for name, value := range call.Env {
		env = append(env, name+"="+value)
	}
	e, err := c.Event(call.Hook, call.Input, env)
	if err != nil {
		t.Fatalf("%v in %s", err, call.Input)
	}
	return e, env
}

func TestRecordedHookInputsAreRead(t *testing.T) {
	always := []client.Kind{client.Started, client.Prompted, client.ToolsDone, client.Stopping}
	for name, kinds := range map[string][]client.Kind{
		"claude": {client.Asked, client.Failed, client.Ended}, "codex": {client.Asked, client.Interrupted}, "gemini": {client.Ended}, "copilot": nil,
	} {
		t.Run(name, func(t *testing.T) {
			home, c := t.TempDir(), clients.Named(name)
			var seen []client.Kind
			var commands []string
			for _, call := range recordedCalls(t, name, home) {
				e, _ := call.event(t, c)
				if e.Kind == 0 || e.Kind == client.Housekeeping || e.Guest {
					continue
				}
				seen = append(seen, e.Kind)
				if e.Session == "" || !strings.HasPrefix(e.Transcript, home) || e.Dir != filepath.Join(home, "shop") {
					t.Errorf("%s has the session %q, the transcript %q and the folder %q", e.Name, e.Session, e.Transcript, e.Dir)
				}
				typed := strings.HasPrefix(e.Prompt, "own") || strings.HasPrefix(e.Prompt, "other")
				if e.Kind == client.Prompted && e.Human != typed {
					t.Errorf("the prompt %q is a person's: %v", e.Prompt, e.Human)
				}
				if e.Kind == client.Failed && !e.Limited {
					t.Errorf("the usage limit is not seen in %s", call.Input)
				}
				for _, tool := range client.CallsOf(c, e) {
					commands = append(commands, tool.Command)
				}
			}
			for _, kind := range slices.Concat(always, kinds) {
				if !slices.Contains(seen, kind) {
					t.Errorf("no event is of the kind %d", kind)
				}
			}
			if !slices.Contains(commands, "echo one") {
				t.Errorf("the commands are %q", commands)
			}
		})
	}
}

// In a recording, the agent's own conversations are those with a prompt that begins with "own".
func TestRecordedSessionsAreTheAgentsOnlyIfTheyAreItsOwn(t *testing.T) {
	for _, name := range []string{"claude", "codex", "gemini", "copilot"} {
		t.Run(name, func(t *testing.T) {
			b, c := newBench(t, name), clients.Named(name)
			pane, _ := proc.Get(os.Getpid())
			pane.TTY = 1
			b.change(func(a *team.Agent) {
				a.Session, a.Process, a.Launcher, a.Hooked, a.State = client.Session{}, pane.ID, pane.ID, false, team.Starting
			})
			calls, own := recordedCalls(t, name, t.TempDir()), map[string]bool{}
			for _, call := range calls {
				var input struct {
					Prompt, SessionID string
					Session           string `json:"session_id"`
				}
				if b.must(json.Unmarshal(call.Input, &input)); strings.HasPrefix(input.Prompt, "own") {
					own[input.Session+input.SessionID] = true
				}
			}
			briefed := map[string]bool{}
			for _, call := range calls {
				e, env := call.event(t, c)
				from := Origin{Client: c, Process: pane, Env: env}
				if call.Process != calls[0].Process { // It is a worker of the daemon, which the pane's process started.
					pid, _ := strconv.Atoi(call.Process)
					from.Process = proc.Info{ID: proc.ID{PID: pid, Start: "recorded"}, TTY: 2}
				}
				a, err := b.findAgent(e, from, func() []proc.Info { return []proc.Info{from.Process, pane} })
				b.must(err)
				mayOwn := own[e.Session] && !e.Guest
				mustOwn := mayOwn && slices.Contains([]client.Kind{client.Prompted, client.ToolsDone, client.Stopping}, e.Kind)
				switch {
				case a != nil && !mayOwn:
					t.Fatalf("this is taken for the agent: %s", call.Input)
				case a == nil && mustOwn:
					t.Fatalf("this is not taken for the agent: %s", call.Input)
				case a != nil:
					answer, err := b.OnEvent(t.Context(), a, e, from)
					b.must(err)
					briefed[e.Session] = briefed[e.Session] || strings.Contains(answer.Context, `You are the agent "impl"`)
				}
			}
			for session := range own {
				if !briefed[session] {
					t.Errorf("the session %s is never told who it is", session)
				}
			}
			if len(own) < 2 {
				t.Errorf("the recording has %d conversations of the agent's", len(own))
			}
		})
	}
}
