package hook

import (
	"context"
	"fmt"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/core/usage"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/work/budget"
)

// followUsage has the session's transcript counted. It looks at the ends of a turn, and so stays out of the many hooks between.
func followUsage(_ context.Context, s *delivery.Service, a *team.Agent, e client.Event, _ int) (string, error) {
	if e.Kind == client.ToolsDone {
		return "", nil
	}
	return "", usage.Follow(s.DB, a)
}

// answerGuest stops a subagent whose agent is over a budget.
func answerGuest(h home.Home, e client.Event) (client.Output, error) {
	if e.Kind != client.ToolsDone || !budget.AnyIsSet(h) {
		return e.ToGuest, nil
	}
	db, err := store.Peek(h, lockTime)
	if err != nil {
		return e.ToGuest, err
	}
	defer db.Close()
	return stopGuest(&delivery.Service{Home: h, DB: db}, e)
}

// stopGuest keeps the budgets for a conversation that is no agent's own, but runs in an agent's process.
func stopGuest(s *delivery.Service, e client.Event) (client.Output, error) {
	parent := proc.NonShellParent()
	agents, err := team.ByProcess(s.DB, []proc.Info{parent})
	if err != nil {
		return e.ToGuest, fmt.Errorf("look up a subagent's agent: %w", err)
	}
	for _, a := range agents {
		if a.Process != parent.ID {
			continue
		}
		e.Guest = true
		out, _, err := budget.AtHook(context.Background(), s, a, e)
		return out, err
	}
	return e.ToGuest, nil
}
