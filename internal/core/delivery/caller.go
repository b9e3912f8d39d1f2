package delivery

import (
	"fmt"
	"slices"

	"handoff/internal/client"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
)

// Kind says what sort of caller asks for an operation. The zero Kind is nobody, and op.Run refuses it.
type Kind uint8

// The kinds of caller.
const (
	// KindPerson is a person or their script, outside any client.
	KindPerson Kind = iota + 1
	// KindAgent is an agent's own session.
	KindAgent
	// KindGuest is any other session: one that nobody enrolled, a subagent or a side chat. It may write, but takes nobody's mail.
	KindGuest
	// KindCourier is handoff's background process, acting by itself.
	KindCourier
)

// IsValid reports whether k is one of the kinds.
func (k Kind) IsValid() bool { return k >= KindPerson && k <= KindCourier }

func (k Kind) String() string {
	switch k {
	case KindPerson:
		return "a person"
	case KindAgent:
		return "an agent"
	case KindGuest:
		return "a session that is no agent"
	case KindCourier:
		return "the courier"
	}
	return "nobody"
}

// Caller is whoever asks for an operation.
type Caller struct {
	Kind  Kind
	Agent *team.Agent // the agent that it is or, for a guest, the one in whose process or sandbox it runs; else nil
	// Dir and Env stand in for this process's own, which belong to the courier when it works for a sandbox.
	Dir string
	Env proc.Env
	// Sandboxed is set when the request came through the spool, so the work runs with more rights than its caller has.
	Sandboxed bool

	Client    client.Client // the client that it runs inside, if any
	Session   string        // the id of that client's session, if it is known
	Process   proc.Info     // that client's process, if it can be seen
	Ancestors []proc.Info
}

// Name is the caller's address in its own scope.
func (c Caller) Name() string {
	if c.Agent != nil {
		return c.Agent.Name
	}
	return team.User
}

// IsPerson reports whether the caller is a person, and no model.
func (c Caller) IsPerson() bool { return c.Kind == KindPerson }

// IsGuest reports whether the caller is a session that is not an agent's own.
func (c Caller) IsGuest() bool { return c.Kind == KindGuest }

// AgentCaller returns an agent as a caller, with the directory and the variables that were recorded for its session.
func AgentCaller(a *team.Agent) Caller {
	return Caller{Kind: KindAgent, Agent: a, Dir: a.Session.Dir, Env: a.Session.Env}
}

// SandboxedCaller returns the caller of a request in an agent's spool. What was recorded for the agent is laid over
// the courier's environment. The request decides only the session, which can lower its rights and never raise them.
func SandboxedCaller(a *team.Agent, session string, courierEnv proc.Env) Caller {
	c := AgentCaller(a)
	c.Sandboxed, c.Env = true, courierEnv.With(a.Session.Env...)
	// A subagent or a nested client shares the sandbox, and so the spool, but has a session of its own.
	if a.Hooked && session != "" && session != a.Session.ID {
		c.Kind = KindGuest
	}
	return c
}

// ClientAncestors returns the ancestors of the caller's client.
func (c Caller) ClientAncestors() []proc.Info {
	at := slices.IndexFunc(c.Ancestors, func(p proc.Info) bool { return p.ID == c.Process.ID })
	if at < 0 {
		return nil
	}
	return c.Ancestors[at+1:]
}

// ScopeKeys returns the keys under which `use` remembers a scope for this caller: its session, then its terminal.
func (c Caller) ScopeKeys() []string {
	var keys []string
	if c.Session != "" {
		keys = append(keys, "session "+c.Session)
	}
	// A client with no terminal is a daemon, whose ancestors are those of whoever happened to start it.
	isDaemon := c.Process.PID != 0 && c.Process.TTY == 0
	if isDaemon || len(c.Ancestors) == 0 {
		return keys
	}
	anchor := c.Ancestors[0]
	if at := slices.IndexFunc(c.Ancestors, func(p proc.Info) bool { return p.TTY != 0 }); at >= 0 {
		if leader, ok := c.Ancestors[at].Leader(); ok {
			anchor = leader
		}
	}
	return append(keys, fmt.Sprintf("terminal %d %s", anchor.PID, anchor.Start))
}

// underDaemon reports whether the caller's session runs under a process that serves other sessions too.
func (c Caller) underDaemon() bool {
	if c.Client == nil || c.Process.PID == 0 {
		return false
	}
	daemon, ok := c.Client.(client.Daemon)
	return ok && daemon.UnderDaemon(c.Process, c.Env)
}
