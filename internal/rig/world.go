package rig

import (
	"bytes"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"testing"
	"time"
)

// Patience is the time limit of every wait. Only a failing test waits that long.
const Patience = 90 * time.Second

var worlds atomic.Int32

// nobody is the ordinary user of a World made with AsUser.
const nobody = 65534

// A World is one person's machine: a home, a repository, a tmux server and a
// PATH with handoff. Worlds share nothing, so tests may run in parallel.
type World struct {
	T     testing.TB
	Root  string // holds everything below
	Home  string
	Repo  string // ~/shop, with one commit on main; programs start here
	Bin   string // first on PATH
	Model *Model // nil without clients

	clients    []Client
	trusted    []string
	env        []string
	theme      theme
	pinnedTmux string
	expected   []*regexp.Regexp // errors that the logs may hold
	uid        int              // It is 0 for whoever runs the tests.
}

// An Option changes what New makes.
type Option func(*options)

type options struct {
	asUser   bool
	newcomer bool
	without  []string
	clients  []Client
	theme    theme
	tmux     string // the name of a pinned tmux, or "" for the run's own
}

// AsUser runs the World's programs as an ordinary user even if the tests run
// as root, for whom no file is read-only and Claude Code bypasses no permission.
func AsUser(o *options) { o.asUser = true }

// Newcomer makes the World of someone who has just run `make install`: handoff is only in ~/.local/bin, no client
// trusts the repository yet, and Claude Code asks before every command that it does not know to be harmless.
func Newcomer(o *options) { o.newcomer = true }

// Without takes programs of the system off the World's PATH.
func Without(programs ...string) Option {
	return func(o *options) { o.without = append(o.without, programs...) }
}

// New makes a World that ends with the test.
func New(t testing.TB, opts ...Option) *World {
	t.Helper()
	shared := os.Getenv(envDir)
	if shared == "" {
		t.Fatal("rig.New needs a TestMain that calls rig.Main")
	}
	noteSources()
	var o options
	for _, opt := range opts {
		opt(&o)
	}
	if len(o.clients) > 0 {
		takeTurn(t)
	}
	// Inside the run's folder, so that a run that is cut short leaves nothing.
	root := filepath.Join(shared, strconv.Itoa(int(worlds.Add(1))))
	w := &World{T: t, Root: root, Home: root + "/home", Repo: root + "/home/shop", Bin: root + "/bin"}
	if o.asUser && os.Getuid() == 0 {
		w.uid = nobody
	}
	for _, dir := range []string{w.Repo, w.Bin, root + "/run", root + "/tmp"} {
		w.Mkdir(dir)
	}
	w.must(os.Chmod(root+"/run", 0o700))
	w.must(os.Link(shared+"/handoff", w.Bin+"/handoff"))
	path := shared + "/path"
	if len(o.without) > 0 {
		programs := programsIn(path)
		for _, name := range o.without {
			delete(programs, name)
		}
		path = root + "/path"
		w.must(linkPrograms(path, programs))
	}
	w.env = []string{
		"HOME=" + w.Home, "PATH=" + w.Bin + ":" + path, "HANDOFF_TMP=" + root + "/tmp", "SHELL=/bin/bash", "LANG=C.UTF-8", "TERM=xterm-256color",
		"TMPDIR=" + root + "/tmp", "TMUX_TMPDIR=" + root + "/run", "XDG_RUNTIME_DIR=" + root + "/run",
		"GIT_CONFIG_NOSYSTEM=1",
	}
	if len(o.clients) > 0 {
		w.Model, w.clients = newModel(w), o.clients
	}
	t.Cleanup(w.end)

	w.Write("~/.gitconfig", "[user]\n\tname = dev\n\temail = dev@example.com\n[init]\n\tdefaultBranch = main\n")
	// Debian's /etc/profile replaces PATH in every login shell, so this does the same on any system.
	w.Write("~/.bash_profile", "PATH=/usr/bin:/bin\nPS1='$ '\n")
	w.setUpTmux(o)
	w.Write("README.md", "# shop\n")
	if !slices.Contains(o.without, "git") {
		w.Git("init", "-q")
		w.Git("add", ".")
		w.Git("commit", "-qm", "Open the shop")
	}
	for _, c := range w.clients {
		w.install(c)
	}
	if o.newcomer {
		w.becomeNewcomer()
	} else {
		w.TrustFolder(w.Repo)
	}
	return w
}

func (w *World) becomeNewcomer() {
	w.T.Helper()
	own := w.Mkdir("~/.local/bin")
	w.must(os.Rename(filepath.Join(w.Bin, "handoff"), filepath.Join(own, "handoff")))
	w.Setenv("PATH", own+":"+w.Getenv("PATH"))
	if slices.Contains(w.clients, Claude) {
		w.SetJSON(ClaudeSettings, []string{}, "permissions", "allow")
	}
}

func (w *World) must(err error) {
	w.T.Helper()
	if err != nil {
		w.T.Fatal(err)
	}
}

// Env returns the whole environment of the World's programs.
func (w *World) Env() []string { return slices.Clone(w.env) }

