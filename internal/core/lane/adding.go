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

func (s *Repo) additionFile() string { return filepath.Join(s.common, "handoff-adding") }

func (s *Repo) readAddition() (a addition, ok bool) {
	data, err := os.ReadFile(s.additionFile())
	if err != nil {
		return a, false
	}
	// Git is not started until the note is whole, so one that is not stands for nothing.
	err = json.Unmarshal(data, &a)
	return a, err == nil
}

// add makes a lane's worktree with its submodules, or else leaves nothing. The caller holds the lock on the lanes.
func (s *Repo) add(ctx context.Context, m *CreateResult) error {
	if m.again && s.isLocked(m.Dir) {
		return fault.Refuse("the folder of the lane %s is gone, and its worktree is locked", m.Name).WithHint("run `%s`", plain.Shell("git", "worktree", "unlock", m.Dir))
	}
	a := addition{Dir: m.Dir, Branch: m.Branch, Head: m.Head, NewBranch: slices.Contains(m.add, "-b"), Record: m.record}
	data, err := json.Marshal(a)
	if err == nil {
		err = os.WriteFile(s.additionFile(), data, 0o644) // Git does not wait for the disk with the files beside it either.
	}
	if err != nil {
		return diskError(err, "cannot make the lane %s", m.Name)
	}
	if err := s.checkOutLane(ctx, m); err != nil {
		m.gitDir = ""
		return errors.Join(refusal(err, "git cannot make the lane %s", m.Name), s.undoAddition(context.WithoutCancel(ctx), a))
	}
	s.Lanes = append(slices.DeleteFunc(s.Lanes, func(l Lane) bool { return l.Dir == m.Dir }), m.Lane)
	return os.Remove(s.additionFile())
}

func (s *Repo) isLocked(dir string) bool {
	l, _ := s.At(dir)
	return l.locked
}

func (s *Repo) checkOutLane(ctx context.Context, m *CreateResult) error {
	if m.again {
		// Git would delete the old git directory, with what was staged and the submodules' commits.
		if err := s.discardAndTell(ctx, m.Lane, "The lane "+m.Name+" was made again"); err != nil {
			return err
		}
	}
	w, hookErr, err := s.addWorktree(ctx, m.Dir, m.add)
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
	if err := s.fillSubmodules(ctx, m.Dir, s.checkouts()); err != nil {
		return err
	}
	m.gitDir = w.GitDir
	return diskError(m.saveRecord(os.WriteFile), "cannot make the lane %s", m.Name)
}

func (s *Repo) discardAndTell(ctx context.Context, l Lane, why string) error {
	discarded, err := s.discard(ctx, l, why)
	if notice := discarded.Notice(); notice != "" {
		s.Notices = append(s.Notices, why+". "+notice)
	}
	return err
}

// undoAddition removes what git had made of a lane, and its branch if that is new and has not moved.
func (s *Repo) undoAddition(ctx context.Context, a addition) error {
	if err := s.awaitGit(addingLock); err != nil {
		return err
	}
	if s.gitDirFor(a.Dir) != "" {
		if err := s.discardAndTell(ctx, Lane{Name: a.Record.Name, Dir: a.Dir, Head: a.Head}, "A half-made lane was taken back"); err != nil {
			return err
		}
	}
	if err := s.read(ctx); err != nil {
		return err
	}
	if _, held := s.holder(a.Branch); a.NewBranch && !held {
		_, _ = s.git(s.Root).run(ctx, "update-ref", "-d", "refs/heads/"+a.Branch, a.Head) // It may never have been made.
	}
	return os.Remove(s.additionFile())
}

// recoverAddition takes back the lane that a killed command was making, so that it can be made afresh.
// One in which work has begun is finished instead. The caller holds the lock on the lanes.
func (s *Repo) recoverAddition(ctx context.Context) error {
	a, ok := s.readAddition()
	if !ok {
		return nil
	}
	if err := s.awaitGit(addingLock); err != nil {
		return err
	}
	w, whole := s.checkedOut(a.Dir)
	l := Lane{Name: a.Record.Name, Dir: a.Dir, gitDir: w.GitDir, record: a.Record}
	if !whole || !s.isInUse(ctx, l, a.Head) {
		return s.undoAddition(ctx, a)
	}
	if err := s.read(ctx); err != nil {
		return err
	}
	if err := s.shareKeys(l.gitDir); err != nil {
		return err
	}
	if err := s.fillSubmodules(ctx, l.Dir, s.checkouts()); err != nil {
		return err
	}
	if err := l.saveRecord(files.Write); err != nil {
		return diskError(err, "cannot finish the lane %s", l.Name)
	}
	return os.Remove(s.additionFile())
}

// isInUse reports whether anybody has committed in the lane since it was at head, has changed a file, or is there now.
func (s *Repo) isInUse(ctx context.Context, l Lane, head string) bool {
	if now, _ := s.git(l.Dir).Resolve(ctx, "HEAD"); now != head {
		return true
	}
	if changes, _ := s.Changes(ctx, l); len(changes.Work)+len(changes.Decisions) > 0 {
		return true
	}
	there, _ := proc.WorkingIn(ctx, l.Dir) // Without an answer, the trash still keeps their files.
	return len(there) > 0
}

// takeBackCutShort discards those of the wanted lanes whose `git worktree add` was killed and was not ours.
func (s *Repo) takeBackCutShort(ctx context.Context, wanted []Spec) error {
	for _, want := range wanted {
		if l, ok := s.named(want.Name); ok && l.isCutShort() {
			if err := s.discardAndTell(ctx, l, "A half-made lane was taken back"); err != nil {
				return err
			}
			if err := s.read(ctx); err != nil {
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

// halfMade refuses a lane whose making has not ended. Its missing files would pass for deletions.
func (s *Repo) halfMade(l Lane) error {
	a, adding := s.readAddition()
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
