package brief

import (
	"context"
	"strings"

	"handoff/internal/platform/git"
)

// integration returns the names under which the integration branch may be found, the one to tell the reader first.
// Merges land on the local branch and fetches on the remote one, so either may be the newer.
func (p *Project) integration(ctx context.Context) ([]string, error) {
	usual, err := p.git.Integration(ctx, p.Config.IntegrationBranch)
	if err != nil {
		return nil, err
	}
	local := p.Config.IntegrationBranch
	if local == "" && p.LaneBase != nil {
		local = p.LaneBase(ctx)
	}
	if local == "" && usual == "origin/HEAD" {
		target, _ := p.git.Run(ctx, "symbolic-ref", "--quiet", "refs/remotes/origin/HEAD")
		local = strings.TrimPrefix(target, "refs/remotes/origin/")
	}
	// On the integration branch itself, what is new is what the remote lacks.
	var names []string
	if w, _ := git.Find(p.Root); local != "" && local != w.Position().Branch {
		for _, name := range []string{local, "origin/" + local} {
			id, err := p.git.Resolve(ctx, name+"^{commit}")
			if err != nil {
				return nil, err
			}
			if id != "" {
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 && usual != "" {
		names = []string{usual}
	}
	return names, nil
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
			if found == "" || found == fork {
				continue
			}
			if fork != "" {
				older, err := p.git.MergeBase(ctx, fork, found)
				if err != nil {
					return "", "", err
				}
				if older != fork {
					continue
				}
			}
			fork, branch = found, name
		}
	}
	return fork, branch, nil
}
