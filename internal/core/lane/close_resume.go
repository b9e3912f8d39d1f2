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
	Result  CloseResult `json:"closed"`
	GitDir  string      `json:"git_dir"`
	TrashID string      `json:"trash_id"`
	// Branch is to be deleted, if it still stands on Head.
	Branch string `json:"branch"`
	Head   string `json:"head"`
	// Issue is marked again if the lane stays.
	Issue string `json:"issue"`
}

func (r *Repo) pendingCloseFile() string { return filepath.Join(r.commonDir, "handoff-close") }

func (r *Repo) writePendingClose(p pendingClose) error {
	if err := writeJSON(files.Write, r.pendingCloseFile(), p, 0o600); err != nil {
		return fault.Refuse("the lane %s is kept, since the git directory cannot be written: %w", p.Result.Lane, err).
			WithHint("check that the disk has room")
	}
	return nil
}

// finishClose does what is left once the lane's folders are gone. It may be repeated.
func (r *Repo) finishClose(ctx context.Context, p pendingClose) CloseResult {
	c := p.Result
	if p.Branch != "" {
		r.deleteBranch(ctx, p.Branch, p.Head)
		if c.Saved != "" {
			c.Restore = plain.Shell("git", "-C", r.Root, "worktree", "add", "-b", p.Branch, c.Dir, c.Saved)
		}
	}
	if c.Saved != "" && c.Trash != "" {
		c.Restore += " && " + trash.RestoreCommand(c.Trash)
	}
	if err := r.markClosed(&c); err != nil {
		c.Warnings = append(c.Warnings, err.Error())
	}
	_ = os.Remove(r.pendingCloseFile()) // If it stays, the next command only repeats this function.
	return c
}

// resumeClose finishes a close that was killed once its folders had gone, and forgets one that did not get so far.
// The caller holds the lock on the lanes.
func (r *Repo) resumeClose(ctx context.Context) error {
	data, err := os.ReadFile(r.pendingCloseFile())
	if err != nil {
		return nil // No close was killed.
	}
	if err := r.trashBin().Recover(); err != nil {
		return fault.Refuse("an interrupted `lane close` cannot be finished: %w", err).
			WithHint("check that you may write to %s", r.trashBin().Dir)
	}
	var p pendingClose
	if json.Unmarshal(data, &p) != nil || files.Exists(p.GitDir) {
		if p.Issue != "" && isRepository(p.Result.Dir) {
			_ = SetIssue(p.Result.Dir, p.Issue) // A lost mark must not stop every command.
		}
		return os.Remove(r.pendingCloseFile())
	}
	ctx = context.WithoutCancel(ctx)
	if entry, ok := r.trashBin().Get(p.TrashID); ok {
		r.detachModules(ctx, entry)
		p.Result.Trash, p.Result.SetAside = entry.ID, entry.Names
	}
	closed := r.finishClose(ctx, p)
	r.resumed = &closed
	notice := fmt.Sprintf("the closing of the lane %s was interrupted, and is now finished.", closed.Lane)
	if closed.Saved != "" {
		notice += " To bring its work back: " + closed.Restore
	} else if closed.Trash != "" {
		notice += " " + closed.Notice()
	}
	r.Notices = append(r.Notices, notice)
	return nil
}

// resumeIfIdle is resumeClose for a caller without the lock. It does nothing while a close still runs,
// or if this process may not write to the git directory.
func (r *Repo) resumeIfIdle(ctx context.Context) error {
	if !files.Exists(r.pendingCloseFile()) {
		return nil
	}
	lock, err := files.TryLock(r.lockFile(lanesLock))
	if err != nil {
		return nil
	}
	defer lock.Close()
	return r.resumeClose(ctx)
}
