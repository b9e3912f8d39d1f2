package lane

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
)

// Repo is the lanes of one repository.
type Repo struct {
	Home home.Home
	// Root is the main worktree.
	Root      string
	Settings  *config.Config
	LanesFile LanesFile
	Lanes     []Lane
	// Env is the caller's environment. The gate and the set-up command run in it.
	Env proc.Env
	// WaitOutput, if set, is told why a command has to wait, even where a gate's output is not wanted.
	WaitOutput io.Writer
	// Notices tell the user what was done on the way, such as finishing a killed command or setting files aside.
	Notices []string

	commonDir  string           // It is the git directory that all worktrees share.
	openedIn   string           // It is the root of the worktree that Open was given.
	restricted bool             // See Restrict.
	resumed    *CloseResult     // It is a killed close that this process has finished.
	finished   []finishedUpdate // They are merges that went through although their command was killed.

	hooks atomic.Pointer[git.Hooks] // See mainHooks.
}

// Open lists the lanes of the repository that holds dir. It first finishes a close that was killed.
func Open(ctx context.Context, h home.Home, dir string) (*Repo, error) {
	r, err := newRepo(ctx, h, dir)
	if err != nil {
		return nil, err
	}
	if err := r.resumeIfIdle(ctx); err != nil {
		return nil, err
	}
	return r, r.reload(ctx)
}

// newRepo reads the settings and LANES.md of the repository that holds dir, and changes nothing.
func newRepo(ctx context.Context, h home.Home, dir string) (*Repo, error) {
	w, ok := git.Find(dir)
	if !ok {
		return nil, notInGit(files.Real(dir))
	}
	r := &Repo{Home: h, Root: w.Main(), Env: proc.Environ(ctx), commonDir: w.CommonDir, openedIn: w.Root}
	var err error
	if r.Settings, err = config.Load(h, r.Root); err != nil {
		return nil, err
	}
	if r.LanesFile, err = FindLanesFile(r.Env, r.Root, "", ""); err != nil {
		return nil, err
	}
	return r, nil
}

// Restrict makes r fit for work that no person has approved. Git then runs no hooks, which may be files that an agent can write.
func (r *Repo) Restrict() { r.restricted = true }

// TakeNotices returns the notices and forgets them, so that each is shown once.
func (r *Repo) TakeNotices() []string {
	notices := r.Notices
	r.Notices = nil
	return notices
}

// reload reads the worktrees afresh. Git fails while another process is half way through adding one,
// so a second try waits for the lock on the lanes.
func (r *Repo) reload(ctx context.Context) error {
	if r.readWorktrees(ctx) == nil {
		return nil
	}
	if lock, err := r.lock(lanesLock); err == nil {
		defer lock.Close()
	}
	return r.readWorktrees(ctx)
}

// readWorktrees is reload for a caller that holds the lock on the lanes.
func (r *Repo) readWorktrees(ctx context.Context) error {
	out, err := r.git(r.Root).run(ctx, "worktree", "list", "--porcelain")
	if err != nil {
		return gitRefusal(err, "git cannot list the worktrees")
	}
	r.Lanes = nil
	for i, block := range strings.Split(strings.TrimSpace(out), "\n\n") {
		l, bare := parseWorktree(block)
		if bare || isScratch(l.Dir) {
			continue
		}
		if i == 0 {
			l.Name = Main
			// Git lists the git directory in place of the main worktree if the two lie apart.
			if w, _ := git.Find(r.Root); files.Same(w.GitDir, r.commonDir) {
				l.Dir = r.Root
			}
		}
		r.loadRecord(&l)
		r.followRename(ctx, &l)
		l.Name = cmp.Or(l.Name, l.record.Name, r.LanesFile.nameOf(l.Dir))
		r.Lanes = append(r.Lanes, l)
	}
	for i, l := range r.Lanes {
		if l.Name == "" {
			r.Lanes[i].Name = r.freeName(folderName(r.Root, l.Dir))
		}
	}
	return nil
}

// parseWorktree reads one block of `git worktree list --porcelain`.
func parseWorktree(block string) (l Lane, bare bool) {
	fields := map[string]string{}
	for line := range strings.SplitSeq(block, "\n") {
		key, value, _ := strings.Cut(line, " ")
		fields[key] = value
	}
	l = Lane{Dir: files.Real(fields["worktree"]), Branch: strings.TrimPrefix(fields["branch"], "refs/heads/"), Head: fields["HEAD"]}
	_, l.locked = fields["locked"]
	_, bare = fields["bare"]
	return l, bare
}

// loadRecord finds a listed worktree's git directory and record, and whether its folder is missing.
func (r *Repo) loadRecord(l *Lane) {
	w, present := r.worktreeAt(l.Dir)
	if !present {
		l.Missing, l.gitDir = true, r.gitDirOf(l.Dir)
		l.record = readRecord(l.gitDir)
		return
	}
	l.gitDir, l.record = w.GitDir, readRecord(w.GitDir)
	if l.record.Name == "" && l.Dir == r.Root && isDefaultWorktree(w) {
		l.Name = Main
	}
}

// followRename notices that the lane's branch was renamed. The branch is then the user's, and a close leaves it.
func (r *Repo) followRename(ctx context.Context, l *Lane) {
	was := l.record.Branch
	if was == "" || l.Branch == "" || was == l.Branch {
		return
	}
	if head, err := r.git(r.Root).Resolve(ctx, "refs/heads/"+was); head == "" && err == nil {
		l.record.Branch, l.record.NewBranch = l.Branch, false
	}
}

// freeName returns the first of base, base-2, base-3 and so on that no lane has.
func (r *Repo) freeName(base string) string {
	name := base
	for n := 2; ; n++ {
		if _, taken := r.named(name); !taken {
			return name
		}
		name = fmt.Sprintf("%s-%d", base, n)
	}
}

// worktreeAt returns the worktree whose root is dir, if it belongs to this repository.
func (r *Repo) worktreeAt(dir string) (git.Worktree, bool) {
	w, ok := git.Find(dir)
	if !ok || !files.Same(w.Root, dir) || !files.Same(w.CommonDir, r.commonDir) {
		return git.Worktree{}, false
	}
	return w, true
}

// gitDirOf finds the git directory of a worktree whose folder is gone, or returns "".
func (r *Repo) gitDirOf(dir string) string {
	entries, _ := os.ReadDir(filepath.Join(r.commonDir, "worktrees"))
	for _, entry := range entries {
		gitDir := filepath.Join(r.commonDir, "worktrees", entry.Name())
		if at, ok := git.RecordedRoot(gitDir); ok && files.Same(at, dir) {
			return gitDir
		}
	}
	return ""
}

func (r *Repo) first(matches func(Lane) bool) (Lane, bool) {
	if at := slices.IndexFunc(r.Lanes, matches); at >= 0 {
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

// Find returns the lane with this name, else the one with this branch. With no name, it is the lane where r was opened.
func (r *Repo) Find(name string) (Lane, error) {
	if l, ok := r.lookUp(name); ok {
		return l, nil
	}
	var names []string
	for _, l := range r.Lanes {
		names = append(names, l.Name)
	}
	return Lane{}, fault.Refuse("there is no lane %q; the lanes are: %s", name, strings.Join(names, ", ")).
		WithHint("use one of those, or make it with `handoff lane add NAME`")
}

func (r *Repo) lookUp(name string) (Lane, bool) {
	if name == "" {
		return r.At(r.openedIn)
	}
	if l, ok := r.named(name); ok {
		return l, true
	}
	return r.first(func(l Lane) bool { return l.Branch == name })
}
