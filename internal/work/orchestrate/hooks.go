package orchestrate

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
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

// ListSkills is the hook handler that tells a new session where its skills are, if its client does not.
func ListSkills(_ context.Context, _ *delivery.Service, a *team.Agent, e client.Event, _ int) (string, error) {
	if lister, ok := clients.Named(a.Client).(client.SkillLister); ok && e.Kind == client.Started {
		return lister.SkillList(a.Session), nil
	}
	return "", nil
}

// LogNativeMail is the hook handler that logs what an agent wrote to a teammate with its client's own tool. The message counts
// as the answer to the oldest request that the agent owes that teammate. The client has carried it, so it is never handed over.
func LogNativeMail(_ context.Context, s *delivery.Service, a *team.Agent, e client.Event, _ int) (string, error) {
	if e.Kind != client.ToolsDone || !bytes.Contains(e.Payload, []byte(nativeTool)) {
		return "", nil
	}
	var failures []error
	for _, call := range client.CallsOf(clients.Named(a.Client), e) {
		body := call.Field("message")
		if call.Tool != nativeTool || !wasDelivered(call) || mail.CheckBody(body) != nil {
			continue
		}
		if err := s.DB.Write(func(tx store.Q) error { return logNative(tx, s, a, call.Field("to"), body) }); err != nil {
			failures = append(failures, err)
		}
	}
	return "", errors.Join(failures...)
}

// wasDelivered reads the tool's own result, since a call to an unknown address does not count as failed.
func wasDelivered(call client.ToolCall) bool {
	var result struct{ Success bool }
	return !call.Failed && json.NewDecoder(strings.NewReader(call.Output)).Decode(&result) == nil && result.Success
}

// hasNativeAddress reports whether an address means the agent. An address is NAME, NAME [REF],
// or the socket that is named after the session's process.
func hasNativeAddress(a *team.Agent, address string) bool {
	name, _, _ := strings.Cut(address, " [")
	return team.Same(a.Name, name) || filepath.Base(address) == strconv.Itoa(a.Process.PID)+".sock"
}

// logNative stores the message as read, if its address is a teammate's.
func logNative(tx store.Q, s *delivery.Service, from *team.Agent, address, body string) error {
	agents, err := team.List(tx, from.Scope)
	if err != nil {
		return fmt.Errorf("list the agents: %w", err)
	}
	at := slices.IndexFunc(agents, func(a *team.Agent) bool {
		return a.Client == from.Client && a.Name != from.Name && hasNativeAddress(a, address)
	})
	if at < 0 {
		return nil
	}
	draft := delivery.Draft{To: agents[at].Name}
	owed, err := delivery.Box(from).Owed(tx)
	if err != nil {
		return fmt.Errorf("find the answers that %s owes: %w", from.Name, err)
	}
	for _, request := range owed {
		if team.Same(request.From, draft.To) && request.State.Reached(mail.Sent) {
			draft.ReplyTo = request.ID
			break
		}
	}
	m := &mail.Message{Label: nativeTool, Body: body, Silent: true, Hops: 1}
	r := &delivery.Request{Service: s, Caller: delivery.AgentCaller(from), Scope: from.Scope}
	if err := r.Post(tx, draft, m); err != nil {
		return err
	}
	return mail.Move(tx, mail.Read, m)
}
