package codex

import (
	"slices"
	"time"

	"handoff/internal/client"
)

// lingers is longer than Codex keeps a thread loaded after the person has left it.
const lingers = 90 * time.Second

// MayHaveSwitched implements client.SwitchDetector. After /clear, /new or /resume no hook fires until the next prompt, and the old
// thread would still run a queued ring, with no screen. Codex locks each thread that it loads, so a newer lock tells.
func (Client) MayHaveSwitched(s client.Session, idleSince time.Time) bool {
	return slices.ContainsFunc(otherThreads(s), func(other loadedThread) bool {
		if loaded := other.lock.ModTime(); loaded.Before(idleSince) || time.Since(loaded) > lingers {
			return false
		}
		t := other.read(s.Env)
		return !t.isSideChat() && !t.isSubagent()
	})
}
