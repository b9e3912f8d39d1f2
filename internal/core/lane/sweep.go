package lane

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/platform/github"
)

// SweepResult is how lately a lane was used.
type SweepResult struct {
	Lane    string    `json:"lane"`
	Verdict string    `json:"verdict"` // fresh or stale
	Last    time.Time `json:"last,omitzero"`
}

// Sweep calls a lane stale if its commits, files, handoff document and, with issues, its labelled issues are all older than limit.
// It changes nothing. The warning says why GitHub was left out.
func (r *Repo) Sweep(ctx context.Context, limit time.Duration, issues bool) (swept []SweepResult, warning error) {
	swept = []SweepResult{}
	for _, l := range slices.Concat(r.Lanes, r.WithoutWorktree()) {
		if l.Name == Main {
			continue
		}
		row := SweepResult{Lane: l.Name, Verdict: "fresh"}
		note := func(t time.Time) {
			if t.After(row.Last) {
				row.Last = t.UTC().Truncate(time.Second)
			}
		}
		if !l.Missing {
			note(LastChange(ctx, l.Dir))
		}
		if listed, ok := r.LanesFile.lane(l.Name); ok {
			if info, err := os.Stat(filepath.Join(filepath.Dir(r.LanesFile.Path), "session-handoff-"+l.Name+".md")); err == nil {
				note(info.ModTime())
			}
			date, _ := r.git(r.Root).run(ctx, "for-each-ref", "--count=1", "--sort=-committerdate", "--format=%(committerdate:iso-strict)",
				"refs/heads/lane/"+listed.Short, "refs/heads/feature/lane-"+listed.Name)
			committed, _ := time.Parse(time.RFC3339, date) // it may have no branch
			note(committed)
		}
		if issues && warning == nil && time.Since(row.Last) > limit {
			var labelled []struct{ UpdatedAt time.Time }
			warning = github.JSON(ctx, r.Root, &labelled, "issue", "list", "--label", labelPrefix+l.Name, "--state", "all", "--json", "updatedAt")
			for _, issue := range labelled {
				note(issue.UpdatedAt)
			}
		}
		if time.Since(row.Last) > limit {
			row.Verdict = "stale"
		}
		swept = append(swept, row)
	}
	return swept, warning
}
