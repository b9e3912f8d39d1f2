package lane

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/fault"
	"handoff/internal/files"
	"handoff/internal/legacy"
	"handoff/internal/plain"
)

// Closing says how to close a lane.
type Closing struct{ Force, DryRun bool }

// Closed is what closing a lane did, or would do.
type Closed struct {
	Lane      string   `json:"lane"`
	Dir       string   `json:"dir"` // empty if it was only a section of LANES.md
	Loss      Loss     `json:"loss"`
	Decisions []string `json:"decisions"` // moved to the main worktree
	Deleted   []string `json:"deleted"`   // briefs and ignored build output
	Saved     string   `json:"saved"`     // the ref that holds its work
	Restore   string   `json:"restore"`   // the command that brings that back
	Marked    string   `json:"marked"`    // the LANES.md in which it is now closed
	Warnings  []string `json:"warnings"`
}

// Close removes a lane's worktree, and its branch if we made it and it is merged. It refuses while anything would be lost or
// a process lives there. With Force it saves the work first. It ends no process.
func (s *Set) Close(ctx context.Context, name string, how Closing) (c Closed, err error) {
	if !how.DryRun {
		lock, err := s.lock("lanes")
		if err != nil {
			return c, err
		}
		defer lock.Close()
		s.Register, err = FindRegister(s.Root, s.Register.Path, "")
		if err = cmp.Or(err, s.read(ctx)); err != nil {
			return c, err
		}
	}
	c = Closed{Loss: noLoss(), Decisions: []string{}, Deleted: []string{}, Warnings: []string{}}
	l, err := s.Find(name)
	if listed, ok := s.Register.lane(name); err != nil && ok && listed.Status != "closed" {
		if c.Lane = listed.Name; how.DryRun {
			return c, nil
		}
		return c, s.markClosed(&c)
	} else if err != nil {
		return c, err
	}
	c.Lane, c.Dir = l.Name, l.Dir
	c.Loss, err = s.mayClose(ctx, l, how.Force)
	if c.Deleted = append(c.Deleted, c.Loss.built...); err != nil || how.DryRun {
		return c, err
	}
	ctx = context.WithoutCancel(ctx)
	if len(c.Loss.Commits)+len(c.Loss.Files) > 0 {
		if err := s.save(ctx, l, &c); err != nil {
			return c, refusal(err, "the lane %s is kept, since git cannot save its work", l.Name)
		}
	}
	for _, file := range c.Loss.changes.Decisions {
		if files.Exists(filepath.Join(l.Dir, file)) && !files.Exists(filepath.Join(s.Root, file)) {
			c.Decisions = append(c.Decisions, file)
		}
	}
	if err := copyAll(l.Dir, s.Root, c.Decisions); err != nil {
		return c, fault.Refuse("the lane %s is kept, since its decisions cannot be moved: %w", l.Name, err).Try("commit them, or make the main worktree writable")
	}
	if op := c.Loss.Operation; op == "rebase" || op == "merge" {
		// Edits that git has put aside for it are known only to the worktree. This moves them to the list of stashes.
		if _, err := s.git(l.Dir).run(ctx, op, "--quit"); err != nil {
			return c, refusal(err, "the lane %s is kept, since git cannot end its %s", l.Name, op)
		}
	}
	if err := s.remove(ctx, l, c.Saved == ""); err != nil && c.Saved != "" {
		return c, fmt.Errorf("%w\nIts work is saved as %s", err, c.Saved)
	} else if err != nil {
		return c, err
	}
	if err := s.markClosed(&c); err != nil {
		c.Warnings = append(c.Warnings, err.Error())
	}
	return c, nil
}

// remove deletes a lane's worktree. If the lane has nothing of its own, its branch goes too, provided that we made it as a line of work.
func (s *Set) remove(ctx context.Context, l Lane, empty bool) error {
	all, err := s.refs(ctx)
	base, baseErr := s.integration(all, "")
	if err = cmp.Or(err, baseErr); err == nil && !l.Missing {
		err = SetIssue(l.Dir, "")
	}
	if err == nil {
		_, err = s.git(s.Root).run(ctx, "worktree", "remove", "--force", l.Dir)
	}
	if err == nil && empty && l.record.Forked && l.Branch == l.record.Branch && l.Branch != base.Name && !all.lasting(l.Branch) {
		_, _ = s.git(s.Root).run(ctx, "update-ref", "-d", "refs/heads/"+l.Branch, l.Head) // a branch that has moved meanwhile stays
	}
	return refusal(err, "cannot remove %s", l.Dir)
}

