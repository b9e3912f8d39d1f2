package lane

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/trash"
)

// CloseOptions says how to close a lane.
type CloseOptions struct{ Force, DryRun bool }

// CloseResult is what closing a lane did, or would do.
type CloseResult struct {
	Lane string `json:"lane"`
	// Dir is empty if the lane was only a section of LANES.md.
	Dir  string `json:"dir"`
	Loss Loss   `json:"loss"`
	// Decisions were moved to the main worktree.
	Decisions []string `json:"decisions"`
	DiscardResult
	// Saved is the ref that holds the lane's work.
	Saved string `json:"saved"`
	// Restore is the command that brings back the saved work and what was set aside.
	Restore string `json:"restore"`
	// Marked is the LANES.md in which the lane is now closed.
	Marked   string   `json:"marked"`
	Warnings []string `json:"warnings"`
}

// newCloseResult has empty lists in place of nil ones, so that its JSON has no nulls.
func newCloseResult() CloseResult {
	return CloseResult{
		Loss:          noLoss(),
		Decisions:     []string{},
		DiscardResult: DiscardResult{Deleted: []string{}, SetAside: []string{}},
		Warnings:      []string{},
	}
}

// Close removes a lane's worktree, and its branch if handoff made it and its work has landed. It refuses while work would be
// lost or a process runs there. With Force it saves the work first. It deletes only what is in git or a cache, and ends no process.
func (r *Repo) Close(ctx context.Context, name string, opts CloseOptions) (CloseResult, error) {
	if !opts.DryRun {
		if err := r.tearDownForClose(ctx, name, opts.Force); err != nil {
			return CloseResult{}, err
		}
		lock, err := r.lockForClose(ctx, name)
		if err != nil {
			return CloseResult{}, err
		}
		defer lock.Close()
	}
	l, err := r.Find(name)
	if err != nil {
		return r.closeWithoutWorktree(name, opts, err)
	}
	c := newCloseResult()
	c.Lane, c.Dir = l.Name, l.Dir
	if c.Loss, err = r.checkClosable(ctx, l, opts.Force); err != nil {
		return c, err
	}
	// These commits outlast the lane, so the files that they hold may be deleted.
	var commits []string
	if !l.isUnborn() {
		commits = []string{l.Head}
	}
	if opts.DryRun {
		return r.previewClose(ctx, l, commits, c)
	}
	if c.Loss.HasWork() || c.Loss.landed {
		if commits, err = r.save(ctx, l, commits, &c); err != nil {
			return c, gitRefusal(err, "the lane %s is kept, since git cannot save its work", l.Name)
		}
	}
	plan, err := r.planRemoval(ctx, l, commits, deleteStored)
	if err != nil {
		return c, err
	}
	return r.removeLane(context.WithoutCancel(ctx), plan, c)
}

// removeLane is the part of a close that Ctrl-C must not stop.
func (r *Repo) removeLane(ctx context.Context, plan removal, c CloseResult) (CloseResult, error) {
	l := plan.Lane
	if err := r.preserve(ctx, l, &c); err != nil {
		return c, err
	}
	c.Deleted = plan.caches
	p := pendingClose{Result: c, GitDir: l.gitDir, TrashID: trash.NewID(time.Now()), Head: l.Head, Issue: l.Issue()}
	if !c.Loss.HasWork() && r.ownsBranch(ctx, l) {
		p.Branch = l.Branch
	}
	if err := r.writePendingClose(p); err != nil {
		return c, err
	}
	discarded, err := r.removeWorktree(ctx, plan, p.TrashID, "closed the lane "+l.Name)
	if err != nil {
		return c, errors.Join(err, os.Remove(r.pendingCloseFile()))
	}
	p.Result.DiscardResult = discarded
	p.Result.Warnings = append(p.Result.Warnings, r.TakeNotices()...)
	return r.finishClose(ctx, p), nil
}

// lockForClose repairs what a killed command has left, and returns the lock on the lanes with their list read afresh.
func (r *Repo) lockForClose(ctx context.Context, name string) (*os.File, error) {
	if l, ok := r.lookUp(name); ok {
		if err := r.Recover(ctx, l); err != nil {
			return nil, err
		}
	}
	lock, err := r.lock(lanesLock)
	if err != nil {
		return nil, err
	}
	if err := r.reloadForClose(ctx); err != nil {
		_ = lock.Close()
		return nil, err
	}
	return lock, nil
}

// reloadForClose reads what another close may have changed while this one waited for the lock.
func (r *Repo) reloadForClose(ctx context.Context) error {
	var err error
	if r.LanesFile, err = FindLanesFile(r.Env, r.Root, r.LanesFile.Path, ""); err != nil {
		return err
	}
	if err := r.resumeClose(ctx); err != nil {
		return err
	}
	return r.readWorktrees(ctx)
}

