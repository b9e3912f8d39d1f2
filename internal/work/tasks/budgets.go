package tasks

import (
	"fmt"
	"slices"

	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/usage"
	"handoff/internal/storage/config"
)

// checkBudgets refuses clients, given with their arguments, for which the budgets of a run could not be kept.
func checkBudgets(r *delivery.Request, settings *config.Config, root string, run *task.Run, specs []string) error {
	if run.Budget == (task.Amount{}) && run.TaskBudget == (task.Amount{}) {
		return nil
	}
	var planned []usage.Planned
	for _, spec := range slices.Compact(slices.Sorted(slices.Values(specs))) {
		launch, err := checkClient(r, settings, root, spec)
		if err != nil {
			return err
		}
		launch.Session.Env = launch.Env // A variable may choose the model.
		planned = append(planned, usage.Planned{Client: clients.Named(launch.Client), Session: launch.Session})
	}
	return usage.CheckBudgets(run.Prices, run.Budget, run.TaskBudget, planned)
}

// checkBudgets is for the clients of the proposal and for those of the tasks that are open already.
func (p *preparation) checkBudgets(proposal *Proposal, tasks []*task.Task) error {
	proposal.prices = p.settings.Prices
	specs := slices.Concat(proposal.Options.Clients, proposal.Options.Reviewers)
	for _, t := range tasks {
		if t.Options != nil {
			options := revise(t, proposal.Options, proposal.given)
			specs = slices.Concat(specs, options.Clients, options.Reviewers)
		}
		if t.Client != "" {
			specs = append(specs, t.Client)
		}
	}
	if spent := p.view.Run.Spent; p.view.Run.IsOpen() && spent.Reaches(proposal.Budget) {
		used := usage.Total{Tokens: spent.Tokens, USD: spent.USD}
		proposal.Remarks = append(proposal.Remarks, fmt.Sprintf("The run has used %s, so it needs a larger --budget to go on.", used))
	}
	run := &task.Run{Budget: proposal.Budget, TaskBudget: proposal.TaskBudget, Prices: proposal.prices}
	return checkBudgets(p.request, p.settings, p.root, run, specs)
}
