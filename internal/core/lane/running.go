package lane

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
	"handoff/internal/storage/home"
)

const (
	// runningSuffix ends the name of a file that describes a command, and is locked for as long as that runs.
	runningSuffix = ".running"
	// quietTime is how long a command may print nothing before it may be hanging.
	quietTime = time.Minute
	// lingerTime is how long a command's file outlasts it. It covers the rest of a hand-back after its gate.
	lingerTime = 15 * time.Second
)

// The kinds of configured command.
const (
	KindGate     = "gate"
	KindSetup    = "set-up"
	KindTeardown = "teardown"
)

// RunningCommand is a gate or a set-up command that is under way. Its JSON is a promise: fields are only ever added.
type RunningCommand struct {
	Kind       string    `json:"kind"` // It is KindGate, KindSetup or KindTeardown.
	Command    string    `json:"command"`
	Lane       string    `json:"lane"`
	Dir        string    `json:"dir"`
	Repository string    `json:"repository"`
	ForMerge   bool      `json:"for_merge"`
	Began      time.Time `json:"began"`
	Printed    time.Time `json:"printed"`         // It is when the command last printed anything.
	Limit      int       `json:"timeout_seconds"` // It is 0 for no limit.
	Group      int       `json:"process_group"`   // It is 0 inside an agent's sandbox, whose process ids are its own.

	ended bool
}

// Repository names the repository, or the plain folder, that holds dir. It is the same for all worktrees.
func Repository(dir string) string {
	if w, ok := git.Find(dir); ok {
		return files.Real(w.CommonDir)
	}
	return files.Real(dir)
}

// Quiet reports whether the command has printed nothing for so long that it may be hanging.
func (c RunningCommand) Quiet(now time.Time) bool { return now.Sub(c.Printed) >= quietTime }

// Describe says in one line what runs, for how long, and when it will be ended.
func (c RunningCommand) Describe(now time.Time) string {
	text := fmt.Sprintf("the %s of the lane %s has run for %s",
		plain.Line(c.Kind, 10), plain.Line(c.Lane, 80), plain.Age(now.Sub(c.Began)))
	if c.Quiet(now) {
		text += ", and printed nothing for " + plain.Age(now.Sub(c.Printed))
	}
	text += ": `" + plain.Line(c.Command, 100) + "`"
	if c.Limit <= 0 {
		return text + " (it has no time limit)"
	}
	return fmt.Sprintf("%s (gate_timeout_seconds ends it in %s)", text, plain.Age(c.Began.Add(seconds(c.Limit)).Sub(now)))
}

// EndNow says how a person can end the command before its time.
func (c RunningCommand) EndNow() string {
	if c.Group <= 1 {
		return "interrupt the agent that runs it"
	}
	return fmt.Sprintf("kill -TERM -%d", c.Group)
}

// AllRunning lists the commands that are under way, the oldest first.
func AllRunning(h home.Home) []RunningCommand {
	return slices.DeleteFunc(allRecent(h), func(r RunningCommand) bool { return r.ended })
}

// GateIn reports whether a gate runs in the worktree at dir, and whether one has ended there a moment ago.
func GateIn(h home.Home, dir string) (runs, justEnded bool) {
	for _, r := range allRecent(h) {
		if r.Kind == KindGate && r.Dir == dir {
			runs = runs || !r.ended
			justEnded = justEnded || r.ended
		}
	}
	return runs, justEnded
}

// allRecent lists the commands that run or have just ended, the oldest first. Those in sandboxes are found in their spools.
func allRecent(h home.Home) []RunningCommand {
	all := commandsIn(runningDir(h))
	scopes, _ := os.ReadDir(h.Spool("", ""))
	for _, scope := range scopes {
		agents, _ := os.ReadDir(h.Spool(scope.Name(), ""))
		for _, agent := range agents {
			for _, r := range commandsIn(h.Spool(scope.Name(), agent.Name())) {
				r.Group = 0
				all = append(all, r)
			}
		}
	}
	slices.SortFunc(all, func(a, b RunningCommand) int { return a.Began.Compare(b.Began) })
	return all
}

func runningDir(h home.Home) string { return h.Path("running") }

// commandsIn lists the commands that are shown in dir.
func commandsIn(dir string) []RunningCommand { return readCommands(dir, runningFiles(dir)) }

// clearLongOver removes the files of the commands in dir that ended long ago. It opens no others, since a busy run has many.
func clearLongOver(dir string) {
	readCommands(dir, slices.DeleteFunc(runningFiles(dir), func(entry os.DirEntry) bool {
		info, err := entry.Info()
		return err != nil || !isOld(info)
	}))
}

func runningFiles(dir string) []os.DirEntry {
	entries, _ := os.ReadDir(dir) // A folder that is missing shows no commands.
	return slices.DeleteFunc(entries, func(entry os.DirEntry) bool { return !strings.HasSuffix(entry.Name(), runningSuffix) })
}

func isOld(file os.FileInfo) bool { return time.Since(file.ModTime()).Abs() > lingerTime }

// readCommands reads some of the files in dir. It works through an os.Root, since an agent may put anything in its spool.
func readCommands(dir string, entries []os.DirEntry) []RunningCommand {
	if len(entries) == 0 {
		return nil
	}
	root, err := os.OpenRoot(dir)
	if err != nil {
		return nil
	}
	defer root.Close()
	var all []RunningCommand
	for _, entry := range entries {
		if r, ok := readRunning(root, entry.Name()); ok {
			all = append(all, r)
		}
	}
	return all
}

// readRunning reads one command's file, and removes it if the command is long over.
func readRunning(root *os.Root, name string) (RunningCommand, bool) {
	var r RunningCommand
	f, err := root.OpenFile(name, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return r, false
	}
	defer f.Close()
	// A file is locked before it is written, so an empty one may be about to be locked.
	info, err := f.Stat()
	if err != nil || !info.Mode().IsRegular() || info.Size() == 0 {
		return r, false
	}
	ended := !files.Held(f)
	if ended && isOld(info) {
		_ = root.Remove(name)
		return r, false
	}
	data, err := files.ReadAtMost(f, 64<<10)
	if err != nil || json.Unmarshal(data, &r) != nil {
		return r, false
	}
	r.Printed, r.ended = info.ModTime(), ended
	return r, true
}

// show makes a command known to AllRunning, under a path from runningPath, until hide is called. A command that cannot be
// shown runs all the same.
func (c RunningCommand) show(path string) (hide func()) {
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	clearLongOver(filepath.Dir(path))
	f, err := files.Lock(path)
	if err != nil {
		return func() {}
	}
	c.Command = plain.Line(redact.Text(c.Command), 300)
	_ = json.NewEncoder(f).Encode(c)
	return func() {
		_ = os.Chtimes(path, time.Now(), time.Now())
		_ = f.Close()
	}
}

func runningPath(dir string) string { return filepath.Join(dir, rand.Text()+runningSuffix) }
