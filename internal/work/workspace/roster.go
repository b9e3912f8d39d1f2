package workspace

import (
	"cmp"
	"strings"

	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
)

// roster is a scope and its agents.
type roster struct {
	scope  team.Scope
	agents []*team.Agent
}

// agent returns the agent of that name, or nil.
func (r roster) agent(name string) *team.Agent {
	for _, a := range r.agents {
		if team.Same(a.Name, name) {
			return a
		}
	}
	return nil
}

// refuseUnknown returns the refusal for a name that is none of the agents'.
func (r roster) refuseUnknown(name string) error {
	var names []string
	for _, a := range r.agents {
		names = append(names, a.Name)
	}
	return fault.Refuse("team %s has no agent %q; it has: %s", r.scope.Name, name, cmp.Or(strings.Join(names, ", "), "none")).
		Coded("E403").WithHint("see them with `handoff status`")
}
