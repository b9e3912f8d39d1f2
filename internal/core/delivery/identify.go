package delivery

import (
	"cmp"
	"fmt"
	"os"
	"slices"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
)

// ToolsOnly is the client of an agent that is known only by its MCP server, and lasts as long as that server.
const ToolsOnly = "mcp"

// SessionIn returns the client whose session id env holds, and that id.
func SessionIn(env proc.Env) (client.Client, string) {
	for _, c := range clients.All() {
		if name := c.Traits().SessionVar; name != "" && env.Get(name) != "" {
			return c, env.Get(name)
		}
	}
	return nil, ""
}

// Identify finds whoever runs this process: by its client's session id, else by its nearest client ancestor.
// The ancestor also decides whose session id counts, since a nested client inherits the id of the one around it.
func (s *Service) Identify(env proc.Env) (Caller, error) {
	c := Caller{Env: env, Ancestors: proc.Ancestors()}
	nearest, err := s.nearestClient(c.Ancestors)
	if err != nil {
		return c, err
	}
	c.Client, c.Process = nearest.client, nearest.process
	if c.Client != nil {
		c.Session = env.Get(c.Client.Traits().SessionVar)
	} else {
		c.Client, c.Session = SessionIn(env)
	}
	return s.assignAgent(c, nearest.agent)
}

// IdentifyModel finds whoever calls this process's MCP tools, which is never a person.
// session is the id that the call gave, if any.
func (s *Service) IdentifyModel(session string) (Caller, error) {
	self, _ := proc.Get(os.Getpid())
	self.TTY = 0 // Its terminal belongs to a client whose screen we cannot read.
	c := Caller{Ancestors: append([]proc.Info{self}, proc.Ancestors()...), Session: session}
	nearest, err := s.nearestClient(c.Ancestors)
	if err != nil {
		return c, err
	}
	c.Client, c.Process = nearest.client, nearest.process
	if c.Client == nil {
		c.Client, c.Process = clients.Named(ToolsOnly), self
	}
	return s.assignAgent(c, nearest.agent)
}

// Nested reports whether the caller's client was started by a tool of an agent or of another client.
// Processes of its own kind right above it do not count: they are its launcher, or the session that started its daemon.
func (s *Service) Nested(c Caller) (bool, error) {
	above := c.ClientAncestors()
	for len(above) > 0 {
		running := clients.Running(above[0])
		if running == nil || running.Traits().Name != c.Client.Traits().Name {
			break
		}
		above = above[1:]
	}
	nearest, err := s.nearestClient(above)
	return nearest.client != nil, err
}

// clientProcess is a running client, and the agent whose process it is, if any.
type clientProcess struct {
	client  client.Client
	process proc.Info
	agent   *team.Agent
}

// nearestClient returns the first client among ancestors, or the zero value.
func (s *Service) nearestClient(ancestors []proc.Info) (clientProcess, error) {
	agents, err := team.ByProcess(s.DB, ancestors)
	if err != nil {
		return clientProcess{}, fmt.Errorf("look up the caller's processes: %w", err)
	}
	for i, p := range ancestors {
		running := clients.Running(p)
		at := slices.IndexFunc(agents, func(a *team.Agent) bool {
			return a.Process == p.ID || isWrapperOf(a, running, ancestors[i+1:])
		})
		if at >= 0 {
			return clientProcess{client: clients.Named(agents[at].Client), process: p, agent: agents[at]}, nil
		}
		if running != nil {
			return clientProcess{client: running, process: p}, nil
		}
	}
	return clientProcess{}, nil
}

// isWrapperOf reports whether an agent's recorded process is the parent that launched a running client.
// That is so until the agent's first hook names the client's own process.
func isWrapperOf(a *team.Agent, running client.Client, above []proc.Info) bool {
	if a.Hooked || running == nil || len(above) == 0 {
		return false
	}
	return running.Traits().Name == a.Client && a.Process == above[0].ID
}

// assignAgent gives the caller its agent and its kind.
func (s *Service) assignAgent(c Caller, byProcess *team.Agent) (Caller, error) {
	bySession, err := team.BySession(s.DB, c.Session)
	if err != nil {
		return c, fmt.Errorf("look up the caller's session: %w", err)
	}
	c.Agent, c.Kind = cmp.Or(bySession, byProcess), c.kindGiven(bySession, byProcess)
	return c, nil
}

// kindGiven decides the caller's kind from the agents that own its session and its client's process. Either may be nil.
func (c Caller) kindGiven(bySession, byProcess *team.Agent) Kind {
	switch {
	case bySession != nil:
		return KindAgent
	case byProcess == nil && c.Client == nil:
		return KindPerson
	case byProcess == nil:
		return KindGuest
	case byProcess.Hooked && c.Session != "":
		// The agent's hooks have named another session, so this one is a subagent or a side chat.
		return KindGuest
	}
	return KindAgent
}