// Getenv returns one of its variables.
func (w *World) Getenv(name string) string {
	for _, pair := range slices.Backward(w.env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return ""
}

// Setenv sets a variable for programs started from now on. A tmux server that
// already runs keeps the environment that it had.
func (w *World) Setenv(name, value string) { w.env = append(w.env, name+"="+value) }

// Path resolves "~/x" in the home and a relative path in the repository.
func (w *World) Path(path string) string {
	switch {
	case path == "~" || strings.HasPrefix(path, "~/"):
		return filepath.Join(w.Home, path[1:])
	case filepath.IsAbs(path):
		return path
	}
	return filepath.Join(w.Repo, path)
}

// Mkdir makes a folder and its parents, and returns its full path.
func (w *World) Mkdir(path string) string {
	w.T.Helper()
	path = w.Path(path)
	if !w.Exists(path) {
		w.Mkdir(filepath.Dir(path))
		w.must(os.Mkdir(path, 0o755))
		w.own(path)
	}
	return path
}

// Write writes a file, with its folders, and returns its full path.
func (w *World) Write(path, content string) string {
	w.T.Helper()
	path = w.Path(path)
	w.Mkdir(filepath.Dir(path))
	w.must(os.WriteFile(path, []byte(content), 0o644))
	w.own(path)
	return path
}

// Program puts a shell script on PATH, and returns its full path.
func (w *World) Program(name, script string) string {
	w.T.Helper()
	path := filepath.Join(w.Bin, name)
	_ = os.Remove(path) // it may be a link to a file that other Worlds use
	// A child process writes it, since a file that we held open during another test's fork could not be run.
	w.Do(Cmd{Args: []string{"sh", "-c", `cat >"$0" && chmod 755 "$0"`, path}, Stdin: "#!/bin/sh\n" + script + "\n"}).OK()
	return path
}

func (w *World) own(path string) {
	if w.uid != 0 {
		w.must(os.Lchown(path, w.uid, w.uid))
	}
}

// Read returns a file's content.
func (w *World) Read(path string) string {
	w.T.Helper()
	data, err := os.ReadFile(w.Path(path))
	w.must(err)
	return string(data)
}

// Exists reports whether a file, folder or link is there.
func (w *World) Exists(path string) bool {
	_, err := os.Lstat(w.Path(path))
	return err == nil
}

// Eventually waits until cond holds. Like any failure in a World, giving up
// prints every pane, handoff's logs and the model's last requests.
func (w *World) Eventually(what string, cond func() bool) {
	w.T.Helper()
	if !Poll(cond) {
		w.T.Fatalf("waited %v in vain for: %s", Patience, what)
	}
}

// Poll reports whether cond came to hold within Patience.
func Poll(cond func() bool) bool {
	deadline := time.Now().Add(Patience)
	for pause := 5 * time.Millisecond; !cond(); pause = min(2*pause, 200*time.Millisecond) {
		if time.Now().After(deadline) {
			return false
		}
		time.Sleep(pause)
	}
	return true
}

// Dump describes the World to someone who asks why a test failed.
func (w *World) Dump() string {
	var b strings.Builder
	for _, socket := range w.tmuxSockets() {
		panes := w.quietly(w.tmuxProgram(), "-S", socket, "list-panes", "-a", "-F", "#{pane_id} #{session_name} #{pane_current_command}")
		for pane := range strings.Lines(panes) {
			screen := w.quietly(w.tmuxProgram(), "-S", socket, "capture-pane", "-p", "-t", strings.Fields(pane)[0])
			fmt.Fprintf(&b, "--- pane %s%s\n", pane, strings.TrimRight(screen, "\n"))
		}
	}
	_ = filepath.WalkDir(w.StateDir(), func(path string, d fs.DirEntry, err error) error {
		if err == nil && d.Type().IsRegular() && strings.Contains(d.Name(), ".log") {
			log, _ := os.ReadFile(path)
			fmt.Fprintf(&b, "--- %s\n%s\n", path, tail(string(log), 8000))
		}
		return nil
	})
	if w.Model != nil {
		w.Model.dump(&b)
	}
	return b.String()
}

func tail(text string, n int) string {
	if len(text) <= n {
		return text
	}
	return "…" + strings.ToValidUTF8(text[len(text)-n:], "")
}

func (w *World) tmuxSockets() []string {
	sockets, _ := filepath.Glob(w.Root + "/run/tmux-*/*")
	return append(sockets, w.Root+"/run/terminal")
}

func (w *World) end() {
	for _, fault := range w.LogFaults() {
		w.T.Errorf("unexpected in %s", fault)
	}
	if w.T.Failed() {
		w.T.Log("\n" + w.Dump())
	}
	for _, socket := range w.tmuxSockets() {
		w.quietly(w.tmuxProgram(), "-S", socket, "kill-server")
	}
	w.quietly("handoff", "courier", "stop")
	// A client's last hook may start a courier, so look until nothing is left.
	Poll(func() bool {
		left := w.Processes()
		for _, pid := range left {
			if p, err := os.FindProcess(pid); err == nil {
				_ = p.Kill()
				_ = p.Release()
			}
		}
		return len(left) == 0
	})
	removeAll(w.Root)
}

// Processes lists what runs in this World: all whose environment or program
// names its folder. Without /proc it finds nothing.
func (w *World) Processes() []int {
	var pids []int
	entries, _ := os.ReadDir("/proc")
	for _, e := range entries {
		pid, err := strconv.Atoi(e.Name())
		if err != nil {
			continue
		}
		marks, _ := os.ReadFile("/proc/" + e.Name() + "/environ")
		args, _ := os.ReadFile("/proc/" + e.Name() + "/cmdline")
		program, _, _ := bytes.Cut(args, []byte{0})
		if bytes.Contains(append(marks, program...), []byte(w.Root+"/")) {
			pids = append(pids, pid)
		}
	}
	return pids
}
