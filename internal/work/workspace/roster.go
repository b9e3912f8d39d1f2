package workspace

import (
	"cmp"
	"slices"
	"strings"

	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
)

// roster is a scope and its agents.
type roster struct {
	scope  team.Scope
	agents []*team.Agent
}

// agent returns the one of that name, or nil.
func (r roster) agent(name string) *team.Agent {
	if at := slices.IndexFunc(r.agents, func(a *team.Agent) bool { return team.Same(a.Name, name) }); at >= 0 {
		return r.agents[at]
	}
	return nil
}

func (r roster) unknown(name string) error {
	var names []string
	for _, a := range r.agents {
		names = append(names, a.Name)
	}
	return fault.Refuse("scope %s has no agent %q; it has: %s", r.scope.Name, name, cmp.Or(strings.Join(names, ", "), "none")).Coded("E403").
		WithHint("see them with `handoff status`")
}
