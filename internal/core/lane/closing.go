package lane

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/trash"
)

// pendingClose is written before a lane's folders go. If the command is killed after that, the next one does the rest from it.
type pendingClose struct {
	Closed  CloseResult `json:"closed"`
	GitDir  string      `json:"git_dir"`
	TrashID string      `json:"trash_id"`
	Branch  string      `json:"branch"` // to delete, if it still stands on Head
	Head    string      `json:"head"`
	Issue   string      `json:"issue"` // to mark again if the lane stays
}

func (s *Repo) pendingCloseFile() string { return filepath.Join(s.common, "handoff-close") }

func (s *Repo) notePending(p pendingClose) error {
	data, err := json.Marshal(p)
	if err == nil {
		err = files.Write(s.pendingCloseFile(), data, 0o600)
	}
	if err != nil {
		return fault.Refuse("the lane %s is kept, since the git directory cannot be written: %w", p.Closed.Lane, err).WithHint("check that the disk has room")
	}
	return nil
}

// conclude does what is left once the lane's folders are gone. It may be repeated.
func (s *Repo) conclude(ctx context.Context, p pendingClose) CloseResult {
	c := p.Closed
	if p.Branch != "" {
		s.deleteBranch(ctx, p.Branch, p.Head)
		if c.Saved != "" {
			c.Restore = plain.Shell("git", "-C", s.Root, "worktree", "add", "-b", p.Branch, c.Dir, c.Saved)
		}
	}
	if c.Saved != "" && c.Trash != "" {
		c.Restore += " && " + trash.RestoreCommand(c.Trash)
	}
	if err := s.markClosed(&c); err != nil {
		c.Warnings = append(c.Warnings, err.Error())
	}
	_ = os.Remove(s.pendingCloseFile()) // the next command would only repeat the above
	return c
}

// resumeClose finishes a close that was killed once its folders had gone, and forgets one that did not get so far.
// The caller holds the lock on the lanes.
func (s *Repo) resumeClose(ctx context.Context) error {
	data, err := os.ReadFile(s.pendingCloseFile())
	if err != nil {
		return nil // there is none, as a rule
	}
	if err := s.bin().Recover(); err != nil {
		return fault.Refuse("an interrupted `lane close` cannot be finished: %w", err).WithHint("check that you may write to %s", s.bin().Dir)
	}
	var p pendingClose
	if json.Unmarshal(data, &p) != nil || files.Exists(p.GitDir) {
		if p.Issue != "" && isRepository(p.Closed.Dir) {
			_ = SetIssue(p.Closed.Dir, p.Issue) // the mark is not worth stopping every command for
		}
		return os.Remove(s.pendingCloseFile())
	}
	ctx = context.WithoutCancel(ctx)
	if entry, ok := s.bin().Get(p.TrashID); ok {
		s.freeModules(ctx, entry)
		p.Closed.Trash, p.Closed.SetAside = entry.ID, entry.Names
	}
	closed := s.conclude(ctx, p)
	s.resumed = &closed
	notice := fmt.Sprintf("the closing of the lane %s was interrupted, and is now finished.", closed.Lane)
	if closed.Saved != "" {
		notice += " To bring its work back: " + closed.Restore
	} else if closed.Trash != "" {
		notice += " " + closed.Notice()
	}
	s.Notices = append(s.Notices, notice)
	return nil
}

// resumeIfIdle is resumeClose for any command. It leaves alone a close that still runs, and what this process may not write to.
func (s *Repo) resumeIfIdle(ctx context.Context) error {
	if !files.Exists(s.pendingCloseFile()) {
		return nil
	}
	lock, err := files.TryLock(s.lockFile("lanes"))
	if err != nil {
		return nil
	}
	defer lock.Close()
	return s.resumeClose(ctx)
}
