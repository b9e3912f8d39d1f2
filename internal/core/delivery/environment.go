package delivery

import (
	"cmp"
	"context"

	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
)

// LiveEnv returns the environment that an agent's client was started with, or nil if it has ended or does not show it.
// It is read from the running process, so no secret in it is ever stored, and a sandbox has no say in it.
func (s *Service) LiveEnv(a *team.Agent) proc.Env {
	own := s.Home.Spool(a.Scope, a.Name)
	// Our launcher became the client. Any other launcher is a shell, whose first environment is out of date.
	if env := a.Launcher.Environ(); env.Get(home.SpoolVar) == own {
		return env.Without(clients.NestedEnv()...)
	}
	env := a.Process.Environ()
	if env == nil {
		return nil
	}
	// A client's daemon has the environment of whichever agent started it.
	if spool := env.Get(home.SpoolVar); spool != "" && spool != own {
		return nil
	}
	return env.Without(clients.NestedEnv()...)
}

// OnBehalf returns a context in which gates, git and gh run as they would in the shell that started the caller's agent.
// It is for the courier and the MCP server, whose own environments are bare.
func (r *Request) OnBehalf(ctx context.Context) context.Context {
	a := r.Agent
	if a == nil {
		return ctx
	}
	env := func() proc.Env {
		if live := r.LiveEnv(a); live != nil {
			// What we run is not the agent, and must not pass for it.
			return live.Without(home.SpoolVar)
		}
		return r.Env.With(a.Session.Env...)
	}
	return proc.OnBehalf(ctx, env, writableTree(a))
}

// writableTree returns the worktree in which even a sandboxed agent may write.
func writableTree(a *team.Agent) string {
	if a.Session.Dir == "" {
		return ""
	}
	return LaneDir(a)
}

// sessionEnv returns the variables that the agent's session remembers. A client may run its hooks in a login shell,
// whose profile replaces PATH, so the client's own PATH goes first.
func (from Origin) sessionEnv(a *team.Agent) proc.Env {
	path := cmp.Or(from.Process.Environ().Get("PATH"), a.Session.Env.Get("PATH"))
	return from.Client.Traits().FilterEnv(from.Env).PathFirst(path)
}
