package lane

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/storage/trash"
)

// landedRefs keeps the commits of work that has landed in another form, once its branch is gone.
const landedRefs = "refs/handoff/landed/"

// CloseOwnedOptions says what has become of the work in an owned lane.
type CloseOwnedOptions struct {
	Owner, Name string
	// Finished is the commit at which the work ended. Without one, what is uncommitted is committed to the branch.
	Finished string
	// Landed says that Finished has landed, so that a branch which still stands there may go.
	Landed bool
	// Merged says that it has landed as it is, so that its commits need no ref of their own.
	Merged bool
}

// CloseOwnedResult is what is left of an owned lane.
type CloseOwnedResult struct {
	// Branch holds the work that has not landed, if there is any.
	Branch string
	DiscardResult
}

// CloseOwned tears down and removes the owner's lane, if it still has one. It may be repeated.
// A lane that holds what neither a branch nor the trash can keep is refused.
func (r *Repo) CloseOwned(ctx context.Context, opts CloseOwnedOptions) (CloseOwnedResult, error) {
	var ended CloseOwnedResult
	// A removal that was killed is finished or undone first, which may bring the lane back.
	if err := r.trashBin().Recover(); err != nil {
		return ended, fmt.Errorf("finish an interrupted removal: %w", err)
	}
	if l, ok := r.Owned(opts.Owner); !ok || l.Missing {
		if err := r.reload(ctx); err != nil {
			return ended, err
		}
	}
	if l, ok := r.Owned(opts.Owner); ok {
		opts.Name = l.Name
		var err error
		if ended.DiscardResult, err = r.removeOwned(ctx, l, opts); err != nil {
			return ended, err
		}
		r.Lanes = slices.DeleteFunc(r.Lanes, func(other Lane) bool { return other.Dir == l.Dir })
	}
	_ = os.Remove(r.landingNote(opts.Owner)) // Only a landing that is under way reads it.
	d, ok := r.ownershipOf(opts.Owner, opts.Name)
	if !ok {
		return ended, nil
	}
	g := r.git(r.Root)
	head, err := g.Resolve(ctx, "refs/heads/"+d.Branch)
	if err != nil {
		return ended, err
	}
	hasLanded := opts.Landed && head == opts.Finished
	holdsNothing := hasLanded || head == "" || head == d.Start.Commit
	if _, inUse := r.laneOnBranch(d.Branch); inUse || !holdsNothing {
		ended.Branch = d.Branch
		return ended, nil
	}
	r.clearStaleLocks(ctx, r.ownedDir(opts.Name), r.refLock("refs/heads/"+d.Branch), r.refLock(landedRefs+opts.Owner))
	if hasLanded && !opts.Merged {
		if _, err := g.run(ctx, "update-ref", landedRefs+opts.Owner, head); err != nil {
			return ended, gitRefusal(err, "git cannot keep the commits of %s", d.Branch)
		}
	}
	if head != "" {
		r.deleteBranch(ctx, d.Branch, head)
	}
	return ended, os.Remove(r.ownershipFile(opts.Name))
}

// removeOwned takes the lock on the lanes only for the removal itself, so that it holds up no new lane.
func (r *Repo) removeOwned(ctx context.Context, l Lane, opts CloseOwnedOptions) (DiscardResult, error) {
	if err := r.checkOwnedClosable(ctx, l); err != nil {
		return DiscardResult{}, err
	}
	if !l.Missing {
		if opts.Finished == "" {
			if err := r.commitUnfinished(ctx, &l); err != nil {
				return DiscardResult{}, err
			}
		}
		if err := r.tearDown(ctx, l.Dir, l.Name, nil); err != nil {
			r.Notices = append(r.Notices, "the lane was not torn down: "+err.Error())
		}
	}
	saved, err := r.saveDetachedCommits(ctx, l)
	if err != nil {
		return DiscardResult{}, gitRefusal(err, "the lane %s is kept, since git cannot save its work", l.Name)
	}
	if len(saved) > 0 {
		r.Notices = append(r.Notices, "commits that were left on no branch are kept as "+Abbreviate(saved))
	}
	plan, err := r.planRemoval(ctx, l, []string{l.Head}, deleteOutput)
	if err != nil {
		return DiscardResult{}, err
	}
	lock, err := r.lock(lanesLock)
	if err != nil {
		return DiscardResult{}, err
	}
	defer lock.Close()
	return r.removeWorktree(context.WithoutCancel(ctx), plan, trash.NewID(time.Now()), "closed the lane "+l.Name)
}

// checkOwnedClosable refuses a lane that somebody has put to another use, or whose commits would not outlast it.
func (r *Repo) checkOwnedClosable(ctx context.Context, l Lane) error {
	if err := r.checkNotLost(l); err != nil {
		return err
	}
	keep := func(reason string) error {
		return fault.Refuse("the lane %s is kept in %s, since %s", l.Name, l.Dir, reason).
			WithHint("when you are done with it, run `handoff lane close %s`", l.Name)
	}
	switch operation := l.operation(); {
	case l.locked:
		return keep("its worktree is locked")
	case operation != "" && operation != "merge":
		return keep("it is in the middle of a " + operation)
	case l.Branch != l.record.Branch:
		return keep("it has left its branch " + l.record.Branch)
	}
	for _, m := range modulesOf(l.gitDir) {
		if r.hasOwnCommits(ctx, m.gitDir) {
			return keep("only it has some commits of the submodule " + m.name)
		}
	}
	return nil
}

// commitUnfinished commits the lane's work without hooks, since a refusal must not keep it off the branch.
func (r *Repo) commitUnfinished(ctx context.Context, l *Lane) error {
	staged, err := r.stageWork(ctx, *l)
	if err != nil || !staged {
		return err
	}
	g := r.git(l.Dir).withoutHooks()
	tree, err := g.run(ctx, "write-tree")
	if err != nil {
		return gitRefusal(err, "the lane %s is kept, since git cannot save its work", l.Name)
	}
	parents := []string{l.Head}
	if merging := l.Merging(); merging != "" {
		parents = append(parents, merging)
	}
	commit, err := g.commitTree(ctx, tree, "Keep the unfinished work of "+l.Name, parents...)
	if err != nil {
		return gitRefusal(err, "the lane %s is kept, since git cannot save its work", l.Name)
	}
	// A merge cannot be made uncommitted again.
	if d, ok := r.ownershipOf(l.record.Owner, l.Name); ok && len(parents) == 1 {
		d.Unfinished = commit
		if err := r.saveOwnership(l.Name, d); err != nil {
			return err
		}
	}
	if _, err := g.run(ctx, "update-ref", "HEAD", commit, l.Head); err != nil {
		return gitRefusal(err, "the lane %s is kept, since git cannot save its work", l.Name)
	}
	l.Head = commit
	if err := os.RemoveAll(filepath.Join(l.gitDir, "MERGE_HEAD")); err != nil {
		return fmt.Errorf("end the merge in the lane %s: %w", l.Name, err)
	}
	return nil
}
