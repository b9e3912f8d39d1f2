package lane

import (
	"context"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/github"
)

// Join returns a commit that has all the given ones. Where they conflict, it has the markers, for somebody to resolve.
func (r *Repo) Join(ctx context.Context, name string, commits ...string) (Start, error) {
	if len(commits) > 1 {
		out, err := r.git(r.Root).run(ctx, append([]string{"merge-base", "--independent"}, commits...)...)
		if err != nil {
			return Start{}, gitRefusal(err, "git cannot find the work that %s builds on", name)
		}
		commits = strings.Fields(out)
	}
	start := Start{Commit: commits[0]}
	if len(commits) == 1 {
		return start, nil
	}
	lock, err := r.lockForMerge(ctx, nil)
	if err != nil {
		return Start{}, err
	}
	defer lock.Close()
	err = r.inScratch(ctx, name, start.Commit, func(w scratch) error {
		for _, other := range commits[1:] {
			if err := r.joinOne(ctx, w, name, other, &start); err != nil {
				return gitRefusal(err, "git cannot join the work that %s builds on", name)
			}
		}
		return nil
	})
	return start, err
}

func (r *Repo) joinOne(ctx context.Context, w scratch, name, other string, start *Start) error {
	g := r.git(w.Root).withoutHooks()
	conflicts, err := r.mergeLeavingMarkers(ctx, w.Root, other)
	if err != nil {
		return err
	}
	if len(conflicts) > 0 {
		if err := g.stage(ctx, conflicts); err != nil {
			return err
		}
	}
	if _, err := g.run(ctx, "commit", "--quiet", "--no-verify", "-m", "Merge the work that "+name+" builds on"); err != nil {
		return err
	}
	start.Conflicts = sortedUnique(append(start.Conflicts, conflicts...))
	start.Commit, err = g.run(ctx, "rev-parse", "HEAD")
	return err
}

// mergeLeavingMarkers begins a merge and leaves it open. A conflict is no error.
func (r *Repo) mergeLeavingMarkers(ctx context.Context, dir, commit string) (conflicts []string, err error) {
	err = r.writeMerge(ctx, dir, commit, "--no-ff", "Merge "+ShortCommit(commit))
	if err == nil {
		return nil, nil
	}
	if conflicts, _ = r.git(dir).Conflicts(context.WithoutCancel(ctx)); len(conflicts) > 0 {
		return conflicts, nil
	}
	return nil, err
}

// MergeForAgent merges a commit into the files of a lane, and returns those that conflict. It commits nothing, so an agent
// that can only edit files can finish the merge, and CommitWork concludes it. A merge that is under way is left as it is.
func (r *Repo) MergeForAgent(ctx context.Context, l Lane, commit string) (conflicts []string, err error) {
	lock, err := r.lockForMerge(ctx, nil)
	if err != nil {
		return nil, err
	}
	defer lock.Close()
	if l.Merging() != "" {
		conflicts, err = r.git(l.Dir).Conflicts(ctx)
		return conflicts, unreadable(err, l)
	}
	r.clearLaneLocks(ctx, l)
	if conflicts, err = r.mergeLeavingMarkers(ctx, l.Dir, commit); err != nil {
		return nil, gitRefusal(err, "git cannot merge into the lane %s", l.Name)
	}
	if err := r.followSubmodules(ctx, l.Dir, l.Head, r.checkouts()); err != nil {
		r.Notices = append(r.Notices, "A submodule was left as it was; run `git submodule update`. "+err.Error())
	}
	return conflicts, nil
}

// OwnBase returns the commit against which head shows only its own change: the newest that it has of all the others.
func (r *Repo) OwnBase(ctx context.Context, name, head string, others ...string) (string, error) {
	out, err := r.git(r.Root).run(ctx, append([]string{"merge-base", "--all", head}, others...)...)
	if out == "" {
		if ctx.Err() != nil {
			return "", err
		}
		return "", fault.Refuse("the lane %s shares no history with where it began", name).WithHint("put its work on that commit again")
	}
	joined, err := r.Join(ctx, name, strings.Fields(out)...)
	return joined.Commit, err
}

// Remote names the remote of a branch, or is "".
func (r *Repo) Remote(ctx context.Context, branch string) string {
	remote, _ := r.upstreamOf(ctx, branch)
	return remote
}

// FetchBranch returns the commit at which a branch stands on the remote that pull requests go to, or "" if it is not there.
func (r *Repo) FetchBranch(ctx context.Context, branch string) (string, error) {
	return git.Repo{Dir: r.Root}.FetchBranch(ctx, github.BaseRemote(ctx, r.Root), branch)
}

// Tips returns the commit of a local branch and those of its namesakes on the remotes, as last fetched.
func (r *Repo) Tips(ctx context.Context, branch string) (local string, remote []string, err error) {
	all, err := r.refs(ctx)
	for ref, commit := range all {
		rest, isRemote := strings.CutPrefix(ref, "refs/remotes/")
		if _, name, _ := strings.Cut(rest, "/"); isRemote && name == branch && ref != originHead {
			remote = append(remote, commit)
		}
	}
	return all.local(branch), remote, err
}

// NoWork lists the uncommitted files of a lane that CommitWork would leave out, although git does not ignore them.
func (r *Repo) NoWork(ctx context.Context, l Lane) ([]string, error) {
	changes, err := r.Changes(ctx, l)
	return without(changes.all(), setOf(workIn(l, changes))), err
}
