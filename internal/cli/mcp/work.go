package mcp

import (
	"context"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"handoff/internal/brief/decision"
	"handoff/internal/brief/export"
	"handoff/internal/op"
	"handoff/internal/work/review"
)

type decideInput struct {
	Title        string   `json:"title" jsonschema:"what was decided, in a line"`
	Context      string   `json:"context" jsonschema:"why a decision was needed"`
	Decision     string   `json:"decision,omitempty" jsonschema:"the decision in full"`
	Alternatives []string `json:"alternatives,omitempty" jsonschema:"what else was considered"`
	Consequences string   `json:"consequences,omitempty"`
	Tags         []string `json:"tags,omitempty"`
	Status       string   `json:"status,omitempty" jsonschema:"accepted (the default) or proposed"`
	Supersedes   string   `json:"supersedes,omitempty" jsonschema:"the id of the decision that this one replaces"`
}

type decisionsInput struct {
	Search string `json:"search,omitempty" jsonschema:"only those that hold this text"`
	Tag    string `json:"tag,omitempty"`
	Status string `json:"status,omitempty" jsonschema:"accepted, proposed, superseded or deprecated"`
}

type exportInput struct {
	Message   string `json:"message,omitempty" jsonschema:"the summary: goal, state and next steps"`
	Since     string `json:"since,omitempty" jsonschema:"the git revision to start at"`
	Budget    *int   `json:"token_budget,omitempty" jsonschema:"the most tokens for the whole brief; 8000 by default"`
	Query     string `json:"for,omitempty" jsonschema:"put first the files that mention these words"`
	NoDiff    bool   `json:"no_diff,omitempty" jsonschema:"list files, line counts and symbols only"`
	Decisions bool   `json:"include_decisions,omitempty"`
}

type handbackInput struct {
	Text string `json:"text" jsonschema:"what you did, and what the auditor should look at"`
}

type verdictInput struct {
	Verdict string `json:"verdict" jsonschema:"approve or changes"`
	Text    string `json:"text,omitempty" jsonschema:"the findings, or with an approval what is to be done next"`
	To      string `json:"to,omitempty" jsonschema:"whose hand-back it answers; needed only if several wait"`
}

func (s *server) addWorkTools() {
	add(s, "decide", writes, "Record a decision in the project's journal, and why it was made.", decide)
	add(s, "decisions", reads, "List the project's decisions, oldest first.", decisions)
	add(s, "search", reads,
		"Find what a brief left out, in the team's transcripts, mail, decisions and session documents. The newest comes first.", searchScope)
	add(s, "export", writes,
		"Return a brief of what has changed in your lane: git state, files, symbols and diffs, cleared of secrets.", exportBrief)
	add(s, "handback", writes, "Finish your task, or hand your work to the auditor for review. The facts of your lane are added to your report.",
		func(ctx context.Context, c call, in handbackInput) (any, error) {
			return op.Run(ctx, c.entry, op.Handback, review.Report{Text: in.Text})
		})
	add(s, "gate", writes, "Run your task's gate and check on your lane, outside any sandbox, without handing back.",
		func(ctx context.Context, c call, _ struct{}) (any, error) {
			return op.Run(ctx, c.entry, op.RunGate, op.None{})
		})
	add(s, "verdict", writes, "As a task's reviewer or the auditor, answer the newest hand-back.",
		func(ctx context.Context, c call, in verdictInput) (any, error) {
			return op.Run(ctx, c.entry, op.Verdict, review.VerdictOptions{Verdict: in.Verdict, Text: in.Text, To: in.To})
		})
}

func decide(ctx context.Context, c call, in decideInput) (any, error) {
	return op.Run(ctx, c.entry, op.Decide, decision.Decision{
		Title: in.Title, Context: in.Context, Decision: in.Decision, Alternatives: in.Alternatives,
		Consequences: in.Consequences, Tags: in.Tags, Status: in.Status, Supersedes: in.Supersedes,
	})
}

func decisions(ctx context.Context, c call, in decisionsInput) (any, error) {
	return op.Run(ctx, c.entry, op.ListDecisions, decision.Filter(in))
}

// exportBrief always keeps to a budget, since the brief goes straight into a model's context.
func exportBrief(ctx context.Context, c call, in exportInput) (any, error) {
	exported, err := op.Run(ctx, c.entry, op.Export, op.ExportInput{Options: export.Options{
		Output: export.Stdout, Compress: new(true),
		Message: in.Message, Since: in.Since, Budget: in.Budget, Query: in.Query, NoDiff: in.NoDiff, Decisions: in.Decisions,
	}})
	if err != nil {
		return nil, err
	}
	result := text(exported.Text)
	if len(exported.Remarks) > 0 {
		result.Content = append(result.Content, &sdk.TextContent{Text: "Note: " + strings.Join(exported.Remarks, "\nNote: ")})
	}
	return result, nil
}
