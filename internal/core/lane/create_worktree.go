package lane

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
)

// addition is our note of a lane that git is making. It is written before git's first step and removed after the last,
// and lanes are made one at a time, so a note that the next run finds is that of a command that was killed.
type addition struct {
	Dir       string `json:"dir"`
	Branch    string `json:"branch"`
	Head      string `json:"head"`
	NewBranch bool   `json:"new_branch"`
	Record    record `json:"record"`
}

func (r *Repo) additionFile() string { return filepath.Join(r.commonDir, "handoff-adding") }

func (r *Repo) readAddition() (a addition, ok bool) {
	data, err := os.ReadFile(r.additionFile())
	if err != nil {
		return a, false
	}
	// Git is not started until the note is whole, so one that is not stands for nothing.
	err = json.Unmarshal(data, &a)
	return a, err == nil
}

// add makes a lane's worktree with its submodules, or else leaves nothing. The caller holds the lock on the lanes.
func (r *Repo) add(ctx context.Context, m *CreateResult) error {
	if m.recreated && r.isLocked(m.Dir) {
		return fault.Refuse("the folder of the lane %s is gone, and its worktree is locked", m.Name).WithHint("run `%s`", plain.Shell("git", "worktree", "unlock", m.Dir))
	}
	a := addition{Dir: m.Dir, Branch: m.Branch, Head: m.Head, NewBranch: slices.Contains(m.gitArgs, "-b"), Record: m.record}
	data, err := json.Marshal(a)
	if err == nil {
		err = os.WriteFile(r.additionFile(), data, 0o644) // Git does not wait for the disk with the files beside it either.
	}
	if err != nil {
		return diskError(err, "cannot make the lane %s", m.Name)
	}
	if err := r.checkOutLane(ctx, m); err != nil {
		m.gitDir = ""
		return errors.Join(gitRefusal(err, "git cannot make the lane %s", m.Name), r.undoAddition(context.WithoutCancel(ctx), a))
	}
	r.Lanes = append(slices.DeleteFunc(r.Lanes, func(l Lane) bool { return l.Dir == m.Dir }), m.Lane)
	return os.Remove(r.additionFile())
}

func (r *Repo) isLocked(dir string) bool {
	l, _ := r.At(dir)
	return l.locked
}

func (r *Repo) checkOutLane(ctx context.Context, m *CreateResult) error {
	if m.recreated {
		// Git would delete the old git directory, with what was staged and the submodules' commits.
		if err := r.discardWithNotice(ctx, m.Lane, "The lane "+m.Name+" was made again"); err != nil {
			return err
		}
	}
	w, hookErr, err := r.addWorktree(ctx, m.Dir, m.gitArgs)
	if err != nil {
		return err
	}
	if hookErr != nil {
		nothingCouldHelp := !m.record.Pending && !files.Exists(filepath.Join(m.Dir, modulesFile))
		if nothingCouldHelp {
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

func (r *Repo) discardWithNotice(ctx context.Context, l Lane, why string) error {
	discarded, err := r.discard(ctx, l, why)
	if notice := discarded.Notice(); notice != "" {
		r.Notices = append(r.Notices, why+". "+notice)
	}
	return err
}

// undoAddition removes what git had made of a lane, and its branch if that is new and has not moved.
func (r *Repo) undoAddition(ctx context.Context, a addition) error {
	if err := r.awaitGit(addingLock); err != nil {
		return err
	}
	if r.gitDirFor(a.Dir) != "" {
		if err := r.discardWithNotice(ctx, Lane{Name: a.Record.Name, Dir: a.Dir, Head: a.Head}, "A half-made lane was taken back"); err != nil {
			return err
		}
	}
	if err := r.readWorktrees(ctx); err != nil {
		return err
	}
	if _, held := r.laneOnBranch(a.Branch); a.NewBranch && !held {
		_, _ = r.git(r.Root).run(ctx, "update-ref", "-d", "refs/heads/"+a.Branch, a.Head) // It may never have been made.
	}
	return os.Remove(r.additionFile())
}

// recoverAddition takes back the lane that a killed command was making, so that it can be made afresh.
// One in which work has begun is finished instead. The caller holds the lock on the lanes.
func (r *Repo) recoverAddition(ctx context.Context) error {
	a, ok := r.readAddition()
	if !ok {
		return nil
	}
	if err := r.awaitGit(addingLock); err != nil {
		return err
	}
	w, whole := r.checkedOut(a.Dir)
	l := Lane{Name: a.Record.Name, Dir: a.Dir, gitDir: w.GitDir, record: a.Record}
	if !whole || !r.isInUse(ctx, l, a.Head) {
		return r.undoAddition(ctx, a)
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
	return os.Remove(r.additionFile())
}

// isInUse reports whether anybody has committed in the lane since it was at head, has changed a file, or is there now.
func (r *Repo) isInUse(ctx context.Context, l Lane, head string) bool {
	if now, _ := r.git(l.Dir).Resolve(ctx, "HEAD"); now != head {
		return true
	}
	if changes, _ := r.Changes(ctx, l); len(changes.Work)+len(changes.Decisions) > 0 {
		return true
	}
	there, _ := proc.WorkingIn(ctx, l.Dir) // Without an answer, the trash still keeps their files.
	return len(there) > 0
}

// discardCutShort discards those of the wanted lanes whose `git worktree add` was killed and was not ours.
func (r *Repo) discardCutShort(ctx context.Context, wanted []Spec) error {
	for _, want := range wanted {
		if l, ok := r.named(want.Name); ok && l.isCutShort() {
			if err := r.discardWithNotice(ctx, l, "A half-made lane was taken back"); err != nil {
				return err
			}
			if err := r.readWorktrees(ctx); err != nil {
				return err
			}
		}
	}
	return nil
}

// isCutShort holds while the lock that git takes for a worktree's first checkout is there, and the index is not.
func (l Lane) isCutShort() bool {
	if !l.locked || l.gitDir == "" {
		return false
	}
	reason, _ := os.ReadFile(filepath.Join(l.gitDir, "locked"))
	return strings.TrimSpace(string(reason)) == "initializing" && !files.Exists(filepath.Join(l.gitDir, "index"))
}

// checkComplete refuses a lane whose making has not ended. Its missing files would pass for deletions.
func (r *Repo) checkComplete(l Lane) error {
	a, adding := r.readAddition()
	name := l.Name
	if adding && files.Same(a.Dir, l.Dir) {
		name = a.Record.Name
	} else if !l.isCutShort() {
		return nil
	}
	return fault.Refuse("the lane %s is only half made", name).WithHint("finish it with `handoff lane add %s`", name)
}

// diskError turns a failed write of ours into a refusal. It passes nil through.
func diskError(err error, format string, args ...any) error {
	if err == nil {
		return nil
	}
	return fault.Refuse("%s: %w", fmt.Sprintf(format, args...), err).WithHint("check that the disk has room and that you may write there, and run the command again")
}
