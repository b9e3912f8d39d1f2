package budget

import (
	"context"
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/core/usage"
	"handoff/internal/storage/config"
)

// Cost is a report, and why it may lack something.
type Cost struct {
	usage.Report
	Problem string `json:"problem,omitempty"`
}

// Report says what the agents of the caller's scope have used or, if it has none, those of all scopes.
func Report(ctx context.Context, r *delivery.Request, query usage.Query) (Cost, error) {
	cost := Cost{Report: usage.NewReport(query.By)}
	if err := usage.Collect(ctx, r.Home, r.DB, r.Scope); err != nil {
		if ctx.Err() != nil {
			return Cost{}, ctx.Err()
		}
		cost.Problem = err.Error()
	}
	scopes, err := r.ShownScopes()
	if err != nil {
		return Cost{}, fmt.Errorf("look up the scopes: %w", err)
	}
	for _, scope := range scopes {
		settings, err := config.LoadLenient(r.Home, scope.Root)
		if err != nil {
			cost.Problem = "the prices of a settings file are left out: " + err.Error()
		}
		if err := cost.Add(r.DB, settings.Prices, scope.Name, query); err != nil {
			return Cost{}, err
		}
	}
	return cost, nil
}
