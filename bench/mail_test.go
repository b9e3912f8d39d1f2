//go:build bench

package bench

import (
	"encoding/json"
	"fmt"
	"net"
	"path/filepath"
	"testing"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

func idle(w *rig.World, name string) {
	w.Eventually(name+" is idle", func() bool {
		var status struct {
			Agents []struct{ Name, State, Session string }
		}
		w.Handoff("status", "--json").JSON(&status)
		for _, a := range status.Agents {
			if a.Name == name && a.State == "idle" && a.Session != "" {
				return true
			}
		}
		return false
	})
}

// toModel returns a run that lasts from send until Claude Code's model has the text.
func toModel(w *rig.World, send func(text string)) func() sample {
	return func() sample {
		time.Sleep(2 * time.Second) // the socket takes one message in two seconds
		start := time.Now()
		text := fmt.Sprintf("probe %d.", start.UnixMilli())
		send(text)
		return sample{wall: ms(w.Model.WaitFor(rig.Claude, text).At.Sub(start))}
	}
}

// Both sides reach the same session, so the same hooks run for each.
func TestSendToModelRequest(t *testing.T) {
	w := rig.New(t, rig.With(rig.Claude))
	w.Handoff("start", "impl=claude").OK()
	idle(w, "impl")
	sockets, _ := filepath.Glob(w.Getenv("XDG_RUNTIME_DIR") + "/cc-socks/*.sock")
	ours, bare := interleave(30, toModel(w, func(text string) { w.Handoff("send", "impl", text).OK() }), toModel(w, func(text string) {
		conn, err := net.Dial("unix", sockets[0])
		if err != nil {
			t.Fatal(err)
		}
		defer conn.Close()
		fmt.Fprintf(conn, `{"type":"user","message":{"role":"user","content":%q}}`+"\n", text)
	}))
	report(row{name: "send to model request, against a bare socket write", unit: "ms", ours: ours.wall, baseline: bare.wall, maxExtra: 15})
}

// toolHook enrols a session as the busy agent impl, and returns the hook that follows each of its tool calls.
func toolHook(w *rig.World) rig.Cmd {
	hook := enrolledToolHook(w)
	w.Handoff("courier", "start").OK()
	return hook
}

// enrolledToolHook is toolHook without the courier's start.
func enrolledToolHook(w *rig.World) rig.Cmd {
	const session = "11111111-2222-3333-4444-555555555555"
	w.Do(rig.Cmd{Args: []string{"handoff", "claim", "impl"}, Env: []string{"CLAUDE_CODE_SESSION_ID=" + session}}).OK()
	event, _ := json.Marshal(map[string]any{"hook_event_name": "PostToolBatch", "session_id": session, "cwd": w.Repo,
		"transcript_path": w.Write("~/transcript.jsonl", "{}\n"), "permission_mode": "default",
		"tool_calls": []any{map[string]any{"tool_name": "Bash", "tool_input": map[string]any{"command": "go test ./..."}, "tool_response": "ok"}}})
	hook := rig.Cmd{Args: []string{"handoff", "hook", "claude"}, Stdin: string(event)}
	w.Do(hook).OK()
	return hook
}

func TestHookWithNoMail(t *testing.T) {
	w := rig.New(t)
	hook := toolHook(w)
	ours, empty := againstEmpty(w, 300, command(w, hook))
	w.Handoff("send", "impl", "the hook is enrolled").OK()
	if w.Do(hook).OK() == "" {
		t.Fatal("the measured hook is not that of an enrolled agent")
	}
	report(row{name: "hook with no mail: CPU with the courier's, against an empty Go program", unit: "ms", ours: ours, baseline: empty, maxRatio: 4.5})
}

// sendBehind returns a send to a busy agent for which notes and tasks wait already. Its CPU is the courier's.
func sendBehind(t *testing.T, waiting int) func() sample {
	w := rig.New(t)
	enrolledToolHook(w)
	db, err := store.Open(home.Home{Dir: w.StateDir()})
	fixture.Must(t, err)
	defer db.Close()
	fixture.Must(t, db.Write(func(tx store.Q) error {
		for i := range waiting {
			kind := []string{mail.TypeNote, mail.TypeTask}[i%2]
			if _, err := mail.Add(tx, &mail.Message{Scope: "shop", From: team.User, To: "impl", Type: kind, Body: "earlier"}); err != nil {
				return err
			}
		}
		return nil
	}))
	w.Handoff("courier", "start").OK()
	courier := courierPID(w)
	return func() sample {
		before := w.CPU(courier)
		w.Handoff("send", "impl", "one more").OK()
		time.Sleep(600 * time.Millisecond) // Each of the courier's jobs has had its turn by then.
		return sample{cpu: ms(w.CPU(courier) - before)}
	}
}

func TestSendBehindABacklog(t *testing.T) {
	behind, first := interleave(11, sendBehind(t, 3000), sendBehind(t, 0))
	report(row{name: "courier's CPU for a send behind 3,000 messages, against none", unit: "ms", ours: behind.cpu, baseline: first.cpu, maxRatio: 1.5})
}

func TestIdleCourier(t *testing.T) {
	w := rig.New(t)
	w.Handoff("start", "impl=stand-in", "audit=stand-in").OK()
	w.Handoff("send", "impl", "--wait", "read", "something has happened before").OK()
	idle(w, "impl")
	cpu, peak := w.Observe(courierPID(w), 30*time.Second)
	report(row{name: "idle courier: CPU over 30 s", unit: "%", ours: cpu, max: 0.1})
	report(row{name: "idle courier: peak memory", unit: "MB", ours: peak, max: 30})
}