// closeWithoutWorktree closes a lane whose killed close has just been finished, or one that is only a section of LANES.md.
// For any other name it returns notFound.
func (r *Repo) closeWithoutWorktree(name string, opts CloseOptions, notFound error) (CloseResult, error) {
	if r.resumed != nil && strings.EqualFold(r.resumed.Lane, name) {
		return *r.resumed, nil
	}
	c := newCloseResult()
	listed, ok := r.LanesFile.lane(name)
	if !ok || listed.Status == statusClosed {
		return c, notFound
	}
	c.Lane = listed.Name
	if opts.DryRun {
		return c, nil
	}
	err := r.markClosed(&c)
	return c, err
}

// previewClose says what a close would delete and set aside. What it would save in git is in neither list.
func (r *Repo) previewClose(ctx context.Context, l Lane, commits []string, c CloseResult) (CloseResult, error) {
	plan, err := r.planRemoval(ctx, l, commits, deleteStored)
	if err != nil {
		return c, err
	}
	if len(c.Loss.Files) > 0 {
		work := c.Loss.shownByGit()
		ignored, err := r.ignoredAmong(ctx, l, work)
		if err != nil {
			return c, unreadable(err, l)
		}
		worktree := &plan.folders[0]
		for _, file := range without(work, setOf(ignored)) {
			worktree.Disposable = append(worktree.Disposable, trash.Disposable{Path: file})
		}
	}
	c.Deleted, c.SetAside = plan.caches, trash.Preview(plan.folders...)
	return c, nil
}

// preserve gives the repository what should outlive the lane: its decisions, its detached commits and an autostash.
// It changes nothing in the lane, and may be repeated.
func (r *Repo) preserve(ctx context.Context, l Lane, c *CloseResult) error {
	for _, file := range c.Loss.changes.Decisions {
		if files.Exists(filepath.Join(l.Dir, file)) && !files.Exists(filepath.Join(r.Root, file)) {
			c.Decisions = append(c.Decisions, file)
		}
	}
	if err := copyAll(l.Dir, r.Root, c.Decisions); err != nil {
		return fault.Refuse("the lane %s is kept, since its decisions cannot be moved: %w", l.Name, err).
			WithHint("commit them, or make the main worktree writable")
	}
	saved, err := r.saveDetachedCommits(ctx, l)
	if err != nil {
		return gitRefusal(err, "the lane %s is kept, since git cannot save its work", l.Name)
	}
	if len(saved) > 0 {
		c.Warnings = append(c.Warnings, "commits that were left on no branch are kept as "+Abbreviate(saved))
	}
	if err := r.keepAutostash(ctx, l); err != nil {
		return gitRefusal(err, "the lane %s is kept, since git cannot stash what its %s put aside", l.Name, l.operation())
	}
	return nil
}

// checkClosable returns what a close would take away, and refuses unless that is nothing or force can save it.
func (r *Repo) checkClosable(ctx context.Context, l Lane, force bool) (Loss, error) {
	if files.Same(l.Dir, r.Root) {
		return Loss{}, fault.Refuse("the main worktree cannot be closed").WithHint("name another lane; `handoff lane list` shows them")
	}
	if l.locked {
		return Loss{}, fault.Refuse("the worktree of %s is locked", l.Name).WithHint("run `%s`", plain.Shell("git", "worktree", "unlock", l.Dir))
	}
	loss, err := r.Loss(ctx, l, nil)
	if err != nil {
		return loss, err
	}
	if len(loss.Lines()) == 0 {
		return loss, nil
	}
	kept := fault.Refuse("the lane %s is kept:\n  %s", l.Name, strings.Join(loss.Lines(), "\n  "))
	if len(loss.Repositories) > 0 {
		return loss, kept.WithHint("push or move those repositories first: not even --force closes a lane over them")
	}
	if force {
		return loss, nil
	}
	remedy := loss.Remedy(l.Name)
	if len(loss.Processes) > 0 && files.Same(r.openedIn, l.Dir) {
		remedy += " (your own shell, with `" + plain.Shell("cd", r.Root) + "`)"
	} else if len(loss.Processes) > 0 {
		remedy += " (an agent, with `handoff remove NAME`)"
	}
	return loss, kept.WithHint("%s; or add --force to save the work and close anyway", remedy)
}

// markClosed sets the lane's status in LANES.md. A section without a status is an error only if there was nothing else to close.
func (r *Repo) markClosed(c *CloseResult) error {
	l, listed := r.LanesFile.lane(c.Lane)
	needsNoStatus := l.StatusLine == 0 && c.Dir != ""
	if !listed || l.Status == statusClosed || needsNoStatus {
		return nil
	}
	if !r.LanesFile.setClosed(l) {
		return fault.Refuse("the status of %s in %s cannot be changed", c.Lane, r.LanesFile.Path).WithHint("set it to `closed` by hand")
	}
	c.Marked = r.LanesFile.Path
	return nil
}
