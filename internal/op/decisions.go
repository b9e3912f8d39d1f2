package op

import (
	"context"

	"handoff/internal/brief/decision"
	"handoff/internal/core/delivery"
	"handoff/internal/storage/project"
	"handoff/internal/work/succession"
)

// The journal is a folder of the caller's project, so its rows need no store and run inside a sandbox.
func decisionRows() []Row {
	return []Row{Decide, ListDecisions, ShowDecision, PendingSuggestions, SuggestDecisions, SettleSuggestions}
}

// DecisionResult is one decision, with warnings for the caller.
type DecisionResult struct {
	Decision decision.Decision `json:"decision"`
	Warnings []string          `json:"warnings"`
}

// Decide records a decision. One that names no agent gets the caller's name, if the caller is known to be an agent.
var Decide = Op[decision.Decision, DecisionResult]{
	Name: "decide",
	Who:  Everyone,
	Do: func(_ context.Context, r *delivery.Request, draft decision.Decision) (DecisionResult, error) {
		if draft.Agent == "" && r.Agent != nil {
			draft.Agent = r.Agent.Name
		}
		recorded, warnings, err := decision.Record(project.Root(r.Dir), draft)
		return DecisionResult{Decision: recorded, Warnings: append([]string{}, warnings...)}, err
	},
}

// DecisionsResult is the decisions that match a filter, with a warning for each file that was skipped.
type DecisionsResult struct {
	Decisions []decision.Decision `json:"decisions"`
	Warnings  []string            `json:"warnings"`
	// Total also counts the decisions that do not match.
	Total int `json:"-"`
}

// ListDecisions lists the decisions of the project and its sibling worktrees. The warnings also come with an error.
var ListDecisions = Op[decision.Filter, DecisionsResult]{
	Name: "decisions",
	Who:  Everyone,
	Do: func(_ context.Context, r *delivery.Request, filter decision.Filter) (DecisionsResult, error) {
		all, warnings := loadJournal(r)
		matches, err := filter.Apply(all)
		return DecisionsResult{Decisions: matches, Warnings: warnings, Total: len(all)}, err
	},
}

// ShowDecision finds a decision by its id or the start of it. The warnings also come with an error.
var ShowDecision = Op[string, DecisionResult]{
	Name: "decisions show",
	Who:  Everyone,
	Do: func(_ context.Context, r *delivery.Request, id string) (DecisionResult, error) {
		all, warnings := loadJournal(r)
		found, err := decision.Find(all, id)
		return DecisionResult{Decision: found, Warnings: warnings}, err
	},
}

func loadJournal(r *delivery.Request) (all []decision.Decision, warnings []string) {
	all, problems := decision.Load(project.Root(r.Dir))
	warnings = []string{}
	for _, problem := range problems {
		warnings = append(warnings, "skipped "+problem.Error())
	}
	return all, warnings
}

// PendingSuggestions lists the suggested decisions that wait for review.
var PendingSuggestions = Op[None, []decision.Suggestion]{
	Name: "decisions pending",
	Who:  Everyone,
	Do: func(_ context.Context, r *delivery.Request, _ None) ([]decision.Suggestion, error) {
		return decision.Pending(project.Root(r.Dir))
	},
}

// SuggestDecisions adds the choices that were stated in the project's latest sessions to the pending suggestions.
var SuggestDecisions = Op[None, None]{
	Name: "decisions suggest",
	Who:  Everyone,
	Do: func(_ context.Context, r *delivery.Request, _ None) (None, error) {
		return None{}, succession.SuggestDecisions(r.Env, project.Root(r.Dir))
	},
}

// SettleSuggestions accepts and rejects pending suggestions. What was accepted before an error also comes with it.
var SettleSuggestions = Op[decision.SettleOptions, decision.SettleResult]{
	Name: "decisions settle",
	Who:  Everyone,
	Do: func(_ context.Context, r *delivery.Request, options decision.SettleOptions) (decision.SettleResult, error) {
		return decision.Settle(project.Root(r.Dir), options)
	},
}
