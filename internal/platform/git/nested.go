package git

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/files"
)

// To see whether a repository inside the worktree has changes, git runs itself there, and so runs the filters that
// the settings of that repository name. A sandboxed agent can write such a repository, and we run outside its sandbox.
// So a snapshot never lets git look into one.

// pinGitlinks brings the index's entries for repositories inside the worktree up to date, and has git take them as unchanged.
func (p *Private) pinGitlinks(ctx context.Context) error {
	index, _ := os.ReadFile(filepath.Join(p.scratch, "index")) // With no index there is no entry.
	const gitlinkMode = "\x00\x00\xe0\x00"
	if !bytes.Contains(index, []byte(gitlinkMode)) && !maySplitIndex(filepath.Dir(p.index)) {
		return nil
	}
	paths, err := p.gitlinks(ctx)
	if err != nil || len(paths) == 0 {
		return err
	}
	for _, flag := range []string{"--no-assume-unchanged", "--add", "--assume-unchanged"} {
		list := strings.NewReader(strings.Join(paths, "\x00") + "\x00")
		if err := p.Pipe(ctx, list, nil, "update-index", "--ignore-skip-worktree-entries", flag, "-z", "--stdin"); err != nil {
			return fmt.Errorf("record the submodules: %w", err)
		}
	}
	return nil
}

// maySplitIndex reports whether a git directory may keep some entries of its index in a second file.
func maySplitIndex(gitDir string) bool {
	entries, err := os.ReadDir(gitDir)
	if err != nil {
		return !errors.Is(err, fs.ErrNotExist)
	}
	return slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return strings.HasPrefix(e.Name(), "sharedindex.") })
}

// gitlinks lists the folders under Dir that the index holds as commits of other repositories.
func (r Repo) gitlinks(ctx context.Context) (paths []string, err error) {
	out, err := r.Run(ctx, "ls-files", "--stage", "-z")
	if err != nil {
		return nil, fmt.Errorf("list the submodules: %w", err)
	}
	for _, row := range Fields(out) {
		meta, path, _ := strings.Cut(row, "\t")
		if !strings.HasPrefix(meta, ModeSubmodule) || !strings.HasSuffix(meta, " 0") {
			continue
		}
		dir := filepath.Join(files.Real(r.Dir), path)
		if info, err := os.Lstat(dir); err == nil && info.IsDir() && files.Real(dir) == dir {
			paths = append(paths, path)
		}
	}
	return paths, nil
}

// DirtySubmodules lists the submodules whose files differ from their commit, which no tree can show.
func (p *Private) DirtySubmodules(ctx context.Context) (paths []string, err error) {
	if !files.Exists(filepath.Join(p.Dir, ".gitmodules")) {
		return nil, nil
	}
	all, err := p.gitlinks(ctx)
	if err != nil {
		return nil, err
	}
	outer, inGit := Find(p.Dir)
	if !inGit {
		outer = Worktree{GitDir: p.scratch, CommonDir: p.scratch}
	}
	for _, path := range all {
		if hasChanges(ctx, outer, filepath.Join(files.Real(p.Dir), path)) {
			paths = append(paths, path)
		}
	}
	return paths, ctx.Err()
}

// hasChanges looks at the submodule in dir. Its own settings count only if they lie in the outer git directory,
// which sandboxes protect. A submodule that git cannot read has no changes that we could name.
func hasChanges(ctx context.Context, outer Worktree, dir string) bool {
	inner, found := Find(dir)
	if !found || inner.Root != dir {
		return false
	}
	r := Repo{Dir: dir}.With("GIT_WORK_TREE="+dir).WithConfig("core.fsmonitor", "", "core.hooksPath", os.DevNull)
	if !files.Within(outer.CommonDir, inner.GitDir) {
		r = r.With("GIT_DIR="+outer.GitDir, "GIT_INDEX_FILE="+filepath.Join(inner.GitDir, "index"))
		changed, _ := r.Run(ctx, "ls-files", "--modified", "--others", "--exclude-standard")
		return changed != ""
	}
	r = r.With("GIT_DIR=" + inner.GitDir)
	if changed, _ := r.Run(ctx, "status", "--porcelain", "--ignore-submodules=dirty"); changed != "" {
		return true
	}
	deeper, _ := r.gitlinks(ctx)
	for _, path := range deeper {
		if hasChanges(ctx, outer, filepath.Join(dir, path)) {
			return true
		}
	}
	return false
}
