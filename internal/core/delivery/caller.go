package delivery

import (
	"cmp"
	"os"
	"slices"

	"handoff/internal/client"
	"handoff/internal/client/clients"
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
	Session   string
	Process   proc.Info // that client's process, if it can be seen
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

// SessionIn returns the client whose session id env holds, and that id.
func SessionIn(env proc.Env) (client.Client, string) {
	for _, c := range clients.All() {
		if name := c.Traits().SessionVar; name != "" && env.Get(name) != "" {
			return c, env.Get(name)
		}
	}
	return nil, ""
}

// Identify finds the caller by its client's session id, else by its nearest client ancestor. The ancestor also
// decides whose session id counts, since a nested client inherits the id of the one around it.
func (o *Service) Identify(env proc.Env) (Caller, error) {
	c := Caller{Env: env, Ancestors: proc.Ancestors()}
	byProcess, err := o.nearest(&c)
	if err != nil {
		return c, err
	}
	if c.Client != nil {
		c.Session = env.Get(c.Client.Traits().SessionVar)
	} else {
		c.Client, c.Session = SessionIn(env)
	}
	return o.seat(c, byProcess)
}

// ToolsOnly is the client of an agent that is known only by its MCP server, and lasts as long as that.
const ToolsOnly = "mcp"

// IdentifyModel finds whoever calls this process's MCP tools, which is never a person. session is its id, if the call gave one.
func (o *Service) IdentifyModel(session string) (Caller, error) {
	self, _ := proc.Get(os.Getpid())
	self.TTY = 0 // its terminal is that of a client whose screen we cannot read
	c := Caller{Ancestors: append([]proc.Info{self}, proc.Ancestors()...), Session: session}
	byProcess, err := o.nearest(&c)
	if err != nil {
		return c, err
	}
	if c.Client == nil {
		c.Client, c.Process = clients.Named(ToolsOnly), self
	}
	return o.seat(c, byProcess)
}

// nearest fills in the first client of the caller's line, and returns the agent whose process that is, if any.
func (o *Service) nearest(c *Caller) (*team.Agent, error) {
	bound, err := team.ByProcess(o.DB, c.Ancestors)
	for i, p := range c.Ancestors {
		running := clients.Running(p)
		if at := slices.IndexFunc(bound, func(a *team.Agent) bool {
			return a.Process == p.ID || a.Process == wrapper(a, running, c.Ancestors[i+1:])
		}); at >= 0 {
			c.Client, c.Process = clients.Named(bound[at].Client), p
			return bound[at], err
		}
		if running != nil {
			c.Client, c.Process = running, p
			break
		}
	}
	return nil, err
}

// seat gives the caller its agent and its kind. Another session in an agent's process is a subagent, and so a guest.
func (o *Service) seat(c Caller, byProcess *team.Agent) (Caller, error) {
	bySession, err := team.BySession(o.DB, c.Session)
	if err != nil {
		return c, err
	}
	c.Agent = cmp.Or(bySession, byProcess)
	switch {
	case bySession != nil:
		c.Kind = KindAgent
	case c.Agent == nil && c.Client == nil:
		c.Kind = KindPerson
	case c.Agent == nil, c.Client != nil && c.Agent.Hooked && c.Session != "":
		c.Kind = KindGuest
	default:
		c.Kind = KindAgent
	}
	return c, nil
}

// Nested reports whether the caller's client was started by an agent's or another client's tool.
// The processes of its own kind right above it are only its launcher, or the session that started its daemon.
func (o *Service) Nested(c Caller) (bool, error) {
	above := Caller{Ancestors: c.ClientAncestors()}
	for len(above.Ancestors) > 0 {
		if running := clients.Running(above.Ancestors[0]); running == nil || running.Traits().Name != c.Client.Traits().Name {
			break
		}
		above.Ancestors = above.Ancestors[1:]
	}
	_, err := o.nearest(&above)
	return above.Client != nil, err
}

// ClientAncestors returns the ancestors of the caller's client.
func (c Caller) ClientAncestors() []proc.Info {
	if at := slices.IndexFunc(c.Ancestors, func(p proc.Info) bool { return p.ID == c.Process.ID }); at >= 0 {
		return c.Ancestors[at+1:]
	}
	return nil
}

// wrapper returns the ancestor that launched this client for an agent whose hooks have not yet named the client's own process.
func wrapper(a *team.Agent, running client.Client, above []proc.Info) proc.ID {
	if !a.Hooked && running != nil && running.Traits().Name == a.Client && len(above) > 0 {
		return above[0].ID
	}
	return proc.ID{PID: -1}
}
