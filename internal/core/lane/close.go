package lane

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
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
	Lane      string   `json:"lane"`
	Dir       string   `json:"dir"` // empty if it was only a section of LANES.md
	Loss      Loss     `json:"loss"`
	Decisions []string `json:"decisions"` // moved to the main worktree
	DiscardResult
	Saved    string   `json:"saved"`   // the ref that holds its work
	Restore  string   `json:"restore"` // the command that brings that back, with what was set aside
	Marked   string   `json:"marked"`  // the LANES.md in which it is now closed
	Warnings []string `json:"warnings"`
}

// Close removes a lane's worktree, and its branch if we made it and its work has landed. It refuses while work would be lost or
// a process lives there. With Force it saves the work first. Only what is in git or a cache is deleted. It ends no process.
func (r *Repo) Close(ctx context.Context, name string, opts CloseOptions) (c CloseResult, err error) {
	if !opts.DryRun {
		lock, err := r.lockForClose(ctx, name)
		if err != nil {
			return c, err
		}
		defer lock.Close()
	}
	c = CloseResult{Loss: noLoss(), Decisions: []string{}, DiscardResult: DiscardResult{Deleted: []string{}, SetAside: []string{}}, Warnings: []string{}}
	l, err := r.Find(name)
	if err != nil {
		return r.closeWithoutWorktree(c, name, opts, err)
	}
	c.Lane, c.Dir = l.Name, l.Dir
	if c.Loss, err = r.checkClosable(ctx, l, opts.Force); err != nil {
		return c, err
	}
	var commits []string
	if !l.isUnborn() {
		commits = []string{l.Head}
	}
	if opts.DryRun {
		return r.previewClose(ctx, l, commits, c)
	}
	unsaved := len(c.Loss.Commits)+len(c.Loss.Files) > 0
	if unsaved || c.Loss.landed {
		if commits, err = r.save(ctx, l, commits, &c); err != nil {
			return c, gitRefusal(err, "the lane %s is kept, since git cannot save its work", l.Name)
		}
	}
	plan, err := r.planRemoval(ctx, l, commits, false)
	if err != nil {
		return c, err
	}
	ctx = context.WithoutCancel(ctx)
	if err := r.preserve(ctx, l, &c); err != nil {
		return c, err
	}
	c.Deleted = plan.caches
	p := pendingClose{Closed: c, GitDir: l.gitDir, TrashID: trash.NewID(time.Now()), Head: l.Head, Issue: l.Issue()}
	if !unsaved && r.ownsBranch(ctx, l) {
		p.Branch = l.Branch
	}
	if err := r.notePending(p); err != nil {
		return c, err
	}
	if p.Closed.DiscardResult, err = r.removeWorktree(ctx, plan, p.TrashID, "closed the lane "+l.Name); err != nil {
		return c, errors.Join(err, os.Remove(r.pendingCloseFile()))
	}
	p.Closed.Warnings, r.Notices = append(p.Closed.Warnings, r.Notices...), nil
	return r.finishClose(ctx, p), nil
}

// lockForClose mends what a killed command left, and returns the lock on the lanes with their list read afresh.
func (r *Repo) lockForClose(ctx context.Context, name string) (*os.File, error) {
	if l, err := r.Find(name); err == nil {
		if err := r.Recover(ctx, l); err != nil {
			return nil, err
		}
	}
	lock, err := r.lock("lanes")
	if err != nil {
		return nil, err
	}
	r.LanesFile, err = FindLanesFile(r.Root, r.LanesFile.Path, "")
	if err == nil {
		err = r.resumeClose(ctx)
	}
	if err == nil {
		err = r.readWorktrees(ctx)
	}
	if err != nil {
		_ = lock.Close()
		return nil, err
	}
	return lock, nil
}

// closeWithoutWorktree closes a lane that has no worktree: one whose killed close has just been finished, or a section of LANES.md.
func (r *Repo) closeWithoutWorktree(c CloseResult, name string, opts CloseOptions, notFound error) (CloseResult, error) {
	if r.resumed != nil && strings.EqualFold(r.resumed.Lane, name) {
		return *r.resumed, nil
	}
	listed, ok := r.LanesFile.lane(name)
	if !ok || listed.Status == "closed" {
		return c, notFound
	}
	if c.Lane = listed.Name; opts.DryRun {
		return c, nil
	}
	err := r.markClosed(&c)
	return c, err
}

// previewClose says what a close would delete and set aside. What it would save in git is among neither.
func (r *Repo) previewClose(ctx context.Context, l Lane, commits []string, c CloseResult) (CloseResult, error) {
	plan, err := r.planRemoval(ctx, l, commits, false)
	if err != nil {
		return c, err
	}
	if len(c.Loss.Files) > 0 {
		work := c.Loss.shownByGit()
		ignored, err := r.ignoredAmong(ctx, l, work)
		if err != nil {
			return c, gitRefusal(err, "git cannot read the lane %s", l.Name)
		}
		for _, file := range work {
			if !slices.Contains(ignored, file) {
				plan.folders[0].Disposable = append(plan.folders[0].Disposable, trash.Disposable{Path: file})
			}
		}
	}
	c.Deleted, c.SetAside = plan.caches, trash.Preview(plan.folders...)
	return c, nil
}

