package delivery

import (
	"os"
	"slices"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
)

// Caller is whoever runs a command.
type Caller struct {
	Agent *team.Agent // nil for a person, and for a session that nobody enrolled
	// Guest marks a session that is not the agent's own. It may write, but takes nobody's mail.
	Guest bool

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

// IsPerson reports whether the caller is no agent's model.
func (c Caller) IsPerson() bool { return c.Agent == nil && !c.Guest }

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
	c := Caller{Ancestors: proc.Ancestors()}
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

// seat gives the caller its agent. Another session in an agent's process is a subagent, and so a guest.
func (o *Service) seat(c Caller, byProcess *team.Agent) (_ Caller, err error) {
	if c.Agent, err = team.BySession(o.DB, c.Session); c.Agent == nil {
		c.Agent = byProcess
		c.Guest = c.Client != nil && (c.Agent == nil || c.Agent.Hooked && c.Session != "")
	}
	return c, err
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
