package lane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/trash"
)

// DiscardResult is what became of the files that were not in git when their worktree was removed.
type DiscardResult struct {
	// Deleted are the caches, each proved by its own mark.
	Deleted []string `json:"deleted"`
	// SetAside is all the rest.
	SetAside []string `json:"set_aside"`
	// Trash is the entry of the trash that holds what was set aside.
	Trash string `json:"trash"`
}

// Notice says what was set aside and how to get it back. It is empty if nothing was.
func (d DiscardResult) Notice() string {
	if d.Trash == "" {
		return ""
	}
	return fmt.Sprintf("Set aside in the trash: %s. `%s` brings that back.", Abbreviate(d.SetAside), trash.RestoreCommand(d.Trash))
}

// trashHint is the remedy for a failed write to the trash.
const trashHint = "mend that, as by making room with `handoff trash empty`, and run the command again"

// stagedFolder, in a worktree's git directory, takes what is only in the index on its way to the trash.
const stagedFolder = "handoff-staged"

func (r *Repo) trashBin() trash.Bin { return trash.In(r.Home.Dir) }

// discard removes a worktree that handoff made and nobody was meant to work in, in whatever state it is.
// The caller holds the lock on the lanes.
func (r *Repo) discard(ctx context.Context, l Lane, policy deletePolicy, why string) (DiscardResult, error) {
	ctx = context.WithoutCancel(ctx)
	l.gitDir = r.gitDirFor(l.Dir)
	if l.gitDir != "" && needsProof(l, policy) {
		if head, _ := r.gitOnly(l.gitDir).Resolve(ctx, "HEAD"); head != "" { // A half-made worktree has no HEAD.
			l.Head = head
		}
	}
	var commits []string
	if !l.isUnborn() {
		commits = []string{l.Head}
	}
	plan, err := r.planRemoval(ctx, l, commits, policy)
	if err != nil {
		return DiscardResult{}, err
	}
	return r.removeWorktree(ctx, plan, trash.NewID(time.Now()), why)
}

// discardWithNotice is discard that tells the user if anything went to the trash.
func (r *Repo) discardWithNotice(ctx context.Context, l Lane, policy deletePolicy, why string) error {
	discarded, err := r.discard(ctx, l, policy, why)
	if err != nil {
		return err
	}
	if notice := discarded.Notice(); notice != "" {
		r.Notices = append(r.Notices, why+". "+notice)
	}
	return nil
}

// gitDirFor finds the git directory of a linked worktree from either end of their link.
func (r *Repo) gitDirFor(dir string) string {
	if to, ok := git.Link(dir); ok && files.Same(filepath.Dir(to), filepath.Join(r.commonDir, "worktrees")) && files.Exists(to) {
		return to
	}
	return r.gitDirOf(files.Real(dir))
}

// removeWorktree is the one place where a worktree is removed. If it fails, the worktree is as it was.
func (r *Repo) removeWorktree(ctx context.Context, plan removal, trashID, why string) (DiscardResult, error) {
	if len(plan.folders) == 0 {
		return DiscardResult{Deleted: plan.caches, SetAside: []string{}}, nil
	}
	entry, err := r.moveToTrash(ctx, plan, trashID, why)
	if err != nil {
		if plan.gitDir != "" {
			_ = os.RemoveAll(filepath.Join(plan.gitDir, stagedFolder)) // The index still has all of it.
		}
		return DiscardResult{}, fault.Refuse("%s is kept: %w", plan.Dir, err).WithHint(trashHint)
	}
	for _, dir := range entry.Left {
		r.Notices = append(r.Notices, dir+" could not be deleted; remove it as the owner of its files")
	}
	_ = os.Remove(filepath.Join(r.commonDir, "worktrees")) // Git too removes this folder once it is empty.
	r.detachModules(ctx, entry)
	return DiscardResult{Deleted: plan.caches, SetAside: append([]string{}, entry.Names...), Trash: entry.ID}, nil
}

// moveToTrash takes the planned folders away. It also clears the issue mark, because a copy of that lies outside the worktree.
func (r *Repo) moveToTrash(ctx context.Context, plan removal, trashID, why string) (trash.Entry, error) {
	if err := r.exportStaged(ctx, plan); err != nil {
		return trash.Entry{}, err
	}
	issue := ""
	markAgain := func() error {
		if issue == "" {
			return nil
		}
		return SetIssue(plan.Dir, issue)
	}
	if there, _ := gitDirsAt(plan.Dir); there != "" && files.Same(there, plan.gitDir) {
		issue = Issue(plan.Dir)
		if err := SetIssue(plan.Dir, ""); err != nil {
			return trash.Entry{}, errors.Join(err, markAgain())
		}
	}
	entry, err := r.trashBin().Remove(trashID, why, plan.folders...)
	if err != nil {
		return trash.Entry{}, errors.Join(err, markAgain())
	}
	return entry, nil
}

// exportStaged writes out what is staged and neither committed nor on disk, since the index goes with the worktree.
func (r *Repo) exportStaged(ctx context.Context, plan removal) error {
	for name, staged := range plan.index {
		v := staged[0]
		if v.unmerged || v.mode == git.ModeSubmodule || plan.known.has(name, v.id) || isStored(filepath.Join(plan.Dir, name), staged) {
			continue
		}
		var content bytes.Buffer
		if err := r.git(r.Root).stream(ctx, &content, "cat-file", "blob", v.id); err != nil {
			return fmt.Errorf("read the staged %s: %w", name, err)
		}
		if content.Len() == 0 {
			continue
		}
		if err := writeUnder(filepath.Join(plan.gitDir, stagedFolder), name, content.Bytes(), 0o600); err != nil {
			return fmt.Errorf("keep the staged %s: %w", name, err)
		}
	}
	return nil
}

// detachModules lets git open the submodule repositories in the trash, whose settings name a working tree that is gone.
func (r *Repo) detachModules(ctx context.Context, entry trash.Entry) {
	if entry.ID == "" {
		return
	}
	for _, m := range modulesOf(filepath.Join(entry.Dir, trash.Git)) {
		// This fails if the setting is not there.
		_, _ = r.git(r.Root).run(ctx, "config", "--file", filepath.Join(m.gitDir, "config"), "--unset", "core.worktree")
	}
}

// setAside copies files of the folder from to the trash before they are overwritten. They belong in the worktree at dir.
func (r *Repo) setAside(from, dir string, paths []string, why string) error {
	if len(paths) == 0 {
		return nil
	}
	entry, err := r.trashBin().Copy(why, from, dir, paths)
	if err != nil {
		return fault.Refuse("cannot set %s aside: %w", Abbreviate(paths), err).WithHint(trashHint)
	}
	r.Notices = append(r.Notices, fmt.Sprintf("%s: set aside in the trash: %s. `%s --to DIR` brings that back.",
		why, Abbreviate(paths), trash.RestoreCommand(entry.ID)))
	return nil
}
