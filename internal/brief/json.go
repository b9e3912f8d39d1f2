package brief

import (
	"encoding/json"
	"strings"
)

// jsonBrief is HANDOFF.json. It has no hunks and no memory files.
type jsonBrief struct {
	Version     string           `json:"handoff_version"`
	Session     jsonSession      `json:"session"`
	Message     *string          `json:"message"`
	Git         *State           `json:"git"`
	Since       string           `json:"since"`
	Notes       []string         `json:"notes,omitempty"`
	Delta       *Delta           `json:"delta,omitempty"`
	Changes     []File           `json:"changes"`
	Folded      []fold           `json:"folded,omitempty"`
	Compression *jsonCompression `json:"compression"`
	Decisions   []any            `json:"decisions"`
	LeftOut     omissions        `json:"left_out,omitzero"`
	GeneratedAt string           `json:"generated_at"`
}

type jsonSession struct {
	ID         string `json:"id"`
	CreatedAt  string `json:"created_at"`
	WorkingDir string `json:"working_dir"`
	Agent      string `json:"agent,omitempty"`
}

type jsonCompression struct {
	Total       int `json:"total"`
	Included    int `json:"included"`
	Omitted     int `json:"omitted"`
	TokensUsed  int `json:"tokens_used"`
	TokenBudget int `json:"token_budget"`
}

// json writes the brief for programs.
func (v *view) json() string {
	doc := jsonBrief{
		Version:     Version,
		Session:     jsonSession{ID: v.Session.ID, CreatedAt: v.Session.CreatedAt, WorkingDir: v.Session.WorkingDir, Agent: v.Session.Agent},
		Since:       v.Span.Since,
		Notes:       v.Span.Notes[:v.notes],
		Delta:       v.Delta,
		Changes:     v.namedFiles(),
		Folded:      v.folds(),
		Decisions:   []any{},
		LeftOut:     v.omissions(),
		GeneratedAt: Timestamp(v.Time),
	}
	if message := v.summary(); message != "" {
		doc.Message = &message
	}
	if v.Git != nil {
		state := *v.Git
		state.Conflicts, state.Commits = state.Conflicts[:v.conflicts], state.Commits[:v.commits]
		doc.Git = &state
	}
	for i, f := range doc.Changes {
		doc.Changes[i].Symbols = f.Symbols[:min(len(f.Symbols), v.symbols)]
	}
	if v.Budget > 0 {
		doc.Compression = &jsonCompression{
			Total: len(v.Files), Included: v.named, Omitted: len(v.Files) - v.named,
			TokensUsed: v.used, TokenBudget: v.Budget,
		}
	}
	for _, d := range picked(v.Decisions, v.decisions) {
		doc.Decisions = append(doc.Decisions, d.JSON)
	}
	return encodeJSON(doc)
}

func encodeJSON(value any) string {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", "  ")
	_ = enc.Encode(value) // Our own types always encode.
	return out.String()
}
