package codex

import (
	"slices"
	"time"

	"handoff/internal/client"
)

// unloadTime is longer than Codex keeps a thread loaded after the person has left it.
const unloadTime = 90 * time.Second

// MayHaveSwitched implements client.SwitchDetector. After /clear, /new or /resume no hook fires until the next prompt, and the old
// thread would still run a queued ring, with no screen. Codex locks each thread that it loads, so a newer lock tells.
func (Client) MayHaveSwitched(s client.Session, idleSince time.Time) bool {
	return slices.ContainsFunc(otherThreads(s), func(other loadedThread) bool {
		if loaded := other.lock.ModTime(); loaded.Before(idleSince) || time.Since(loaded) > unloadTime {
			return false
		}
		t := readThread(findRollout(s.Env, other.id))
		return !t.isSideChat && !t.isSubagent
	})
}
