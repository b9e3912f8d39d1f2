package lane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"handoff/internal/platform/plain"
)

// fetchTime bounds a fetch, so that a remote that hangs does not hold the merge lock.
const fetchTime = time.Minute

// pullIntegration fast-forwards the integration branch to its remote's.
func (r *Repo) pullIntegration(ctx context.Context, base Branch, dryRun bool) Step {
	step := Step{Lane: base.Name}
	remote, ref := r.upstreamOf(ctx, base.Name)
	if remote == "" {
		return step.withState(Skipped, "it has no remote")
	}
	if dryRun {
		return step.withState(Skipped, "a dry run does not fetch from %s", remote)
	}
	theirs, err := r.fetch(ctx, remote, ref)
	if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
		return step.withState(Skipped, "%s has no such branch", remote)
	}
	if err != nil {
		return step.failed(err)
	}
	ahead, behind, err := r.Distance(ctx, base.Commit, theirs)
	if err != nil {
		return step.failed(err)
	}
	step.Commits = behind
	if behind == 0 {
		return step.withState(Current, "with %s", remote)
	}
	if ahead > 0 {
		return step.withState(Failed, "it has %s that %s lacks, and lacks %d of that one's: merge or rebase it by hand",
			plain.Count(ahead, "commit"), remote, behind)
	}
	if err := r.fastForward(ctx, base, theirs); err != nil {
		return step.failed(err)
	}
	return step.withState(Updated, "%s from %s", plain.Count(behind, "commit"), remote)
}

// upstreamOf returns what a branch tracks, else the branch of its name on origin. The remote is "" if there is neither.
func (r *Repo) upstreamOf(ctx context.Context, branch string) (remote, ref string) {
	g := r.git(r.Root)
	upstream, _ := g.run(ctx, "for-each-ref", "--format=%(upstream:remotename) %(upstream:remoteref)", "refs/heads/"+branch)
	if remote, ref, _ = strings.Cut(upstream, " "); remote != "" {
		return remote, ref
	}
	if _, err := g.run(ctx, "remote", "get-url", "origin"); err != nil {
		return "", ""
	}
	return "origin", "refs/heads/" + branch
}

// fetch returns the commit of the remote's branch. It uses a ref of its own, because any other fetch rewrites FETCH_HEAD.
func (r *Repo) fetch(ctx context.Context, remote, ref string) (string, error) {
	const fetched = "refs/handoff/fetched"
	ctx, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	g := r.git(r.Root)
	_ = os.Remove(filepath.Join(r.commonDir, fetched+".lock")) // Syncs take turns, so only a killed one can have left this lock.
	args := []string{"fetch", "--quiet", "--", remote, "+" + ref + ":" + fetched}
	_, err := g.run(ctx, args...)
	if err != nil {
		_, err = g.run(ctx, args...) // The first try may have met another fetch.
	}
	if err != nil && ctx.Err() != nil {
		return "", fmt.Errorf("%s did not answer in time", remote)
	}
	if err != nil {
		return "", gitRefusal(err, "cannot fetch from %s", remote)
	}
	commit, err := g.run(ctx, "rev-parse", fetched)
	_, _ = g.run(ctx, "update-ref", "-d", fetched) // If the ref stays, the next fetch overwrites it.
	return commit, err
}
