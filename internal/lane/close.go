package lane

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/fault"
	"handoff/internal/files"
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
	Saved     string   `json:"saved"`     // the ref that holds its work
	Restore   string   `json:"restore"`   // the command that brings that back
	Marked    string   `json:"marked"`    // the LANES.md in which it is now closed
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
	l, err := s.Find(name)
	if listed, ok := s.Register.lane(name); err != nil && ok && listed.Status != "closed" {
		c.Lane = listed.Name
		return c, s.markClosed(&c, how)
	} else if err != nil {
		return c, err
	}
	c.Lane, c.Dir, c.Decisions = l.Name, l.Dir, []string{}
	if c.Loss, err = s.mayClose(ctx, l, how.Force); err != nil || how.DryRun {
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
	if !l.Missing {
		err = SetIssue(l.Dir, "")
	}
	if _, removeErr := s.git(s.Root).run(ctx, "worktree", "remove", "--force", l.Dir); cmp.Or(removeErr, err) != nil {
		return c, refusal(cmp.Or(removeErr, err), "cannot remove %s", l.Dir)
	}
	if c.Saved == "" && l.record.Forked && l.Branch == l.record.Branch {
		_, _ = s.git(s.Root).run(ctx, "update-ref", "-d", "refs/heads/"+l.Branch, l.Head) // a branch that has moved meanwhile stays
	}
	return c, s.markClosed(&c, how)
}

func (s *Set) mayClose(ctx context.Context, l Lane, force bool) (Loss, error) {
	if l.Dir == s.Root {
		return Loss{}, fault.Refuse("the main worktree cannot be closed").Try("name another lane; `handoff lane list` shows them")
	}
	if l.locked {
		return Loss{}, fault.Refuse("the worktree of %s is locked", l.Name).Try("run `%s`", plain.Shell("git", "worktree", "unlock", l.Dir))
	}
	loss, err := s.Loss(ctx, l)
	if err != nil || len(loss.Lines()) == 0 || force && len(loss.Repositories) == 0 {
		return loss, err
	}
	kept := fault.Refuse("the lane %s is kept:\n  %s", l.Name, strings.Join(loss.Lines(), "\n  "))
	if len(loss.Repositories) > 0 {
		return loss, kept.Try("push or move those repositories first: not even --force can save them")
	}
	return loss, kept.Try("land the work with `handoff merge %s` and end what runs there, or add --force to save it and close anyway", l.Name)
}

// save commits the lane as it is on disk under a ref of ours. As in a stash, the second parent holds what was staged.
func (s *Set) save(ctx context.Context, l Lane, c *Closed) error {
	commit := l.Head
	if len(c.Loss.Files) > 0 {
		scratch, err := os.MkdirTemp("", "handoff-save-")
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

func (s *Set) markClosed(c *Closed, how Closing) error {
	if how.DryRun {
		return nil
	}
	marked, err := s.Register.markClosed(c.Lane)
	if err != nil || !marked && c.Dir == "" {
		return fault.Refuse("the status of %s in %s cannot be changed", c.Lane, s.Register.Path).Try("set it to `closed` by hand")
	}
	if marked {
		c.Marked = s.Register.Path
	}
	return nil
}
