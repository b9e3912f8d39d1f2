package lane

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
)

// pendingCreate describes a lane that git is making. It is written before git's first step and removed after the last.
// Lanes are made one at a time, so one that the next run finds belongs to a command that was killed.
type pendingCreate struct {
	Dir       string `json:"dir"`
	Branch    string `json:"branch"`
	Head      string `json:"head"`
	NewBranch bool   `json:"new_branch"`
	Record    record `json:"record"`
}

// halfMadeRemoved is the notice, and the trash's reason, for a lane whose checkout did not finish.
const halfMadeRemoved = "A half-made lane was taken back"

func (r *Repo) pendingCreateFile() string { return filepath.Join(r.commonDir, "handoff-adding") }

// readPendingCreate ignores a file that is not whole, because git is not started until it is.
func (r *Repo) readPendingCreate() (pendingCreate, bool) {
	var p pendingCreate
	ok := readJSON(r.pendingCreateFile(), &p)
	return p, ok
}

// add makes a lane's worktree with its submodules, or else leaves nothing. The caller holds the lock on the lanes.
func (r *Repo) add(ctx context.Context, m *CreateResult) error {
	if m.recreated {
		if old, _ := r.At(m.Dir); old.locked {
			return fault.Refuse("the folder of the lane %s is gone, and its worktree is locked", m.Name).
				WithHint("run `%s`", plain.Shell("git", "worktree", "unlock", m.Dir))
		}
	}
	p := pendingCreate{Dir: m.Dir, Branch: m.Branch, Head: m.Head, NewBranch: slices.Contains(m.gitArgs, "-b"), Record: m.record}
	// Git does not wait for the disk with the files that it writes next, so this write need not either.
	if err := writeJSON(os.WriteFile, r.pendingCreateFile(), p, 0o644); err != nil {
		return diskError(err, "cannot make the lane %s", m.Name)
	}
	if err := r.checkOutLane(ctx, m); err != nil {
		m.gitDir = ""
		undoErr := r.undoPendingCreate(context.WithoutCancel(ctx), p)
		return errors.Join(gitRefusal(err, "git cannot make the lane %s", m.Name), undoErr)
	}
	r.Lanes = slices.DeleteFunc(r.Lanes, func(l Lane) bool { return l.Dir == m.Dir })
	r.Lanes = append(r.Lanes, m.Lane)
	return os.Remove(r.pendingCreateFile())
}

func (r *Repo) checkOutLane(ctx context.Context, m *CreateResult) error {
	if m.recreated {
		// Git would delete the old git directory, with what was staged and the submodules' commits.
		if err := r.discardWithNotice(ctx, m.Lane, deleteCopies, "The lane "+m.Name+" was made again"); err != nil {
			return err
		}
	}
	w, hookErr, err := r.addWorktree(ctx, m.Dir, m.gitArgs)
	if err != nil {
		return err
	}
	if hookErr != nil {
		// A second try helps only if files, a set-up or submodules are still to come.
		if !m.record.Pending && !files.Exists(filepath.Join(m.Dir, modulesFile)) {
			return hookErr
		}
		m.record.Pending, m.record.HookDue = true, true
	}
	if err := r.fillSubmodules(ctx, m.Dir, r.checkouts()); err != nil {
		return err
	}
	m.gitDir = w.GitDir
	return diskError(m.saveRecord(os.WriteFile), "cannot make the lane %s", m.Name)
}

// addWorktree runs `git worktree add`, with args, for the folder dir. If the files are all there and only the
// post-checkout hook has failed, that is returned as hookErr, since the hook may need what the set-up installs.
func (r *Repo) addWorktree(ctx context.Context, dir string, args []string) (w git.Worktree, hookErr, err error) {
	addErr := r.runLocked(ctx, addingLock, r.git(r.Root).withSettings(r.gitCryptSettings(ctx)...), args...)
	w, whole := r.checkedOut(dir)
	onlyHookFailed := whole && git.ExitCode(addErr) > 0
	if addErr != nil && !onlyHookFailed {
		return w, nil, addErr
	}
	return w, addErr, r.shareKeys(w.GitDir)
}

// checkedOut returns the worktree at dir, and whether git has written all its files. Git writes the index last.
func (r *Repo) checkedOut(dir string) (w git.Worktree, whole bool) {
	w, ok := r.worktreeAt(dir)
	return w, ok && files.Exists(filepath.Join(w.GitDir, "index"))
}

