package brief

import (
	"context"
	"strings"

	"handoff/internal/platform/git"
)

// integrationBranches returns the names under which the integration branch exists, the one to tell the reader first.
// Merges land on the local branch and fetches on the remote one, so either may be the newer.
func (p *Project) integrationBranches(ctx context.Context) ([]string, error) {
	usual, err := p.git.Integration(ctx, p.Config.IntegrationBranch)
	if err != nil {
		return nil, err
	}
	var candidates []string
	// On the integration branch itself only the usual name counts, so that what the remote lacks is new.
	worktree, _ := git.Find(p.Root)
	if local := p.localIntegrationBranch(ctx, usual); local != "" && local != worktree.Position().Branch {
		candidates = []string{local, "origin/" + local}
	}
	var names []string
	for _, name := range candidates {
		id, err := p.git.Resolve(ctx, name+"^{commit}")
		if err != nil {
			return nil, err
		}
		if id != "" {
			names = append(names, name)
		}
	}
	if len(names) == 0 && usual != "" {
		return []string{usual}, nil
	}
	return names, nil
}

// localIntegrationBranch returns the branch that the settings name, else the lane's base, else the remote's default, or "".
func (p *Project) localIntegrationBranch(ctx context.Context, usual string) string {
	if p.Config.IntegrationBranch != "" {
		return p.Config.IntegrationBranch
	}
	if p.LaneBase != nil {
		if base := p.LaneBase(ctx); base != "" {
			return base
		}
	}
	if usual != "origin/HEAD" {
		return ""
	}
	target, _ := p.git.Run(ctx, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
	return strings.TrimPrefix(target, "refs/remotes/origin/")
}

// newestFork returns the newest commit that the working tree has from one of the branches, and that branch.
// A merge that is not yet committed counts, since its files are there.
func (p *Project) newestFork(ctx context.Context, head string, branches []string) (fork, branch string, err error) {
	tips := []string{head}
	if w, _ := git.Find(p.Root); w.Position().Doing == "merge" {
		tips = append(tips, "MERGE_HEAD")
	}
	for _, name := range branches {
		for _, tip := range tips {
			found, err := p.git.MergeBase(ctx, name, tip)
			if err != nil {
				return "", "", err
			}
			newer, err := p.isNewerCommit(ctx, found, fork)
			if err != nil {
				return "", "", err
			}
			if newer {
				fork, branch = found, name
			}
		}
	}
	return fork, branch, nil
}

// isNewerCommit reports whether commit descends from other. Any commit is newer than none.
func (p *Project) isNewerCommit(ctx context.Context, commit, other string) (bool, error) {
	if commit == "" || commit == other {
		return false, nil
	}
	if other == "" {
		return true, nil
	}
	base, err := p.git.MergeBase(ctx, other, commit)
	if err != nil {
		return false, err
	}
	return base == other, nil
}
