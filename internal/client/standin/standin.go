// Package standin is the client that the demo and the quick tests run: hooks, a transcript and a screen, but no model.
package standin

import (
	"encoding/json"
	"strings"
	"sync"
	"time"

	"handoff/internal/client"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/screen"
)

// Name is the stand-in's name as a client, and the hidden command that runs it.
const Name = "stand-in"

const (
	promptMark  = "» "
	sessionVar  = "STAND_IN_SESSION"
	workingHint = "working…"
	dialogHint  = "Any key answers."
)

// Client is the stand-in, as handoff sees it.
type Client struct{}

// program is looked up once, since every search for a client asks each for its traits.
var program = sync.OnceValues(proc.Self)

// Traits implements client.Client.
func (Client) Traits() client.Traits {
	self, _ := program()
	return client.Traits{Name: Name, Program: []string{self, Name}, SessionVar: sessionVar, NestedEnv: []string{sessionVar}}
}

// Launch implements client.Client.
func (Client) Launch(l client.Launch) (client.Command, error) {
	args := append([]string{"--dir", l.Files, "--resume", l.Resume, "--prompt", l.Prompt}, l.Args...)
	return client.Command{Args: args}, nil
}

// Event implements client.Client.
func (Client) Event(name string, payload []byte, _ proc.Env) (client.Event, error) {
	e, p, err := client.ReadPayload(name, payload, map[string]client.Kind{
		"start": client.Started, "prompt": client.Prompted, "tools": client.ToolsDone, "stop": client.Stopping,
		"fail": client.Failed, "ask": client.Asked, "end": client.Ended,
	})
	e.Limited = p.Error != nil
	e.Completed = e.Kind == client.Stopping
	return e, err
}

// CanCarry implements client.Client.
func (Client) CanCarry(e client.Event, _ string) bool {
	return e.Kind == client.Prompted || e.Kind == client.ToolsDone || e.Kind == client.Stopping
}

// Answer implements client.Client.
func (Client) Answer(_ client.Event, a client.Answer) client.Output {
	return client.JSON(map[string]any{"context": a.Context, "notice": a.Notice, "block": a.Block})
}

// Line is a line of the stand-in's transcript. Its model has seen every line of type prompt or context.
type Line struct {
	Type string `json:"type"` // It is prompt, context, reply, tool or dialog.
	Text string `json:"text"`
	// A reply has the id and the time of the request that it stands for.
	Request string    `json:"request,omitempty"`
	Time    time.Time `json:"time,omitzero"`
}

// Record implements client.Client.
func (Client) Record(data []byte, _ bool) client.Record {
	var line Line
	if json.Unmarshal(data, &line) != nil {
		return client.Record{}
	}
	return client.Record{Mark: map[string]client.Mark{"context": client.Given, "reply": client.Replied}[line.Type], Text: line.Text}
}

// Status implements client.Client.
func (Client) Status(client.Session) (client.Status, bool) { return client.Status{}, false }

// Refusal implements client.Client.
func (Client) Refusal(client.Session) string { return "" }

// RingMethods has only keys, so that whatever runs the stand-in also tries the typing guard.
func (Client) RingMethods(client.Session) []client.RingMethod {
	return []client.RingMethod{client.TypedRing()}
}

// ReadScreen implements client.Client.
func (Client) ReadScreen(s screen.Screen, _ client.Session) client.ScreenState {
	rows, top := s.Box()
	switch {
	case len(rows) == 0 && strings.HasSuffix(s.Foot(2), dialogHint):
		return client.ScreenState{Activity: client.Asking}
	case len(rows) == 0:
		return client.ScreenState{}
	case strings.HasPrefix(s.Row(top+len(rows)+1).String(), workingHint):
		return client.ScreenState{Activity: client.Working}
	}
	return client.ScreenState{Activity: client.Waiting, Empty: s.CursorX == 2 && client.BoxHolds(s, strings.TrimSpace(promptMark), "")}
}

// InputHolds implements client.Client.
func (Client) InputHolds(s screen.Screen, text string) bool {
	return client.BoxHolds(s, promptMark, text)
}
