package orchestrate

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// nativeTool is Claude Code's own way to write to another of its sessions.
const nativeTool = "SendMessage"

// ListSkills is the rider that tells a new session where its skills are, if its client does not.
func ListSkills(_ context.Context, _ *delivery.Service, a *team.Agent, e client.Event, _ int) (string, error) {
	if lister, ok := clients.Named(a.Client).(client.SkillLister); ok && e.Kind == client.Started {
		return lister.SkillList(a.Session), nil
	}
	return "", nil
}

// LogNativeMail is the rider that logs what a Claude wrote to a teammate by its native tool, and takes it for the answer to
// the oldest request that it owes that teammate. The client has carried the text, so it is never handed over.
func LogNativeMail(_ context.Context, o *delivery.Service, a *team.Agent, e client.Event, _ int) (_ string, err error) {
	if e.Kind != client.ToolsDone || !bytes.Contains(e.Payload, []byte(nativeTool)) {
		return "", nil
	}
	for _, call := range client.CallsOf(clients.Named(a.Client), e) {
		if body := call.Field("message"); call.Tool == nativeTool && wasDelivered(call) && mail.CheckBody(body) == nil {
			err = cmp.Or(err, o.DB.Write(func(tx store.Q) error { return logNative(tx, o, a, call.Field("to"), body) }))
		}
	}
	return "", err
}

// wasDelivered reads the tool's own verdict, since an unknown address is no failed call.
func wasDelivered(call client.ToolCall) bool {
	var result struct{ Success bool }
	return !call.Failed && json.NewDecoder(strings.NewReader(call.Output)).Decode(&result) == nil && result.Success
}

func logNative(tx store.Q, o *delivery.Service, from *team.Agent, address, body string) error {
	agents, err := team.List(tx, from.Scope)
	// An address is NAME, NAME [REF], or the socket that is named after the session's process.
	name, _, _ := strings.Cut(address, " [")
	at := slices.IndexFunc(agents, func(a *team.Agent) bool {
		return a.Client == from.Client && a.Name != from.Name && (team.Same(a.Name, name) || filepath.Base(address) == strconv.Itoa(a.Process.PID)+".sock")
	})
	if at < 0 {
		return err
	}
	draft := delivery.Draft{To: agents[at].Name}
	owed, err := delivery.Box(from).Owed(tx)
	if at := slices.IndexFunc(owed, func(m *mail.Message) bool { return team.Same(m.From, draft.To) && m.State.Reached(mail.Sent) }); at >= 0 {
		draft.ReplyTo = owed[at].ID
	}
	m := &mail.Message{Label: nativeTool, Body: body, Silent: true, Hops: 1}
	d := &delivery.Request{Service: o, Caller: delivery.AgentCaller(from), Scope: from.Scope}
	if err = cmp.Or(err, d.Post(tx, draft, m)); err != nil {
		return err
	}
	return mail.Move(tx, mail.Read, m)
}
