package delivery

import (
	"slices"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/lineage"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
)

// Origin is where a hook runs.
type Origin struct {
	Client  client.Client
	Process proc.Info // the client's own
	Env     proc.Env
}

// ownProcess returns the client's process if it is this session's alone, which a daemon without a terminal is not.
func (from Origin) ownProcess() proc.ID {
	if from.Process.TTY == 0 {
		return proc.ID{}
	}
	return from.Process.ID
}

func (from Origin) lineage(e client.Event) client.Lineage {
	if reader, ok := from.Client.(client.LineageReader); ok {
		return reader.Lineage(e, from.Env)
	}
	return client.Lineage{}
}

// AgentForEvent returns the agent that an event belongs to, or nil for a session that is to be left alone.
func (s *Service) AgentForEvent(e client.Event, from Origin) (*team.Agent, error) {
	a, err := s.findAgent(e, from, proc.Ancestors)
	// A session that ends before it has begun, as after a failed resume, must not take the place of the agent's conversation.
	if a != nil && e.Kind == client.Ended && !a.Hooked && a.Process.PID != 0 {
		return nil, err
	}
	return a, err
}

// findAgent tries each way in which a session can be an agent's. It calls ancestors only for an event that can bind a session.
func (s *Service) findAgent(e client.Event, from Origin, ancestors func() []proc.Info) (*team.Agent, error) {
	if e.Guest || e.Kind == 0 || e.Session == "" {
		return nil, nil
	}
	bound, err := team.BySession(s.DB, e.Session)
	if err != nil {
		return nil, err
	}
	if bound != nil && isLeftOver(bound, e, from) {
		return nil, nil
	}
	if bound != nil && bound.Process == from.Process.ID {
		return bound, nil
	}
	// The ancestors of a background session are those of whichever agent happened to start the daemon.
	processes := []proc.Info{from.Process}
	if canBind(e) && !e.Background {
		processes = ancestors()
	}
	var descent client.Lineage
	if canBind(e) {
		if descent = from.lineage(e); descent.Side {
			return nil, nil
		}
		if a, err := team.BySession(s.DB, descent.MovedFrom); a != nil || err != nil {
			return a, err
		}
		if a, err := s.promoteByHook(e, from, processes); a != nil || err != nil {
			return a, err
		}
	}
	candidates, err := team.ByProcess(s.DB, processes)
	if err != nil {
		return nil, err
	}
	for _, a := range candidates {
		if expectsSession(a, e, from, processes, s.Now()) {
			return a, nil
		}
	}
	if bound != nil {
		// A daemon may have started the session afresh in another process.
		if inDaemon := bound.Process.PID == 0 || e.Background; inDaemon {
			return bound, nil
		}
	}
	if !canBind(e) {
		return nil, nil
	}
	return s.formerAgent(e, from, descent)
}

// isLeftOver reports whether a hook of a reserved agent's last session was left running by a client that has ended.
// The reservation keeps that session, which only a client that is running may take up.
func isLeftOver(a *team.Agent, e client.Event, from Origin) bool {
	if !a.Reserved() || a.Hooked {
		return false
	}
	isClient := from.Process.TTY != 0 || clients.Running(from.Process) != nil
	return !canBind(e) || !isClient || !from.Process.Alive()
}

// isOvertaken reports whether the hook's client has ended, and its agent was started again, since the hook found that agent.
func isOvertaken(found, stored *team.Agent, from Origin) bool {
	return stored.Process != found.Process && !from.Process.Alive()
}

// canBind reports whether a session can become an agent's with this event.
func canBind(e client.Event) bool { return e.Kind == client.Started || e.Kind == client.Prompted }

func hasProcess(processes []proc.Info, id proc.ID) bool {
	return slices.ContainsFunc(processes, func(p proc.Info) bool { return p.ID == id })
}

// expectsSession reports whether an agent takes an unknown session for its own, by the process that this runs in or under.
func expectsSession(a *team.Agent, e client.Event, from Origin, processes []proc.Info, now time.Time) bool {
	if a.Process == from.Process.ID {
		// An agent that has had no hook was launched there, or claimed its name knowing no session id.
		return !a.Hooked || isInFront(e, from.Client.Traits())
	}
	if !canBind(e) || !hasProcess(processes, a.Launcher) {
		return false
	}
	isFirst := !a.Hooked && a.Client == from.Client.Traits().Name && a.Process.PID != 0
	isNext := !a.Alive(now) && from.ownProcess().PID != 0
	return isFirst || isNext
}

// isInFront reports whether an event shows that its session is the one in the pane. A client may run others beside it.
func isInFront(e client.Event, traits client.Traits) bool {
	switch e.Kind {
	case client.Started:
		return !traits.Threads
	case client.Prompted:
		// A queued ring names its session, wherever that runs. Any other ring goes to the one in front.
		rung := e.Ring != "" && e.Ring != client.ByQueue
		return e.Human || rung
	}
	return false
}

// formerAgent returns the agent whose name a resumed session gets back, or nil. It never takes a name from a live session.
func (s *Service) formerAgent(e client.Event, from Origin, descent client.Lineage) (*team.Agent, error) {
	inDaemon := from.Process.TTY == 0
	former, err := team.ByPastSession(s.DB, e.Session)
	if err != nil {
		return nil, err
	}
	// In Codex's daemon a conversation goes on as a fork after /cd, and no process of its own tells whose it is.
	if former == nil && inDaemon && e.Human {
		if former, err = team.BySession(s.DB, descent.ForkedFrom); err != nil {
			return nil, err
		}
	}
	if former == nil || former.Alive(s.Now()) {
		return nil, nil
	}
	if inDaemon && clients.Running(from.Process) == nil {
		return nil, nil // Its client died while the hook ran.
	}
	// A session that was succeeded does not take the name back when its successor ends.
	if former.Session.ID != e.Session {
		if succeeded, err := lineage.WasSucceeded(s.DB, e.Session); succeeded || err != nil {
			return nil, err
		}
	}
	return former, nil
}
