package delivery

import (
	"slices"

	"handoff/internal/core/lane"
	"handoff/internal/core/team"
)

// gatesOf returns the gates and set-up commands that run in the repositories of these scopes and agents.
func (s *Service) gatesOf(scopes []team.Scope, agents []*team.Agent) []lane.RunningCommand {
	gates := []lane.RunningCommand{}
	running := lane.AllRunning(s.Home)
	if len(running) == 0 {
		return gates
	}
	var repositories []string
	for _, scope := range scopes {
		if scope.Root != "" {
			repositories = append(repositories, lane.Repository(scope.Root))
		}
	}
	for _, a := range agents {
		if a.Session.Dir != "" {
			repositories = append(repositories, lane.Repository(a.Session.Dir))
		}
	}
	for _, gate := range running {
		if slices.Contains(repositories, gate.Repository) {
			gates = append(gates, gate)
		}
	}
	return gates
}