// preserve gives the repository what should outlive the lane. It changes nothing in the lane, and may be repeated.
func (r *Repo) preserve(ctx context.Context, l Lane, c *CloseResult) error {
	for _, file := range c.Loss.changes.Decisions {
		if files.Exists(filepath.Join(l.Dir, file)) && !files.Exists(filepath.Join(r.Root, file)) {
			c.Decisions = append(c.Decisions, file)
		}
	}
	if err := copyAll(l.Dir, r.Root, c.Decisions); err != nil {
		return fault.Refuse("the lane %s is kept, since its decisions cannot be moved: %w", l.Name, err).WithHint("commit them, or make the main worktree writable")
	}
	refs, err := r.saveDetachedCommits(ctx, l)
	if err != nil {
		return gitRefusal(err, "the lane %s is kept, since git cannot save its work", l.Name)
	}
	if len(refs) > 0 {
		c.Warnings = append(c.Warnings, "commits that were left on no branch are kept as "+Abbreviate(refs))
	}
	return gitRefusal(r.keepAutostash(ctx, l), "the lane %s is kept, since git cannot stash what its %s put aside", l.Name, l.operation())
}

// ownsBranch holds if we made the lane's branch as a line of work, so that it may go with the lane.
func (r *Repo) ownsBranch(ctx context.Context, l Lane) bool {
	if !l.record.NewBranch || l.Branch != l.record.Branch {
		return false
	}
	all, err := r.refs(ctx)
	if err != nil {
		return false
	}
	base, err := r.integration(all, "")
	return err == nil && l.Branch != base.Name && !all.isLongLived(l.Branch)
}

// deleteBranch leaves a branch that has moved meanwhile.
func (r *Repo) deleteBranch(ctx context.Context, branch, head string) {
	_, _ = r.git(r.Root).run(ctx, "update-ref", "-d", "refs/heads/"+branch, head)
}

// removeUnused discards a lane that nobody has worked in. If it has no commit of its own, a branch that we made for it goes too.
func (r *Repo) removeUnused(ctx context.Context, l Lane, empty bool) error {
	empty = empty && r.ownsBranch(ctx, l)
	discarded, err := r.discard(ctx, l, "took back the new lane "+l.Name)
	if err != nil {
		return err
	}
	if discarded.Trash != "" {
		r.Notices = append(r.Notices, discarded.Notice())
	}
	if empty {
		r.deleteBranch(ctx, l.Branch, l.Head)
	}
	return nil
}

// UndoCreate removes a lane that Make has just made, with all that its set-up wrote. One in which work has begun stays.
func (r *Repo) UndoCreate(ctx context.Context, m CreateResult) error {
	if !m.New || m.recreated || m.gitDir == "" {
		return nil
	}
	lock, err := r.lock("lanes")
	if err != nil {
		return err
	}
	defer lock.Close()
	head, err := r.git(m.Dir).Resolve(ctx, "HEAD")
	changes, changesErr := r.Changes(ctx, m.Lane)
	if err := cmp.Or(err, changesErr); err != nil || head != m.Head || len(changes.Work)+len(changes.Decisions) > 0 {
		return err
	}
	return r.removeUnused(ctx, m.Lane, true)
}

func (r *Repo) checkClosable(ctx context.Context, l Lane, force bool) (Loss, error) {
	if files.Same(l.Dir, r.Root) {
		return Loss{}, fault.Refuse("the main worktree cannot be closed").WithHint("name another lane; `handoff lane list` shows them")
	}
	if l.locked {
		return Loss{}, fault.Refuse("the worktree of %s is locked", l.Name).WithHint("run `%s`", plain.Shell("git", "worktree", "unlock", l.Dir))
	}
	loss, err := r.Loss(ctx, l, nil)
	overridden := force && len(loss.Repositories) == 0
	if err != nil || len(loss.Lines()) == 0 || overridden {
		return loss, err
	}
	kept := fault.Refuse("the lane %s is kept:\n  %s", l.Name, strings.Join(loss.Lines(), "\n  "))
	if len(loss.Repositories) > 0 {
		return loss, kept.WithHint("push or move those repositories first: not even --force closes a lane over them")
	}
	remedy := loss.Remedy(l.Name)
	if len(loss.Processes) > 0 && files.Same(r.openedIn, l.Dir) {
		remedy += " (your own shell, with `" + plain.Shell("cd", r.Root) + "`)"
	} else if len(loss.Processes) > 0 {
		remedy += " (an agent, with `handoff remove NAME`)"
	}
	return loss, kept.WithHint("%s; or add --force to save the work and close anyway", remedy)
}

func (r *Repo) markClosed(c *CloseResult) error {
	l, listed := r.LanesFile.lane(c.Lane)
	if !listed || l.Status == "closed" || l.StatusLine == 0 && c.Dir != "" {
		return nil
	}
	data, err := files.Read(r.LanesFile.Path, files.MaxText)
	if closed, ok := withStatusClosed(data, l); err != nil || !ok || files.Write(r.LanesFile.Path, closed, 0o644) != nil {
		return fault.Refuse("the status of %s in %s cannot be changed", c.Lane, r.LanesFile.Path).WithHint("set it to `closed` by hand")
	}
	c.Marked = r.LanesFile.Path
	return nil
}
