package usage

import (
	"handoff/internal/client"
	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
)

// Planned is a session that a run may start.
type Planned struct {
	Client  client.Client
	Session client.Session
}

// CheckBudgets refuses budgets that could not be kept for these sessions: any budget for a client that records no
// tokens, and one in dollars for a model that has no price.
func CheckBudgets(prices Prices, budget, taskBudget task.Amount, sessions []Planned) error {
	if budget == (task.Amount{}) && taskBudget == (task.Amount{}) {
		return nil
	}
	inDollars := budget.USD > 0 || taskBudget.USD > 0
	for _, planned := range sessions {
		name := planned.Client.Traits().Name
		meter, ok := planned.Client.(client.Meter)
		if !ok {
			return fault.Refuse("the tokens of %s cannot be counted, so a budget cannot be kept for it", name).
				WithHint("use another client, or run with --budget none --task-budget none")
		}
		model := plain.Line(meter.Model(planned.Session), 100)
		if _, known := prices.of(model); inDollars && model != "" && !known {
			return fault.Refuse("%s would use the model %q, which has no price, so a budget in dollars cannot be kept", name, model).
				WithHint(`give the budget in tokens, such as 20M, or add dollars per million tokens to ~/.handoffrc: `+
					`"prices": {%q: {"input": 2, "output": 10}}`, model)
		}
	}
	return nil
}
