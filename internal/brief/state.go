package brief

import (
	"context"
	"fmt"
	"strings"

	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
)

// State is where git stands. Its text is cleared of secrets.
type State struct {
	Branch string `json:"branch"` // empty on a detached HEAD
	Commit string `json:"commit"` // empty before the first
	// Unfinished is merge, rebase, cherry-pick, revert, am or bisect.
	Unfinished  string   `json:"unfinished,omitempty"`
	Conflicts   []string `json:"conflicts,omitempty"`
	Commits     []Commit `json:"commits"` // newest first
	CommitCount int      `json:"commit_count"`
}

// Commit is one commit since the baseline.
type Commit struct {
	ID      string `json:"id"`
	Subject string `json:"subject"`
	Message string `json:"-"`
}

const mostCommits = 50

// State lists the commits of the span. It is nil for a folder without git.
func (p *Project) State(ctx context.Context, span Span) (*State, error) {
	w, ok := git.Find(p.Root)
	if !ok {
		return nil, nil
	}
	s := &State{Commits: []Commit{}}
	var err error
	if s.Unfinished, s.Branch = w.Unfinished(); s.Branch == "" {
		if s.Branch, err = p.git.Run(ctx, "branch", "--show-current"); err != nil {
			return nil, err
		}
	}
	s.Branch = name(s.Branch)
	if s.Unfinished != "" {
		paths, err := git.Repo{Dir: p.Root}.Conflicts(ctx)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			s.Conflicts = append(s.Conflicts, name(path))
		}
	}
	if s.Commit, err = p.head(ctx); err != nil || s.Commit == "" {
		return s, err
	}
	base := span.Commit
	if base == "" && !span.FromStart {
		return s, nil
	}
	commits, count, err := p.git.Commits(ctx, base, s.Commit, mostCommits)
	if err != nil && base != "" {
		if there, _ := p.git.Resolve(ctx, base+"^{commit}"); there == "" {
			return s, nil // history was rewritten and pruned since
		}
	}
	s.CommitCount = count
	for _, c := range commits {
		message := Clean(c.Message)
		subject, _, _ := strings.Cut(message, "\n")
		s.Commits = append(s.Commits, Commit{short(c.ID), plain.Line(subject, 100), message})
	}
	return s, err
}

// Drift says how the history has moved since a brief recorded its branch and commit, if it has.
func (p *Project) Drift(ctx context.Context, branch, commit string) (drift []string, err error) {
	now, err := p.State(ctx, Span{Commit: commit})
	if err != nil || now == nil || commit == "" {
		return nil, err
	}
	if branch != "" && branch != now.Branch {
		fate := "is not checked out here"
		if id, _ := p.git.Resolve(ctx, "refs/heads/"+branch); id == "" {
			fate = "no longer exists"
		}
		drift = append(drift, "Its branch "+quoted(branch)+" "+fate+".")
	}
	if shared, _ := p.git.MergeBase(ctx, commit, "HEAD"); !strings.HasPrefix(shared, commit) {
		return append(drift, "Its commit "+short(commit)+" is not in the history of HEAD."), nil
	}
	if now.CommitCount > 0 {
		drift = append(drift, fmt.Sprintf("HEAD is %s past it: see `handoff diff --since %s`.", plain.Count(now.CommitCount, "commit"), short(commit)))
	}
	return drift, nil
}
