package review

import (
	"context"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/rounds"
	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
)

// hasMergedUnapproved reports whether the implementer has brought work to the integration branch that is not approved.
func (h holder) hasMergedUnapproved(ctx context.Context, log implementerLog, since int64) (bool, error) {
	mergedPullRequest := log.pulled >= since
	if !mergedPullRequest {
		merged, err := h.hasMergedLocally(ctx, since, log.merging >= since)
		if err != nil || !merged {
			return false, err
		}
	}
	last, err := rounds.Last(h.DB, h.agent.Scope, h.agent.Name)
	if err != nil {
		return false, err
	}
	return last == nil || last.Verdict != Approve || isEditedSince(ctx, h.Home, last), nil
}

// hasMergedLocally reports whether the integration branch has taken the implementer's work since a time. If a merge command
// was seen, any move counts. A script shows no such command, so then the move must bring a commit that was made in the lane.
func (h holder) hasMergedLocally(ctx context.Context, since int64, sawMergeCommand bool) (bool, error) {
	repo := git.Repo{Dir: delivery.LaneDir(h.agent)}
	entries := integrationReflog(ctx, h.Home, repo)
	for i, e := range entries {
		isRecent := e.at >= since/1000 && e.at <= latestCredible(h.Now()).Unix()
		if !isRecent || e.isPull() {
			continue
		}
		if sawMergeCommand {
			return true, nil
		}
		if i+1 == len(entries) || !e.mayLandWork() {
			continue
		}
		own, err := hasOwnCommit(ctx, repo, entries[i+1].to+".."+e.to)
		if err != nil || own {
			return own, err
		}
	}
	return false, nil
}

// integrationBranch is "" where there is no such branch, as in a folder without git.
func integrationBranch(ctx context.Context, h home.Home, dir string) string {
	repo, err := lane.Open(ctx, h, dir)
	if err != nil {
		return ""
	}
	branch, _ := repo.Integration(ctx)
	return branch.Name
}

// integrationReflog is empty where there is no integration branch, since nothing can be merged there.
func integrationReflog(ctx context.Context, h home.Home, repo git.Repo) []reflogEntry {
	branch := integrationBranch(ctx, h, repo.Dir)
	if branch == "" {
		return nil
	}
	entries, _ := readReflog(ctx, repo, "refs/heads/"+branch) // The branch may exist only on the remote.
	return entries
}

// hasOwnCommit reports whether a range holds a commit that was made in this worktree.
func hasOwnCommit(ctx context.Context, repo git.Repo, commitRange string) (bool, error) {
	commits, err := repo.Run(ctx, "rev-list", commitRange, "--")
	if err != nil {
		return false, err
	}
	entries, err := readReflog(ctx, repo, "HEAD")
	if err != nil {
		return false, err
	}
	return slices.ContainsFunc(entries, func(e reflogEntry) bool { return e.madeCommit() && strings.Contains(commits, e.to) }), nil
}
