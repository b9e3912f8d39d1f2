package client

import (
	"encoding/json"
	"fmt"
)

// Payload is the hook input that Claude Code defined and other clients follow.
type Payload struct {
	Name       string `json:"hook_event_name"`
	Session    string `json:"session_id"`
	Transcript string `json:"transcript_path"`
	Dir        string `json:"cwd"`
	Mode       string `json:"permission_mode"`
	Subagent   string `json:"agent_id"`
	Turn       string `json:"turn_id"`
	Source     string `json:"source"`
	Prompt     string `json:"prompt"`
	LastText   string `json:"last_assistant_message"`
	Error      any    `json:"error"`
}

// ReadPayload fills in what such an input means on every client. kinds names the client's events.
func ReadPayload(name string, data []byte, kinds map[string]Kind) (Event, Payload, error) {
	p := Payload{Name: name}
	if err := json.Unmarshal(data, &p); err != nil {
		return Event{}, p, fmt.Errorf("the hook's input: %w", err)
	}
	e := Event{
		Kind: kinds[p.Name], Name: p.Name, Session: p.Session, Transcript: p.Transcript, Dir: p.Dir, Mode: p.Mode,
		Guest: p.Subagent != "", Compacted: p.Source == "compact", Prompt: p.Prompt, LastText: p.LastText, Payload: data,
	}
	if e.Kind == Prompted {
		e.Ring = RingKindOf(p.Prompt)
		e.Human = e.Ring == ""
	}
	return e, p, nil
}
