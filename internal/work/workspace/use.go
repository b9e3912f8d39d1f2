package workspace

import (
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
)

// UseResult is what Use did.
type UseResult struct {
	Scope string
	Agent *team.Agent // the caller's, if any
	// Overridden, if set, says why the caller's commands still go to another scope.
	Overridden string
}

// Use chooses the scope for the caller's session and terminal.
func Use(r *delivery.Request, name string) (UseResult, error) {
	scope, err := r.Use(name, r.Dir)
	if err != nil {
		return UseResult{}, err
	}
	result := UseResult{Scope: scope.Name, Agent: r.Agent}
	inEnv := r.Env.Get("HANDOFF_SCOPE")
	switch {
	case r.Agent != nil && r.Agent.Scope != scope.Name:
		result.Overridden = fmt.Sprintf("You are the agent %s, whose team comes first; `handoff claim NAME --scope %s` moves you.",
			r.Agent.Address(""), scope.Name)
	case inEnv != "" && inEnv != scope.Name:
		result.Overridden = fmt.Sprintf("HANDOFF_SCOPE is %s here, and comes first.", inEnv)
	}
	return result, nil
}
