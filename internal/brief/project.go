package brief

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
	"handoff/internal/storage/project"
)

// Progress is told of each step of long work. total is 0 where it is not known.
type Progress func(step string, done, total int)

// Project is a folder whose trees can be compared. It writes nothing under .git.
type Project struct {
	Root string
	// Home is the caller's. Its Dir may be empty, since a brief needs none.
	Home   home.Home
	Config *config.Config
	// Progress may be nil.
	Progress Progress
	// LaneBase, if set, names the branch into which this worktree is merged, or is "".
	LaneBase func(context.Context) string

	git *git.Private
}

// Open opens the project at root, with or without git. Close it after use.
func Open(ctx context.Context, h home.Home, root string) (*Project, error) {
	settings, err := config.LoadWorktree(h, root)
	if err != nil {
		return nil, err
	}
	p := &Project{Root: root, Home: h, Config: settings}
	if err := config.RefuseLinks(p.Path("objects"), p.Path("index"), p.Path(sessionFile), p.Path(sentFile), p.Path("snapshots")); err != nil {
		return nil, err
	}
	if p.git, err = git.OpenPrivate(ctx, root, p.Path()); err != nil {
		return nil, err
	}
	return p, nil
}

// Close forgets the snapshots that were not kept.
func (p *Project) Close() { p.git.Close() }

// Path returns a path under the project's .handoff/.
func (p *Project) Path(parts ...string) string {
	return filepath.Join(p.Root, project.Folder, filepath.Join(parts...))
}

// Snapshot is the working tree at one moment.
type Snapshot struct {
	Tree string
	// Notes says what the tree could not hold.
	Notes []string
}

// Snapshot records the working tree. Its tree can be read until Close.
func (p *Project) Snapshot(ctx context.Context) (Snapshot, error) {
	p.step("Scanning files", 0, 0)
	tree, problems, err := p.scan(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	s := Snapshot{Tree: tree}
	for _, problem := range problems {
		s.Notes = append(s.Notes, "Git could not read a file, so its changes are missing: "+quoted(problem))
	}
	if repository, ignored := p.ignoringRepository(ctx); ignored {
		s.Notes = append(s.Notes, "The repository "+quoted(repository)+" ignores this folder, so its changes are missing. Run `git init` here.")
	}
	submodules, err := p.git.DirtySubmodules(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	for _, path := range submodules {
		s.Notes = append(s.Notes, "Submodule "+quoted(path)+" has uncommitted changes, which are not shown.")
	}
	return s, nil
}

// ignoringRepository returns the repository around the project, if that ignores the project's folder.
func (p *Project) ignoringRepository(ctx context.Context) (root string, ignored bool) {
	worktree, inGit := git.Find(p.Root)
	if !inGit || worktree.Root == p.Root {
		return "", false
	}
	_, err := p.git.Run(ctx, "check-ignore", "--quiet", ".")
	return worktree.Root, err == nil
}

// scan starts again if a file goes while git reads the folder, as those of a running build or editor do.
func (p *Project) scan(ctx context.Context) (tree string, problems []string, err error) {
	const tries = 10
	neverShown := []string{"node_modules/", ".handoff/", "*.handoff-tmp", "/HANDOFF.md", "/HANDOFF.json"}
	for try := 1; ; try++ {
		tree, problems, err = p.git.Snapshot(ctx, slices.Concat(neverShown, p.Config.ExcludePatterns))
		failed, ok := errors.AsType[*git.Error](err)
		if !ok || !strings.Contains(failed.Stderr, "unable to stat") {
			return tree, problems, err
		}
		if try == tries {
			return "", nil, fault.Refuse("files keep coming and going while they are read: %s", CleanLine(failed.Stderr)).
				WithHint("have git ignore them, or try again when the build has ended")
		}
	}
}

// KeepSnapshot is Snapshot for a tree that later runs can read too. It must be the first snapshot since Open.
func (p *Project) KeepSnapshot(ctx context.Context) (Snapshot, error) {
	if err := project.Prepare(p.Root); err != nil {
		return Snapshot{}, err
	}
	if err := p.git.Keep(); err != nil {
		return Snapshot{}, project.Unwritable(err)
	}
	s, err := p.Snapshot(ctx)
	if err != nil {
		return Snapshot{}, err
	}
	return s, p.git.KeepIndex()
}

// SkipLargeFiles makes later snapshots quick, at the price that the content of large files cannot be read from them.
// It suits a caller that only counts the changes.
func (p *Project) SkipLargeFiles() { p.git.SkipLargeFiles() }

// refuseHome keeps a snapshot from copying every file that the user has.
func (p *Project) refuseHome() error {
	if p.git.Tracked {
		return nil
	}
	isHome := p.Home.User != "" && p.Root == files.Real(p.Home.User)
	if isHome || p.Root == filepath.Dir(p.Root) {
		return fault.Refuse("%s is no project's folder", p.Root).Coded("E101").WithHint("change to one, or name it with --dir")
	}
	return nil
}

// head returns "" before the first commit and without git.
func (p *Project) head(ctx context.Context) (string, error) {
	if !p.git.Tracked {
		return "", nil
	}
	return p.git.Resolve(ctx, "HEAD")
}

func (p *Project) step(name string, done, total int) {
	if p.Progress != nil {
		p.Progress(name, done, total)
	}
}
