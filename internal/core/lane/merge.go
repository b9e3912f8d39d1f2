package lane

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"os"
	"path/filepath"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// MergeOptions says how to merge a lane.
type MergeOptions struct {
	Message  string
	DryRun   bool
	NoVerify bool      // runs no git hook on the merge
	Output   io.Writer // for the set-up command and the gate; may be nil
	// Admit, if set, may refuse the lane once it is known to be clean and to have work.
	Admit func(Lane) error
}

// MergeResult is what a merge did, or would do.
type MergeResult struct {
	Lane    string   `json:"lane"`
	Into    string   `json:"into"`
	Commit  string   `json:"commit"` // empty if nothing was merged
	Commits int      `json:"commits"`
	Files   []string `json:"files"`
	Gate    string   `json:"gate"`  // the command that it passed
	Issue   string   `json:"issue"` // the mark that was cleared
}

// Merge builds the lane's merge commit in a temporary worktree, runs the gate there, and only then moves the integration branch.
// Merges of one repository take turns.
func (r *Repo) Merge(ctx context.Context, name string, opts MergeOptions) (m MergeResult, err error) {
	lock, err := r.lockForMerge(ctx, opts.Output)
	if err != nil {
		return m, err
	}
	defer lock.Close()
	if err := r.reload(ctx); err != nil {
		return m, err
	}
	l, err := r.Find(name)
	if err = cmp.Or(err, r.CheckLinked(l)); err != nil {
		return m, err
	}
	base, err := r.Integration(ctx)
	if err != nil {
		return m, err
	}
	m = MergeResult{Lane: l.Name, Into: base.Name, Files: []string{}}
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
		if m.Commits++; !opts.DryRun {
			l.Head, err = r.commit(ctx, l, "Record the decisions of the lane "+l.Name, changes.Decisions)
		}
	}
	if err != nil {
		return m, err
	}
	if m.Files, err = r.git(r.Root).changedSince(ctx, base.Commit, l.Head); err != nil {
		return m, err
	}
	m.Issue = l.Issue()
	commit, err := r.build(ctx, l, base, opts, &m)
	if err != nil || opts.DryRun {
		return m, err
	}
	landed := m
	landed.Commit = commit
	if err := noteLanding(l, landed); err != nil {
		return m, err
	}
	if err := r.fastForward(ctx, base, commit); err != nil {
		return m, err
	}
	r.forgetUnchecked(ctx, base.Commit, l.Head)
	return landed, finishLanding(l, landed)
}

// landingFile, in a lane's git directory, describes its merge from before the branch moves until all is done.
const landingFile = "handoff-landing"

func noteLanding(l Lane, m MergeResult) error {
	if l.gitDir == "" {
		return nil
	}
	data, err := json.Marshal(m)
	if err == nil {
		err = files.Write(filepath.Join(l.gitDir, landingFile), data, 0o644)
	}
	return diskError(err, "%s is as it was, since the merge cannot be noted", m.Into)
}

// killedLanding returns the lane's merge if its command was killed after the integration branch had moved.
func (r *Repo) killedLanding(ctx context.Context, l Lane, base Branch) (m MergeResult, ok bool) {
	data, err := os.ReadFile(filepath.Join(l.gitDir, landingFile))
	if err != nil || json.Unmarshal(data, &m) != nil {
		return m, false
	}
	shared, _ := r.git(r.Root).MergeBase(ctx, m.Commit, base.Commit) // Git may have pruned a commit that never landed.
	return m, shared != "" && shared == m.Commit
}

// finishLanding clears the issue that the merge has resolved.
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

// lockForMerge returns the merge lock, once it has mended all that a killed merge or sync has left.
func (r *Repo) lockForMerge(ctx context.Context, out io.Writer) (*os.File, error) {
	lock, err := r.awaitMergeLock(ctx, out)
	if err != nil {
		return nil, err
	}
	if err := r.recoverAll(ctx); err != nil {
		return nil, errors.Join(err, lock.Close())
	}
	return lock, nil
}

func (r *Repo) recoverAll(ctx context.Context) error {
	if err := r.awaitGit(mergingLock); err != nil {
		return err
	}
	if err := r.recoverMerges(ctx); err != nil {
		return err
	}
	for _, l := range r.Lanes {
		if !l.Missing {
			r.followPendingSubmodules(ctx, git.Worktree{Root: l.Dir, GitDir: l.gitDir})
		}
	}
	return r.discardScratch(ctx)
}

func (r *Repo) checkMergeable(ctx context.Context, l Lane, base Branch) (Changes, error) {
	if l.Branch == base.Name {
		return Changes{}, fault.Refuse("the lane %s is on the integration branch %s itself", l.Name, base.Name).WithHint("name the lane to merge: `handoff merge LANE`")
	}
	if op := l.operation(); op != "" {
		return Changes{}, fault.Refuse("the lane %s is in the middle of a %s", l.Name, op).WithHint("finish or abort that first")
	}
	if err := r.shareKeys(l.gitDir); err != nil { // A worktree that was made by hand has none.
		return Changes{}, err
	}
	changes, err := r.Changes(ctx, l)
	if err == nil && len(changes.Work) > 0 {
		err = fault.Refuse("the lane %s has uncommitted work: %s", l.Name, Abbreviate(changes.Work)).WithHint("commit it there first, with git or `handoff lane commit -m MESSAGE`")
	}
	if err == nil && r.Settings.Gate != "" {
		err = cmp.Or(r.Settings.MayRun(r.Home, "gate"), r.Settings.MayRun(r.Home, "lane_setup"))
	}
	return changes, err
}

// fastForward fast-forwards the integration branch, with the worktree that holds it, unless it has moved since base was read.
func (r *Repo) fastForward(ctx context.Context, base Branch, commit string) error {
	if err := r.reload(ctx); err != nil {
		return err
	}
	if now, err := r.Integration(ctx); err != nil || now != base {
		return cmp.Or[error](err, fault.Refuse("%s has moved meanwhile, and was left as it now is", base.Name).WithHint("run the command again"))
	}
	holder, held := r.laneOnBranch(base.Name)
	if !held {
		// Unlike update-ref, this knows of a branch that is being rebased.
		_, err := r.git(r.Root).run(ctx, "branch", "--force", base.Name, commit)
		return gitRefusal(err, "%s is as it was", base.Name)
	}
	changes, err := r.Changes(ctx, holder)
	if err == nil {
		err = r.aside(ctx, holder, changes, commit, func() error {
			_, err := r.mergeInto(ctx, holder.Dir, commit, "--ff-only", "Fast-forward")
			return err
		})
	}
	return gitRefusal(err, "%s is as it was, since git cannot update %s", base.Name, holder.Dir)
}
