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
	Discarded
	Saved    string   `json:"saved"`   // the ref that holds its work
	Restore  string   `json:"restore"` // the command that brings that back, with what was set aside
	Marked   string   `json:"marked"`  // the LANES.md in which it is now closed
	Warnings []string `json:"warnings"`
}

// Close removes a lane's worktree, and its branch if we made it and its work has landed. It refuses while work would be lost or
// a process lives there. With Force it saves the work first. Only what is in git or a cache is deleted. It ends no process.
func (s *Repo) Close(ctx context.Context, name string, how CloseOptions) (c CloseResult, err error) {
	if !how.DryRun {
		lock, err := s.lockForClose(ctx, name)
		if err != nil {
			return c, err
		}
		defer lock.Close()
	}
	c = CloseResult{Loss: noLoss(), Decisions: []string{}, Discarded: Discarded{Deleted: []string{}, SetAside: []string{}}, Warnings: []string{}}
	l, err := s.Find(name)
	if err != nil {
		return s.closeUnmade(c, name, how, err)
	}
	c.Lane, c.Dir = l.Name, l.Dir
	if c.Loss, err = s.mayClose(ctx, l, how.Force); err != nil {
		return c, err
	}
	var commits []string
	if !l.unborn() {
		commits = []string{l.Head}
	}
	if how.DryRun {
		return s.preview(ctx, l, commits, c)
	}
	unsaved := len(c.Loss.Commits)+len(c.Loss.Files) > 0
	if unsaved || c.Loss.landed {
		if commits, err = s.save(ctx, l, commits, &c); err != nil {
			return c, refusal(err, "the lane %s is kept, since git cannot save its work", l.Name)
		}
	}
	r, err := s.planRemoval(ctx, l, commits, false)
	if err != nil {
		return c, err
	}
	ctx = context.WithoutCancel(ctx)
	if err := s.handOver(ctx, l, &c); err != nil {
		return c, err
	}
	c.Deleted = r.caches
	p := pendingClose{Closed: c, GitDir: l.gitDir, TrashID: trash.NewID(time.Now()), Head: l.Head, Issue: l.Issue()}
	if !unsaved && s.ownsBranch(ctx, l) {
		p.Branch = l.Branch
	}
	if err := s.notePending(p); err != nil {
		return c, err
	}
	if p.Closed.Discarded, err = s.carryOut(ctx, r, p.TrashID, "closed the lane "+l.Name); err != nil {
		return c, errors.Join(err, os.Remove(s.pendingCloseFile()))
	}
	p.Closed.Warnings, s.Notices = append(p.Closed.Warnings, s.Notices...), nil
	return s.conclude(ctx, p), nil
}

// lockForClose mends what a killed command left, and returns the lock on the lanes with their list read afresh.
func (s *Repo) lockForClose(ctx context.Context, name string) (*os.File, error) {
	if l, err := s.Find(name); err == nil {
		if err := s.Recover(ctx, l); err != nil {
			return nil, err
		}
	}
	lock, err := s.lock("lanes")
	if err != nil {
		return nil, err
	}
	s.LanesFile, err = FindLanesFile(s.Root, s.LanesFile.Path, "")
	if err == nil {
		err = s.resumeClose(ctx)
	}
	if err == nil {
		err = s.read(ctx)
	}
	if err != nil {
		_ = lock.Close()
		return nil, err
	}
	return lock, nil
}

// closeUnmade closes a lane that has no worktree: one whose killed close has just been finished, or a section of LANES.md.
func (s *Repo) closeUnmade(c CloseResult, name string, how CloseOptions, notFound error) (CloseResult, error) {
	if s.resumed != nil && strings.EqualFold(s.resumed.Lane, name) {
		return *s.resumed, nil
	}
	listed, ok := s.LanesFile.lane(name)
	if !ok || listed.Status == "closed" {
		return c, notFound
	}
	if c.Lane = listed.Name; how.DryRun {
		return c, nil
	}
	err := s.markClosed(&c)
	return c, err
}

// preview says what a close would delete and set aside. What it would save in git is among neither.
func (s *Repo) preview(ctx context.Context, l Lane, commits []string, c CloseResult) (CloseResult, error) {
	r, err := s.planRemoval(ctx, l, commits, false)
	if err != nil {
		return c, err
	}
	if len(c.Loss.Files) > 0 {
		work := c.Loss.shownByGit()
		ignored, err := s.ignoredAmong(ctx, l, work)
		if err != nil {
			return c, refusal(err, "git cannot read the lane %s", l.Name)
		}
		for _, file := range work {
			if !slices.Contains(ignored, file) {
				r.folders[0].Disposable = append(r.folders[0].Disposable, trash.Disposable{Path: file})
			}
		}
	}
	c.Deleted, c.SetAside = r.caches, trash.Preview(r.folders...)
	return c, nil
}

