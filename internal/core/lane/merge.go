package lane

import (
	"context"
	"io"
	"os"
	"path/filepath"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// MergeOptions says how to merge a lane.
type MergeOptions struct {
	Message string
	DryRun  bool
	// NoVerify keeps git's hooks from running on the merge.
	NoVerify bool
	// Output gets what the set-up command and the gate print. It may be nil.
	Output io.Writer
	// Admit, if set, may refuse the lane once it is known to be clean and to have work.
	Admit func(Lane) error
}

// MergeResult is what a merge did, or would do.
type MergeResult struct {
	Lane string `json:"lane"`
	Into string `json:"into"`
	// Commit is empty if nothing was merged.
	Commit  string   `json:"commit"`
	Commits int      `json:"commits"`
	Files   []string `json:"files"`
	// Gate is the command that the merge passed.
	Gate string `json:"gate"`
	// Issue is the mark that the merge cleared.
	Issue string `json:"issue"`
}

// Merge builds the lane's merge commit in a temporary worktree, runs the gate there, and only then moves the integration branch.
// Merges of one repository take turns.
func (r *Repo) Merge(ctx context.Context, name string, opts MergeOptions) (MergeResult, error) {
	lock, err := r.lockForMerge(ctx, opts.Output)
	if err != nil {
		return MergeResult{}, err
	}
	defer lock.Close()
	if err := r.reload(ctx); err != nil {
		return MergeResult{}, err
	}
	l, err := r.Find(name)
	if err != nil {
		return MergeResult{}, err
	}
	if err := r.CheckLinked(l); err != nil {
		return MergeResult{}, err
	}
	base, err := r.Integration(ctx)
	if err != nil {
		return MergeResult{}, err
	}
	return r.mergeLane(ctx, l, base, opts)
}

// mergeLane is Merge for a caller that holds the merge lock.
func (r *Repo) mergeLane(ctx context.Context, l Lane, base Branch, opts MergeOptions) (MergeResult, error) {
	m := MergeResult{Lane: l.Name, Into: base.Name, Files: []string{}}
	changes, err := r.checkMergeable(ctx, l, base)
	if err != nil {
		return m, err
	}
	if m.Commits, _, err = r.Distance(ctx, l.Head, base.Commit); err != nil {
		return m, err
	}
	if m.Commits+len(changes.Decisions) == 0 {
		if killed, ok := r.killedLanding(ctx, l, base); ok && !opts.DryRun {
			return killed, finishLanding(l, killed)
		}
		return m, nil
	}
	if opts.Admit != nil {
		if err := opts.Admit(l); err != nil {
			return m, err
		}
	}
	if len(changes.Decisions) > 0 {
		m.Commits++
		if !opts.DryRun {
			if l.Head, err = r.commit(ctx, l, "Record the decisions of the lane "+l.Name, changes.Decisions); err != nil {
				return m, err
			}
		}
	}
	if m.Files, err = r.git(r.Root).changedSince(ctx, base.Commit, l.Head); err != nil {
		return m, err
	}
	m.Issue = l.Issue()
	commit, err := r.build(ctx, l, base, opts, &m)
	if err != nil {
		return m, err
	}
	if opts.DryRun {
		return m, nil
	}
	return r.land(ctx, l, base, m, commit)
}

// checkMergeable refuses a lane that cannot be merged as it is, and returns what it has not committed.
func (r *Repo) checkMergeable(ctx context.Context, l Lane, base Branch) (Changes, error) {
	if l.Branch == base.Name {
		return Changes{}, fault.Refuse("the lane %s is on the integration branch %s itself", l.Name, base.Name).
			WithHint("name the lane to merge: `handoff merge LANE`")
	}
	if operation := l.operation(); operation != "" {
		return Changes{}, fault.Refuse("the lane %s is in the middle of a %s", l.Name, operation).WithHint("finish or abort that first")
	}
	if err := r.shareKeys(l.gitDir); err != nil { // A worktree that was made by hand has no keys yet.
		return Changes{}, err
	}
	changes, err := r.Changes(ctx, l)
	if err != nil {
		return Changes{}, err
	}
	if len(changes.Work) > 0 {
		return Changes{}, fault.Refuse("the lane %s has uncommitted work: %s", l.Name, Abbreviate(changes.Work)).
			WithHint("commit it there first, with git or `handoff lane commit -m MESSAGE`")
	}
	if r.Settings.Gate != "" {
		for _, setting := range []string{"gate", "lane_setup"} {
			if err := r.Settings.MayRun(r.Home, setting); err != nil {
				return Changes{}, err
			}
		}
	}
	return changes, nil
}

// landingFile, in a lane's git directory, describes its merge from before the branch moves until all is done.
const landingFile = "handoff-landing"

// land moves the integration branch to the merge commit. The result names the commit only once the branch has moved.
func (r *Repo) land(ctx context.Context, l Lane, base Branch, m MergeResult, commit string) (MergeResult, error) {
	landed := m
	landed.Commit = commit
	if l.gitDir != "" {
		if err := writeJSON(files.Write, filepath.Join(l.gitDir, landingFile), landed, 0o644); err != nil {
			return m, diskError(err, "%s is as it was, since the merge cannot be noted", m.Into)
		}
	}
	if err := r.fastForward(ctx, base, commit); err != nil {
		return m, err
	}
	r.forgetUnchecked(ctx, base.Commit, l.Head)
	return landed, finishLanding(l, landed)
}

// killedLanding returns the lane's merge if its command was killed after the integration branch had moved.
func (r *Repo) killedLanding(ctx context.Context, l Lane, base Branch) (MergeResult, bool) {
	var m MergeResult
	if !readJSON(filepath.Join(l.gitDir, landingFile), &m) {
		return m, false
	}
	shared, _ := r.git(r.Root).MergeBase(ctx, m.Commit, base.Commit) // Git may have pruned a commit that never landed.
	return m, shared != "" && shared == m.Commit
}

// finishLanding clears the issue that the merge has resolved, and removes the landingFile.
func finishLanding(l Lane, m MergeResult) error {
	if !l.Missing && l.Issue() == m.Issue {
		if err := SetIssue(l.Dir, ""); err != nil {
			return err
		}
	}
	if l.gitDir == "" {
		return nil
	}
	return os.Remove(filepath.Join(l.gitDir, landingFile))
}

// fastForward moves the integration branch, with the worktree that has it checked out, unless it has moved since base was read.
func (r *Repo) fastForward(ctx context.Context, base Branch, commit string) error {
	if err := r.reload(ctx); err != nil {
		return err
	}
	l, checkedOut := r.laneOnBranch(base.Name)
	current := l.Head
	if !checkedOut {
		all, err := r.refs(ctx)
		if err != nil {
			return err
		}
		current = all.local(base.Name)
	}
	if current != base.Commit {
		return fault.Refuse("%s %w, and was left as it now is", base.Name, ErrMoved).WithHint("run the command again")
	}
	if !checkedOut {
		// Unlike update-ref, this command refuses a branch that is being rebased.
		err := r.runLocked(ctx, mergingLock, r.git(r.Root), "branch", "--force", base.Name, commit)
		return gitRefusal(err, "%s is as it was", base.Name)
	}
	return gitRefusal(r.fastForwardWorktree(ctx, l, commit), "%s is as it was, since git cannot update %s", base.Name, l.Dir)
}

func (r *Repo) fastForwardWorktree(ctx context.Context, l Lane, commit string) error {
	changes, err := r.Changes(ctx, l)
	if err != nil {
		return err
	}
	return r.mergeWithStash(ctx, l, changes, pendingUpdate{Head: l.Head, Commit: commit}, func() error {
		_, err := r.mergeInto(ctx, l, commit, "--ff-only", "Fast-forward")
		return err
	})
}
