package codex

import (
	"bufio"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"handoff/internal/client"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/screen"
)

// thread is what the first line of a transcript says of its session.
type thread struct {
	Cwd        string
	Source     any    // It is an object for a subagent.
	Purpose    string `json:"thread_source"`
	Attached   bool   `json:"attached_thread"`
	ForkedFrom string `json:"forked_from_id"`
}

// readThread returns the zero thread for a transcript that cannot be read.
func readThread(path string) thread {
	f, err := os.Open(path)
	if err != nil {
		return thread{}
	}
	defer f.Close()
	first, _ := bufio.NewReader(io.LimitReader(f, 1<<20)).ReadBytes('\n')
	var r struct{ Payload thread }
	if json.Unmarshal(first, &r) != nil {
		return thread{}
	}
	return r.Payload
}

func (t thread) isSideChat() bool { return t.Attached || t.Purpose == "tui_side_chat" }

func (t thread) isSubagent() bool {
	_, spawned := t.Source.(map[string]any)
	return spawned
}

// Lineage implements client.LineageReader. The hooks of /side look like those of /fork, but its transcript says what it is.
func (Client) Lineage(e client.Event, _ proc.Env) client.Lineage {
	t := readThread(e.Transcript)
	return client.Lineage{Side: t.isSideChat() || t.isSubagent(), ForkedFrom: t.ForkedFrom}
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

// read finds the thread's transcript by its name, which costs less than listing them all.
func (t loadedThread) read(env proc.Env) thread {
	top := filepath.Join(ConfigDir(env), "sessions")
	found, _ := fs.Glob(os.DirFS(top), "*/*/*/*-"+t.id+".jsonl")
	if len(found) == 0 {
		return thread{}
	}
	return readThread(filepath.Join(top, found[0]))
}

// hasSideChat reports whether a side chat is open in the session's pane, where it may have the keys.
func hasSideChat(s client.Session) bool {
	return slices.ContainsFunc(otherThreads(s), func(other loadedThread) bool {
		t := other.read(s.Env)
		ours := other.proved || t.ForkedFrom == s.ID
		return ours && t.isSideChat()
	})
}

var jobLine = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?m)^ +\d+ background terminals? running`) })

// ShowsJob implements client.JobShower. Codex counts its jobs just above the input.
func (Client) ShowsJob(s screen.Screen) bool {
	return jobLine().MatchString(s.Text(s.CursorY-4, s.CursorY))
}