// undoPendingCreate removes what git had made of a lane, and its branch if that is new and has not moved.
func (r *Repo) undoPendingCreate(ctx context.Context, p pendingCreate) error {
	if err := r.awaitGit(addingLock); err != nil {
		return err
	}
	if r.gitDirFor(p.Dir) != "" {
		if err := r.discardWithNotice(ctx, Lane{Name: p.Record.Name, Dir: p.Dir, Head: p.Head}, deleteCopies, halfMadeRemoved); err != nil {
			return err
		}
	}
	if err := r.readWorktrees(ctx); err != nil {
		return err
	}
	if _, inUse := r.laneOnBranch(p.Branch); p.NewBranch && !inUse {
		r.clearStaleLocks(ctx, p.Dir, r.refLock("refs/heads/"+p.Branch))
		r.deleteBranch(ctx, p.Branch, p.Head)
	}
	return os.Remove(r.pendingCreateFile())
}

// recoverCreation clears away what killed commands have left of the wanted lanes, and reads the worktrees afresh.
// The caller holds the lock on the lanes.
func (r *Repo) recoverCreation(ctx context.Context, wanted []Spec) error {
	if err := r.recoverPendingCreate(ctx); err != nil {
		return err
	}
	if err := r.readWorktrees(ctx); err != nil {
		return err
	}
	// A `git worktree add` that the user ran may have been killed too.
	for _, spec := range wanted {
		l, ok := r.named(spec.Name)
		if !ok || !l.isCutShort() {
			continue
		}
		if err := r.discardWithNotice(ctx, l, deleteCopies, halfMadeRemoved); err != nil {
			return err
		}
		if err := r.readWorktrees(ctx); err != nil {
			return err
		}
	}
	return nil
}

// recoverPendingCreate removes the lane that a killed command was making, so that it can be made afresh.
// A lane in which work has begun is finished instead.
func (r *Repo) recoverPendingCreate(ctx context.Context) error {
	p, ok := r.readPendingCreate()
	if !ok {
		return nil
	}
	if err := r.awaitGit(addingLock); err != nil {
		return err
	}
	w, whole := r.checkedOut(p.Dir)
	l := Lane{Name: p.Record.Name, Dir: p.Dir, gitDir: w.GitDir, record: p.Record}
	if !whole || !r.isInUse(ctx, l, p.Head) {
		return r.undoPendingCreate(ctx, p)
	}
	if err := r.readWorktrees(ctx); err != nil {
		return err
	}
	if err := r.shareKeys(l.gitDir); err != nil {
		return err
	}
	if err := r.fillSubmodules(ctx, l.Dir, r.checkouts()); err != nil {
		return err
	}
	if err := l.saveRecord(files.Write); err != nil {
		return diskError(err, "cannot finish the lane %s", l.Name)
	}
	return os.Remove(r.pendingCreateFile())
}

// isInUse reports whether anybody has committed in the lane since it was at head, has changed a file, or is there now.
func (r *Repo) isInUse(ctx context.Context, l Lane, head string) bool {
	if now, _ := r.git(l.Dir).Resolve(ctx, "HEAD"); now != head {
		return true
	}
	if changes, _ := r.Changes(ctx, l); len(changes.authored()) > 0 {
		return true
	}
	processes, _ := proc.WorkingIn(ctx, l.Dir) // If they cannot be listed, the trash still keeps their files.
	return len(processes) > 0
}

// isCutShort reports whether git's lock for a worktree's first checkout is there, and the index is not.
func (l Lane) isCutShort() bool {
	if !l.locked || l.gitDir == "" {
		return false
	}
	reason, _ := os.ReadFile(filepath.Join(l.gitDir, "locked"))
	return strings.TrimSpace(string(reason)) == "initializing" && !files.Exists(filepath.Join(l.gitDir, "index"))
}

// checkComplete refuses a lane that is only half made, because its missing files would pass for deletions.
func (r *Repo) checkComplete(l Lane) error {
	name := l.Name
	if p, pending := r.readPendingCreate(); pending && files.Same(p.Dir, l.Dir) {
		name = p.Record.Name
	} else if !l.isCutShort() {
		return nil
	}
	return fault.Refuse("the lane %s is only half made", name).WithHint("finish it with `handoff lane add %s`", name)
}