// handOver gives the repository what should outlive the lane. It changes nothing in the lane, and may be repeated.
func (s *Repo) handOver(ctx context.Context, l Lane, c *CloseResult) error {
	for _, file := range c.Loss.changes.Decisions {
		if files.Exists(filepath.Join(l.Dir, file)) && !files.Exists(filepath.Join(s.Root, file)) {
			c.Decisions = append(c.Decisions, file)
		}
	}
	if err := copyAll(l.Dir, s.Root, c.Decisions); err != nil {
		return fault.Refuse("the lane %s is kept, since its decisions cannot be moved: %w", l.Name, err).WithHint("commit them, or make the main worktree writable")
	}
	refs, err := s.keepLeftBehind(ctx, l)
	if err != nil {
		return refusal(err, "the lane %s is kept, since git cannot save its work", l.Name)
	}
	if len(refs) > 0 {
		c.Warnings = append(c.Warnings, "commits that were left on no branch are kept as "+Abbreviate(refs))
	}
	return refusal(s.keepAutostash(ctx, l), "the lane %s is kept, since git cannot stash what its %s put aside", l.Name, l.operation())
}

// ownsBranch holds if we made the lane's branch as a line of work, so that it may go with the lane.
func (s *Repo) ownsBranch(ctx context.Context, l Lane) bool {
	if !l.record.Forked || l.Branch != l.record.Branch {
		return false
	}
	all, err := s.refs(ctx)
	if err != nil {
		return false
	}
	base, err := s.integration(all, "")
	return err == nil && l.Branch != base.Name && !all.lasting(l.Branch)
}

// deleteBranch leaves a branch that has moved meanwhile.
func (s *Repo) deleteBranch(ctx context.Context, branch, head string) {
	_, _ = s.git(s.Root).run(ctx, "update-ref", "-d", "refs/heads/"+branch, head)
}

// remove discards a lane that nobody has worked in. If it has no commit of its own, a branch that we made for it goes too.
func (s *Repo) remove(ctx context.Context, l Lane, empty bool) error {
	empty = empty && s.ownsBranch(ctx, l)
	discarded, err := s.discard(ctx, l, "took back the new lane "+l.Name)
	if err != nil {
		return err
	}
	if discarded.Trash != "" {
		s.Notices = append(s.Notices, discarded.Notice())
	}
	if empty {
		s.deleteBranch(ctx, l.Branch, l.Head)
	}
	return nil
}

// UndoCreate removes a lane that Make has just made, with all that its set-up wrote. One in which work has begun stays.
func (s *Repo) UndoCreate(ctx context.Context, m CreateResult) error {
	if !m.New || m.again || m.gitDir == "" {
		return nil
	}
	lock, err := s.lock("lanes")
	if err != nil {
		return err
	}
	defer lock.Close()
	head, err := s.git(m.Dir).Resolve(ctx, "HEAD")
	changes, changesErr := s.Changes(ctx, m.Lane)
	if err := cmp.Or(err, changesErr); err != nil || head != m.Head || len(changes.Work)+len(changes.Decisions) > 0 {
		return err
	}
	return s.remove(ctx, m.Lane, true)
}

func (s *Repo) mayClose(ctx context.Context, l Lane, force bool) (Loss, error) {
	if files.Same(l.Dir, s.Root) {
		return Loss{}, fault.Refuse("the main worktree cannot be closed").WithHint("name another lane; `handoff lane list` shows them")
	}
	if l.locked {
		return Loss{}, fault.Refuse("the worktree of %s is locked", l.Name).WithHint("run `%s`", plain.Shell("git", "worktree", "unlock", l.Dir))
	}
	loss, err := s.Loss(ctx, l, nil)
	overridden := force && len(loss.Repositories) == 0
	if err != nil || len(loss.Lines()) == 0 || overridden {
		return loss, err
	}
	kept := fault.Refuse("the lane %s is kept:\n  %s", l.Name, strings.Join(loss.Lines(), "\n  "))
	if len(loss.Repositories) > 0 {
		return loss, kept.WithHint("push or move those repositories first: not even --force closes a lane over them")
	}
	remedy := loss.Remedy(l.Name)
	if len(loss.Processes) > 0 && files.Same(s.here, l.Dir) {
		remedy += " (your own shell, with `" + plain.Shell("cd", s.Root) + "`)"
	} else if len(loss.Processes) > 0 {
		remedy += " (an agent, with `handoff remove NAME`)"
	}
	return loss, kept.WithHint("%s; or add --force to save the work and close anyway", remedy)
}

func (s *Repo) markClosed(c *CloseResult) error {
	l, listed := s.LanesFile.lane(c.Lane)
	if !listed || l.Status == "closed" || l.StatusLine == 0 && c.Dir != "" {
		return nil
	}
	data, err := files.Read(s.LanesFile.Path, files.MaxText)
	if closed, ok := withStatusClosed(data, l); err != nil || !ok || files.Write(s.LanesFile.Path, closed, 0o644) != nil {
		return fault.Refuse("the status of %s in %s cannot be changed", c.Lane, s.LanesFile.Path).WithHint("set it to `closed` by hand")
	}
	c.Marked = s.LanesFile.Path
	return nil
}
