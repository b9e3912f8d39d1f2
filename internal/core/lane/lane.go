// Package lane holds the lines of work: each a worktree and its branch. Git's own list says which there are.
// What we know beyond that lies in each worktree's git directory, so it goes when the worktree does and never shows in git status.
package lane

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
)

// Main names the lane of the main worktree.
const Main = "main"

// Lane is one worktree of a repository.
type Lane struct {
	Name    string `json:"name"`
	Dir     string `json:"dir"`
	Branch  string `json:"branch"` // empty on a detached HEAD
	Head    string `json:"head"`
	Missing bool   `json:"missing"` // git lists it, but its folder is gone

	gitDir string
	locked bool
	record record
}

// record is what we keep about a lane.
type record struct {
	Name        string `json:"name"`
	Branch      string `json:"branch"`
	From        string `json:"from"`               // the integration branch that it was made for, if that was named
	NewBranch   bool   `json:"forked"`             // we made its branch
	Independent bool   `json:"apart"`              // it began at a tag or a lasting branch, and so does not follow the integration branch
	Pending     bool   `json:"pending"`            // its ignored files or its set-up are still to come
	HookDue     bool   `json:"hook_due,omitempty"` // its post-checkout hook failed, and runs again after the set-up
}

const recordFile = "handoff-lane"

func readRecord(gitDir string) (r record) {
	data, _ := os.ReadFile(filepath.Join(gitDir, recordFile))
	_ = json.Unmarshal(data, &r) // without it the lane is named after its folder
	return r
}

func (l Lane) saveRecord(write func(string, []byte, fs.FileMode) error) error {
	data, _ := json.Marshal(l.record) // it holds only text and truth values
	return write(filepath.Join(l.gitDir, recordFile), data, 0o644)
}

// NameAt names the lane that holds dir. It starts no process.
func NameAt(dir string) string {
	w, ok := git.Find(dir)
	if !ok || w.GitDir == w.CommonDir {
		return Main
	}
	if name := readRecord(w.GitDir).Name; name != "" {
		return name
	}
	if isDefaultWorktree(w) {
		return Main
	}
	register, _ := FindLanesFile(w.Main(), "", "")
	return cmp.Or(register.nameOf(w.Root), folderName(w.Main(), w.Root))
}

// isDefaultWorktree holds for the worktree that a bare repository has in place of a main one.
func isDefaultWorktree(w git.Worktree) bool {
	if !w.IsBare() {
		return false
	}
	root, _ := w.DefaultWorktree()
	return files.Same(root, w.Root)
}

// folderName calls the folder shop_pane1, beside shop, pane1.
func folderName(main, dir string) string {
	name := strings.TrimPrefix(filepath.Base(dir), filepath.Base(main)+"_")
	name = strings.Trim(strings.Join(strings.FieldsFunc(name, isIllegalInName), "-"), "-")
	if name == "" || strings.EqualFold(name, Main) {
		return "worktree"
	}
	return name[:min(len(name), maxName-4)]
}

const maxName = 64

func isIllegalInName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

func checkName(name string) error {
	if name == "" || len(name) > maxName || name[0] == '-' || strings.ContainsFunc(name, isIllegalInName) {
		return fault.Refuse("invalid lane name %q", name).WithHint("use 1 to %d of A-Z a-z 0-9 _ -, not starting with -", maxName)
	}
	return nil
}

// Repo is the lanes of one repository.
type Repo struct {
	Home      home.Home
	Root      string // the main worktree
	Settings  *config.Config
	LanesFile LanesFile
	Lanes     []Lane
	// Env is the environment of the gate and the set-up command.
	Env proc.Env
	// WaitOutput, if set, is told why a command has to wait, even where a gate's output is not wanted.
	WaitOutput io.Writer
	// Notices tell the user what was done on the way, such as finishing a killed command or setting files aside.
	Notices []string

	resumed   *CloseResult // a killed close that this process finished
	finished  []finishedUpdate
	commonDir string
	openedIn  string
	gitFlags  []string
}

// Open lists the lanes of the repository that holds dir.
func Open(ctx context.Context, h home.Home, dir string) (r *Repo, err error) {
	w, ok := git.Find(dir)
	if !ok {
		return nil, notInGit(files.Real(dir))
	}
	r = &Repo{Home: h, Root: w.Main(), Env: proc.Environ(ctx), commonDir: w.CommonDir, openedIn: w.Root}
	if r.Settings, err = config.Load(r.Root); err != nil {
		return nil, err
	}
	if r.LanesFile, err = FindLanesFile(r.Root, "", ""); err != nil {
		return nil, err
	}
	if err := r.resumeIfIdle(ctx); err != nil {
		return nil, err
	}
	return r, r.reload(ctx)
}

// Restrict makes the set fit for work that no person approved.
// Git then runs no hooks, which may be files that the agent can write.
func (r *Repo) Restrict() {
	r.gitFlags = []string{"-c", "core.hooksPath=" + os.DevNull, "-c", "core.fsmonitor=false"}
}

