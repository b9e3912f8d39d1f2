package dashboard

import (
	"fmt"

	"handoff/internal/core/task"
	"handoff/internal/core/usage"
	"handoff/internal/work/summary"
)

// cost writes what a task has used: its dollars if they are known, else its tokens.
func cost(spent task.Amount) string {
	switch {
	case spent.USD > 0:
		return usage.FormatUSD(spent.USD)
	case spent.Tokens > 0:
		return usage.FormatTokens(spent.Tokens)
	}
	return ""
}

// spending writes what a run has used, and of how much. It is empty for a run that has used nothing and has no budget.
func spending(spent, budget task.Amount) string {
	if spent == (task.Amount{}) && budget == (task.Amount{}) {
		return ""
	}
	if spent.USD == 0 && budget.USD == 0 {
		return tokensOf(spent, budget)
	}
	return tokensOf(spent, budget) + ", " + dollarsOf(spent, budget)
}

// briefSpending is spending in one unit, that of the budget if there is one.
func briefSpending(spent, budget task.Amount) string {
	switch {
	case spent == (task.Amount{}):
		return ""
	case spent.USD == 0:
		return tokensOf(spent, budget)
	case budget.USD > 0:
		return dollarsOf(spent, budget)
	case budget.Tokens > 0:
		return tokensOf(spent, budget)
	}
	return dollarsOf(spent, budget)
}

func tokensOf(spent, budget task.Amount) string {
	if budget.Tokens > 0 {
		return usage.FormatTokens(spent.Tokens) + " of " + usage.FormatTokens(budget.Tokens) + " tokens"
	}
	return usage.FormatTokens(spent.Tokens) + " tokens"
}

func dollarsOf(spent, budget task.Amount) string {
	if spent.USD == 0 && spent.Tokens > 0 {
		return "with no price" // A model that has none must not look free.
	}
	if budget.USD > 0 {
		return "about " + usage.FormatUSD(spent.USD) + " of " + usage.FormatUSD(budget.USD)
	}
	return "about " + usage.FormatUSD(spent.USD)
}

// changeSize writes how many lines a change adds and removes, or nothing if it has none.
func changeSize(added, removed int) string {
	if added+removed == 0 {
		return ""
	}
	return summary.Green.Paint(fmt.Sprint("+", added)) + " " + summary.Red.Paint(fmt.Sprint("-", removed))
}
