package op

import (
	"slices"

	"handoff/internal/core/usage"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/work/budget"
)

func costRows() []Row { return []Row{Cost} }

// Cost brings the count of tokens up to date, and reports it. It needs no courier.
var Cost = Op[usage.Query, budget.Cost]{Name: "cost", Who: Everyone, Needs: NeedsTeam, Spool: true, Check: checkCostQuery, Do: budget.Report}

func checkCostQuery(query usage.Query) error {
	if !slices.Contains([]usage.By{usage.ByAgent, usage.ByTask, usage.ByClient, usage.ByDay}, query.By) {
		return fault.Refuse("the cost cannot be shown by %q", plain.Line(string(query.By), 40)).WithHint("give --by agent, task, client or day")
	}
	if query.Last < 0 {
		return fault.Refuse("--last cannot be below 0").WithHint("give a number of rows, or 0 for all")
	}
	return nil
}