// reload reads git's worktrees afresh. A worktree that another process is half way through adding makes git fail, hence the second try.
func (r *Repo) reload(ctx context.Context) error {
	if r.readWorktrees(ctx) == nil {
		return nil
	}
	lock, err := r.lock("lanes")
	if err == nil {
		defer lock.Close()
	}
	return r.readWorktrees(ctx)
}

func (r *Repo) readWorktrees(ctx context.Context) error {
	out, err := r.git(r.Root).run(ctx, "worktree", "list", "--porcelain")
	if err != nil {
		return gitRefusal(err, "git cannot list the worktrees")
	}
	r.Lanes = nil
	for i, block := range strings.Split(strings.TrimSpace(out), "\n\n") {
		facts := map[string]string{}
		for line := range strings.SplitSeq(block, "\n") {
			key, value, _ := strings.Cut(line, " ")
			facts[key] = cmp.Or(value, key)
		}
		l := Lane{Dir: files.Real(facts["worktree"]), Branch: strings.TrimPrefix(facts["branch"], "refs/heads/"), Head: facts["HEAD"], locked: facts["locked"] != ""}
		if facts["bare"] != "" || isScratch(l.Dir) {
			continue
		}
		if i == 0 {
			l.Name = Main
			if w, _ := git.Find(r.Root); files.Same(w.GitDir, r.commonDir) {
				l.Dir = r.Root // git names the git directory here, if that lies apart
			}
		}
		if w, ok := git.Find(l.Dir); ok && files.Same(w.Root, l.Dir) && files.Same(w.CommonDir, r.commonDir) {
			l.gitDir, l.record = w.GitDir, readRecord(w.GitDir)
			if l.record.Name == "" && l.Dir == r.Root && isDefaultWorktree(w) {
				l.Name = Main
			}
		} else {
			l.Missing, l.gitDir = true, r.gitDirOf(l.Dir)
			l.record = readRecord(l.gitDir)
		}
		if was := l.record.Branch; was != "" && l.Branch != "" && was != l.Branch {
			if head, err := r.git(r.Root).Resolve(ctx, "refs/heads/"+was); head == "" && err == nil {
				l.record.Branch, l.record.NewBranch = l.Branch, false // it was renamed, and is now the user's
			}
		}
		l.Name = cmp.Or(l.Name, l.record.Name, r.LanesFile.nameOf(l.Dir))
		r.Lanes = append(r.Lanes, l)
	}
	for i, l := range r.Lanes {
		base := folderName(r.Root, l.Dir)
		for name, n := base, 2; r.Lanes[i].Name == ""; name, n = fmt.Sprintf("%s-%d", base, n), n+1 {
			if _, taken := r.named(name); !taken {
				r.Lanes[i].Name = name
			}
		}
	}
	return nil
}

// gitDirOf finds the git directory of a worktree whose folder is gone.
func (r *Repo) gitDirOf(dir string) string {
	entries, _ := os.ReadDir(filepath.Join(r.commonDir, "worktrees"))
	for _, entry := range entries {
		gitDir := filepath.Join(r.commonDir, "worktrees", entry.Name())
		data, _ := os.ReadFile(filepath.Join(gitDir, "gitdir"))
		if at := filepath.Dir(strings.TrimSpace(string(data))); files.Same(files.Real(at), dir) || filepath.Join(gitDir, at) == dir {
			return gitDir
		}
	}
	return ""
}

func (r *Repo) lockFile(what string) string {
	return filepath.Join(r.commonDir, "handoff-"+what+".lock")
}

func (r *Repo) lock(what string) (*os.File, error) {
	lock, err := files.Lock(r.lockFile(what))
	if err != nil {
		return nil, fault.Refuse("cannot write to the git directory: %w", err).WithHint("run the command outside the sandbox, as the repository's owner")
	}
	return lock, nil
}

func (r *Repo) first(is func(Lane) bool) (Lane, bool) {
	if at := slices.IndexFunc(r.Lanes, is); at >= 0 {
		return r.Lanes[at], true
	}
	return Lane{}, false
}

func (r *Repo) named(name string) (Lane, bool) {
	return r.first(func(l Lane) bool { return strings.EqualFold(l.Name, name) })
}

// At returns the lane that holds dir.
func (r *Repo) At(dir string) (Lane, bool) {
	root := files.Real(dir)
	if w, ok := git.Find(dir); ok && files.Exists(dir) {
		root = w.Root
	}
	return r.first(func(l Lane) bool { return files.Same(l.Dir, root) })
}

// Find returns the lane with this name, else with this branch. With no name it is the lane where the set was opened.
func (r *Repo) Find(name string) (Lane, error) {
	l, ok := r.named(name)
	if name == "" {
		l, ok = r.At(r.openedIn)
	} else if !ok {
		l, ok = r.first(func(l Lane) bool { return l.Branch == name })
	}
	if ok {
		return l, nil
	}
	var names []string
	for _, l := range r.Lanes {
		names = append(names, l.Name)
	}
	return l, fault.Refuse("there is no lane %q; the lanes are: %s", name, strings.Join(names, ", ")).WithHint("use one of those, or make it with `handoff lane add NAME`")
}

// isUnborn holds for a lane whose branch has no commit yet.
func (l Lane) isUnborn() bool { return strings.Trim(l.Head, "0") == "" }
