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

// State returns where git stands, with the commits of the span. It is nil for a folder without git.
func (p *Project) State(ctx context.Context, span Span) (*State, error) {
	worktree, inGit := git.Find(p.Root)
	if !inGit {
		return nil, nil
	}
	// During a rebase HEAD is detached, and only the rebase's own files name the branch.
	unfinished, branch := worktree.Unfinished()
	if branch == "" {
		current, err := p.git.Run(ctx, "branch", "--show-current")
		if err != nil {
			return nil, err
		}
		branch = current
	}
	head, err := p.head(ctx)
	if err != nil {
		return nil, err
	}
	state := &State{Branch: name(branch), Commit: head, Unfinished: unfinished, Commits: []Commit{}}
	if unfinished != "" {
		paths, err := git.Repo{Dir: p.Root}.Conflicts(ctx)
		if err != nil {
			return nil, err
		}
		for _, path := range paths {
			state.Conflicts = append(state.Conflicts, name(path))
		}
	}
	if err := p.addCommits(ctx, state, span); err != nil {
		return nil, err
	}
	return state, nil
}

// addCommits lists the commits of the span, if it is known where they start.
func (p *Project) addCommits(ctx context.Context, state *State, span Span) error {
	startIsKnown := span.Commit != "" || span.FromStart
	if state.Commit == "" || !startIsKnown {
		return nil
	}
	commits, count, err := p.git.Commits(ctx, span.Commit, state.Commit, mostCommits)
	if err != nil {
		if span.Commit != "" && !p.hasCommit(ctx, span.Commit) {
			return nil // The history has been rewritten, and git has pruned the span's first commit.
		}
		return err
	}
	state.CommitCount = count
	for _, c := range commits {
		message := Clean(c.Message)
		subject, _, _ := strings.Cut(message, "\n")
		state.Commits = append(state.Commits, Commit{ID: short(c.ID), Subject: plain.Line(subject, 100), Message: message})
	}
	return nil
}

func (p *Project) hasCommit(ctx context.Context, commit string) bool {
	id, _ := p.git.Resolve(ctx, commit+"^{commit}")
	return id != ""
}

// Drift says how the history has moved since a brief recorded its branch and commit, if it has.
func (p *Project) Drift(ctx context.Context, branch, commit string) ([]string, error) {
	now, err := p.State(ctx, Span{Commit: commit})
	if err != nil {
		return nil, err
	}
	if now == nil || commit == "" {
		return nil, nil
	}
	var drift []string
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
		commits := plain.Count(now.CommitCount, "commit")
		drift = append(drift, fmt.Sprintf("HEAD is %s past it: see `handoff diff --since %s`.", commits, short(commit)))
	}
	return drift, nil
}
