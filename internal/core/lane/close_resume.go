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

func (r *Repo) pendingCloseFile() string { return filepath.Join(r.commonDir, "handoff-close") }

func (r *Repo) notePending(p pendingClose) error {
	data, err := json.Marshal(p)
	if err == nil {
		err = files.Write(r.pendingCloseFile(), data, 0o600)
	}
	if err != nil {
		return fault.Refuse("the lane %s is kept, since the git directory cannot be written: %w", p.Closed.Lane, err).WithHint("check that the disk has room")
	}
	return nil
}

// finishClose does what is left once the lane's folders are gone. It may be repeated.
func (r *Repo) finishClose(ctx context.Context, p pendingClose) CloseResult {
	c := p.Closed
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
	_ = os.Remove(r.pendingCloseFile()) // the next command would only repeat the above
	return c
}

// resumeClose finishes a close that was killed once its folders had gone, and forgets one that did not get so far.
// The caller holds the lock on the lanes.
func (r *Repo) resumeClose(ctx context.Context) error {
	data, err := os.ReadFile(r.pendingCloseFile())
	if err != nil {
		return nil // there is none, as a rule
	}
	if err := r.trashBin().Recover(); err != nil {
		return fault.Refuse("an interrupted `lane close` cannot be finished: %w", err).WithHint("check that you may write to %s", r.trashBin().Dir)
	}
	var p pendingClose
	if json.Unmarshal(data, &p) != nil || files.Exists(p.GitDir) {
		if p.Issue != "" && isRepository(p.Closed.Dir) {
			_ = SetIssue(p.Closed.Dir, p.Issue) // the mark is not worth stopping every command for
		}
		return os.Remove(r.pendingCloseFile())
	}
	ctx = context.WithoutCancel(ctx)
	if entry, ok := r.trashBin().Get(p.TrashID); ok {
		r.detachModules(ctx, entry)
		p.Closed.Trash, p.Closed.SetAside = entry.ID, entry.Names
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

// resumeIfIdle is resumeClose for any command. It leaves alone a close that still runs, and what this process may not write to.
func (r *Repo) resumeIfIdle(ctx context.Context) error {
	if !files.Exists(r.pendingCloseFile()) {
		return nil
	}
	lock, err := files.TryLock(r.lockFile("lanes"))
	if err != nil {
		return nil
	}
	defer lock.Close()
	return r.resumeClose(ctx)
}
