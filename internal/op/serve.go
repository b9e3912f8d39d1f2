package op

import (
	"context"
	"fmt"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/op/spool"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
)

// ServeSpools runs what sandboxed agents ask for, until ctx ends. env is the courier's own environment.
func ServeSpools(ctx context.Context, s *delivery.Service, env proc.Env) {
	server := &spool.Server{Home: s.Home, Handle: spoolHandler(s, env, Table())}
	server.Serve(ctx)
}

func spoolHandler(s *delivery.Service, env proc.Env, rows []Row) spool.Handler {
	return func(ctx context.Context, from team.Key, id string, asked spool.Request) (any, error) {
		at := slices.IndexFunc(rows, func(row Row) bool { return row.Info().Spool && row.Info().Name == asked.Op })
		if at < 0 {
			return nil, spool.NotUnderstood()
		}
		agent, err := team.Get(s.DB, from.Scope, from.Name)
		if err != nil {
			return nil, fmt.Errorf("look up the agent %s: %w", from.Name, err)
		}
		if agent == nil {
			return nil, fault.Refuse("the agent %s is no longer in the team", from.Name).WithHint("ask the user to start it again")
		}
		r, err := s.NewRequest(delivery.SandboxedCaller(agent, asked.Session, env), asked.Scope)
		if err != nil {
			return nil, err
		}
		r.RepeatKey = "spool " + id
		e := EntryFor(r)
		e.onBehalf = true
		return rows[at].runJSON(ctx, e, asked.In)
	}
}
