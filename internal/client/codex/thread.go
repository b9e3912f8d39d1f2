package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/screen"
)

// thread is what the first line of a transcript says of its session.
type thread struct {
	dir, forkedFrom        string
	isSideChat, isSubagent bool
	// root is the session that a subagent belongs to, and parent the thread that started it.
	root, parent string
}

// serves reports whether the thread is a subagent or a side chat of another.
func (t thread) serves(other string) bool {
	if t.isSideChat {
		return t.forkedFrom == other
	}
	return t.isSubagent && slices.Contains([]string{t.root, t.parent}, other)
}

// readThread returns the zero thread for a transcript that cannot be read.
func readThread(path string) thread {
	header := decodeLine(transcript.FirstLine(path)).payload
	return thread{
		dir:        header.Get("cwd").Str,
		forkedFrom: header.Get("forked_from_id").Str,
		isSideChat: header.Get("attached_thread").Bool() || header.Get("thread_source").Str == "tui_side_chat",
		isSubagent: header.Get("source").IsObject(),
		root:       header.Get("session_id").Str,
		parent:     cmp.Or(header.Get("parent_thread_id").Str, header.Get("source.subagent.thread_spawn.parent_thread_id").Str),
	}
}

// Lineage implements client.LineageReader. The hooks of /side look like those of /fork, but its transcript says what it is.
func (Client) Lineage(e client.Event, _ proc.Env) client.Lineage {
	t := readThread(e.Transcript)
	return client.Lineage{Side: t.isSideChat || t.isSubagent, ForkedFrom: t.forkedFrom}
}

// UnderDaemon implements client.Daemon.
func (Client) UnderDaemon(p proc.Info, _ proc.Env) bool { return p.TTY == 0 }

// loadedThread is a thread that a Codex process holds the lock of.
type loadedThread struct {
	id     string
	lock   os.FileInfo
	proved bool // The lock is known to be open in the session's own process.
}

// otherThreads returns the threads that the session's process may have loaded beside the session's own.
func otherThreads(s client.Session) (threads []loadedThread) {
	dir := files.Real(filepath.Join(ConfigDir(s.Env), "thread-writer-locks"))
	locks, _ := os.ReadDir(dir)
	openFiles := sync.OnceValue(func() []string { return proc.OpenFiles(s.PID) })
	for _, lock := range locks {
		id := strings.TrimSuffix(lock.Name(), ".lock")
		info, err := lock.Info()
		if err != nil || id == s.ID || strings.HasPrefix(id, ".") {
			continue
		}
		if open := openFiles(); open == nil || slices.Contains(open, filepath.Join(dir, lock.Name())) {
			threads = append(threads, loadedThread{id: id, lock: info, proved: open != nil})
		}
	}
	return threads
}

// hasSideChat reports whether a side chat is open in the session's pane, where it may have the keys.
func hasSideChat(s client.Session) bool {
	return slices.ContainsFunc(otherThreads(s), func(other loadedThread) bool {
		t := readThread(findRollout(s.Env, other.id))
		ours := other.proved || t.forkedFrom == s.ID
		return ours && t.isSideChat
	})
}

var jobLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^ +\d+ background terminals? running`) })

// ShowsJob implements client.JobShower. Codex counts its jobs just above the input.
func (Client) ShowsJob(s screen.Screen) bool {
	return jobLine().MatchString(s.Text(s.CursorY-4, s.CursorY))
}
