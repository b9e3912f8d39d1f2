package lane

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/files"
)

// aside runs a merge of commit with our own uncommitted files out of its way, and then puts them back as they were.
// Meanwhile they lie in the worktree's git directory, from where the next merge takes them if we die.
func (s *Set) aside(ctx context.Context, l Lane, c Changes, commit string, merge func() error) (err error) {
	ctx, store := context.WithoutCancel(ctx), filepath.Join(l.gitDir, "handoff-aside")
	defer func() { err = errors.Join(err, putBack(store, l.Dir)) }()
	own := slices.Concat(c.Ours, c.Decisions)
	if len(own) == 0 {
		return merge()
	}
	for _, file := range own {
		_ = os.Remove(filepath.Join(store, file)) // a dead merge's copy is older than this one
	}
	incoming, err := s.git(l.Dir).changedSince(ctx, "HEAD", commit)
	own = slices.DeleteFunc(own, func(file string) bool {
		return !slices.Contains(incoming, file) || !files.Exists(filepath.Join(l.Dir, file))
	})
	if err == nil && len(own) > 0 {
		err = cmp.Or(os.MkdirAll(store, 0o700), copyAll(l.Dir, store, own))
	}
	for _, file := range own {
		if err == nil {
			err = os.Remove(filepath.Join(l.Dir, file))
			_, _ = s.git(l.Dir).run(ctx, "--literal-pathspecs", "restore", "--source=HEAD", "--staged", "--worktree", "--", file) // an untracked one stays away
		}
	}
	if err != nil {
		return err
	}
	return merge()
}

func putBack(store, dir string) error {
	if !files.Exists(store) {
		return nil
	}
	var kept []string
	err := filepath.WalkDir(store, func(path string, entry os.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			file := strings.TrimPrefix(path, store+string(filepath.Separator))
			kept = append(kept, file)
			_ = os.Remove(filepath.Join(dir, file)) // the merge's version, which is in a commit
		}
		return err
	})
	if err = cmp.Or(err, copyAll(store, dir, kept)); err != nil {
		return err
	}
	return os.RemoveAll(store)
}
