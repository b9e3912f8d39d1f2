package codex

import (
	"os"
	"path/filepath"
	"slices"
	"time"

	"handoff/internal/client"
	"handoff/internal/files"
	"handoff/internal/proc"
)

// lingers is longer than Codex keeps a thread loaded after the person has left it.
const lingers = 90 * time.Second

// Left implements client.Leaver. After /clear, /new or /resume no hook fires until the next prompt, and the old
// thread would still run a queued ring, with no screen. Codex locks each thread that it loads, so a newer lock tells.
func (Client) Left(s client.Session, idleSince time.Time) bool {
	dir := files.Real(filepath.Join(ConfigDir(s.Env), "thread-writer-locks"))
	locks, _ := os.ReadDir(dir)
	for _, lock := range locks {
		info, err := lock.Info()
		if err != nil || lock.Name() == s.ID+".lock" || lock.Name()[0] == '.' || info.ModTime().Before(idleSince) || time.Since(info.ModTime()) > lingers {
			continue
		}
		if open := proc.OpenFiles(s.PID); open == nil || slices.Contains(open, filepath.Join(dir, lock.Name())) {
			return true
		}
	}
	return false
}
