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
	Lane string `json:"lane"`
	// Verdict is fresh or stale.
	Verdict string    `json:"verdict"`
	Last    time.Time `json:"last,omitzero"`
}

// include moves Last forward to t.
func (s *SweepResult) include(t time.Time) {
	if t.After(s.Last) {
		s.Last = t.UTC().Truncate(time.Second)
	}
}

// Sweep calls a lane stale if its commits, its files and its handoff document are all from before cutoff.
// With askGitHub, so must its labelled issues be, and the warning says why those were left out. Sweep changes nothing.
func (r *Repo) Sweep(ctx context.Context, cutoff time.Time, askGitHub bool) (results []SweepResult, warning error) {
	results = []SweepResult{}
	for _, l := range slices.Concat(r.Lanes, r.WithoutWorktree()) {
		if l.Name == Main {
			continue
		}
		result := SweepResult{Lane: l.Name, Verdict: "fresh"}
		if !l.Missing {
			result.include(LastChange(ctx, l.Dir))
		}
		if listed, ok := r.LanesFile.lane(l.Name); ok {
			result.include(r.documentTime(l.Name))
			result.include(r.lastCommitTime(ctx, listed))
		}
		if askGitHub && warning == nil && result.Last.Before(cutoff) {
			var labelled []struct{ UpdatedAt time.Time }
			warning = github.JSON(ctx, r.Root, &labelled,
				"issue", "list", "--label", labelPrefix+l.Name, "--state", "all", "--json", "updatedAt")
			for _, issue := range labelled {
				result.include(issue.UpdatedAt)
			}
		}
		if result.Last.Before(cutoff) {
			result.Verdict = "stale"
		}
		results = append(results, result)
	}
	return results, warning
}

// documentTime returns when the lane's handoff document beside LANES.md was written, or the zero time.
func (r *Repo) documentTime(name string) time.Time {
	info, err := os.Stat(filepath.Join(filepath.Dir(r.LanesFile.Path), "session-handoff-"+name+".md"))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// lastCommitTime returns the time of the latest commit on any of a listed lane's branches, or the zero time.
func (r *Repo) lastCommitTime(ctx context.Context, listed ListedLane) time.Time {
	date, _ := r.git(r.Root).run(ctx, "for-each-ref", "--count=1", "--sort=-committerdate", "--format=%(committerdate:iso-strict)",
		"refs/heads/lane/"+listed.Short, "refs/heads/feature/lane-"+listed.Name)
	committed, _ := time.Parse(time.RFC3339, date)
	return committed
}