// TakeBack removes a lane that Make has just made, with all that its set-up wrote. One in which work has begun stays.
func (s *Set) TakeBack(ctx context.Context, m Made) error {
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

func (s *Set) mayClose(ctx context.Context, l Lane, force bool) (Loss, error) {
	if l.Dir == s.Root {
		return Loss{}, fault.Refuse("the main worktree cannot be closed").Try("name another lane; `handoff lane list` shows them")
	}
	if l.locked {
		return Loss{}, fault.Refuse("the worktree of %s is locked", l.Name).Try("run `%s`", plain.Shell("git", "worktree", "unlock", l.Dir))
	}
	loss, err := s.Loss(ctx, l, nil)
	if err != nil || len(loss.Lines()) == 0 || force && len(loss.Repositories) == 0 {
		return loss, err
	}
	kept := fault.Refuse("the lane %s is kept:\n  %s", l.Name, strings.Join(loss.Lines(), "\n  "))
	if len(loss.Repositories) > 0 {
		return loss, kept.Try("push or move those repositories first: not even --force can save them")
	}
	remedy := loss.Remedy(l.Name)
	if len(loss.Processes) > 0 && s.here == l.Dir {
		remedy += " (your own shell, with `" + plain.Shell("cd", s.Root) + "`)"
	} else if len(loss.Processes) > 0 {
		remedy += " (an agent, with `handoff remove NAME`)"
	}
	return loss, kept.Try("%s; or add --force to save the work and close anyway", remedy)
}

// save commits the lane as it is on disk under a ref of ours. As in a stash, the second parent holds what was staged.
func (s *Set) save(ctx context.Context, l Lane, c *Closed) error {
	commit := l.Head
	if len(c.Loss.Files) > 0 {
		scratch, err := temporary("handoff-save-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		in, parents := s.git(l.Dir), []string{l.Head}
		if tree, err := treeWith(ctx, in, l, scratch, nil); err == nil { // an index with conflicts makes no tree
			staged, err := commitOf(ctx, in, tree, "Staged in the lane "+l.Name, l.Head)
			if parents = append(parents, staged); err != nil {
				return err
			}
		}
		tree, err := treeWith(ctx, in, l, scratch, slices.Concat(c.Loss.changes.Work, c.Loss.changes.Decisions, c.Loss.changes.Ours), c.Loss.changes.hidden...)
		if err != nil {
			return err
		}
		if commit, err = commitOf(ctx, in, tree, "Saved from the lane "+l.Name, parents...); err != nil {
			return err
		}
	}
	c.Saved = "refs/handoff/saved/" + l.Name + "/" + time.Now().UTC().Format("20060102-150405-") + Short(commit)
	c.Restore = plain.Shell("git", "-C", s.Root, "worktree", "add", l.Dir, cmp.Or(l.Branch, l.Head))
	if commit != l.Head {
		c.Restore += " && " + plain.Shell("git", "-C", l.Dir, "restore", "--source="+c.Saved, ".")
	}
	_, err := s.git(s.Root).run(ctx, "update-ref", c.Saved, commit)
	return err
}

func (s *Set) markClosed(c *Closed) error {
	l, listed := s.Register.lane(c.Lane)
	if !listed || l.Status == "closed" || l.StatusLine == 0 && c.Dir != "" {
		return nil
	}
	data, err := files.Read(s.Register.Path, files.MaxText)
	if closed, ok := legacy.CloseLane(data, l); err != nil || !ok || files.Write(s.Register.Path, closed, 0o644) != nil {
		return fault.Refuse("the status of %s in %s cannot be changed", c.Lane, s.Register.Path).Try("set it to `closed` by hand")
	}
	c.Marked = s.Register.Path
	return nil
}
