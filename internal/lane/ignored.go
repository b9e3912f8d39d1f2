package lane

import (
	"cmp"
	"context"
	"crypto/sha256"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/fault"
	"handoff/internal/files"
)

// built holds for what a tool makes again by itself. Whatever else git ignores may be somebody's notes, data or keys.
func built(file string, isDir bool) bool {
	if !isDir {
		return slices.Contains([]string{".DS_Store", ".pyc", ".o", ".a", ".so", ".class", ".log", ".tsbuildinfo", ".eslintcache", ".coverage"}, filepath.Ext(file))
	}
	const folders = "node_modules bower_components vendor Pods deps build _build dist out target bin obj coverage htmlcov __pycache__ DerivedData " +
		".build .cache .dart_tool .gradle .next .nuxt .nox .parcel-cache .svelte-kit .tox .turbo .zig-cache zig-out"
	return slices.Contains(strings.Fields(folders), filepath.Base(file)) || filepath.Ext(file) == ".egg-info" ||
		files.Exists(filepath.Join(file, "CACHEDIR.TAG")) || files.Exists(filepath.Join(file, "pyvenv.cfg"))
}

// addIgnored adds the ignored files that are neither built nor as in the main worktree, and those that .worktreeinclude lists if they differ.
func (s *Set) addIgnored(ctx context.Context, l Lane, c *Changes) error {
	entries, err := s.git(l.Dir).paths(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
	ignored, includedErr := s.included(ctx, l.Dir)
	if err := cmp.Or(err, includedErr); err != nil {
		return err
	}
	for _, entry := range entries {
		if top, ok := strings.CutPrefix(entry, "!! "); ok {
			found, err := unbuilt(l.Dir, top)
			if ignored = append(ignored, found...); err != nil {
				return fault.Refuse("cannot tell what closing the lane %s would lose: %w", l.Name, err).Try("move that away, or make it readable")
			}
		}
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(ignored))) {
		if !isOurs(l.Dir, file) && !s.sameInMain(l, file) {
			c.add(l.Dir, file)
		}
	}
	return nil
}

// unbuilt lists the regular files at or beneath top that are not built. As with git, a name that ends in a slash is another repository.
func unbuilt(dir, top string) (found []string, err error) {
	err = filepath.WalkDir(filepath.Join(dir, top), func(path string, entry fs.DirEntry, err error) error {
		file := filepath.ToSlash(path[len(dir)+1:])
		switch {
		case err != nil:
			return err
		case entry.IsDir() && built(path, true):
			return fs.SkipDir
		case entry.IsDir() && files.Exists(filepath.Join(path, ".git")):
			found = append(found, file+"/")
			return fs.SkipDir
		case entry.Type().IsRegular() && !built(path, false):
			found = append(found, file)
		}
		return nil
	})
	return found, err
}

// sameInMain reports whether the main worktree has a file's content too, and not merely by a link into the lane.
func (s *Set) sameInMain(l Lane, file string) bool {
	own, main := filepath.Join(l.Dir, file), filepath.Join(s.Root, file)
	ownInfo, ownErr := os.Stat(own)
	mainInfo, mainErr := os.Stat(main)
	if ownErr != nil || mainErr != nil || ownInfo.Size() != mainInfo.Size() || files.Within(l.Dir, main) {
		return false
	}
	sum := digest(own)
	return sum != "" && sum == digest(main)
}

// digest is "" for a file that cannot be read.
func digest(path string) string {
	f, err := os.Open(path)
	if err != nil {
		return ""
	}
	defer f.Close()
	sum := sha256.New()
	if _, err := io.Copy(sum, f); err != nil {
		return ""
	}
	return string(sum.Sum(nil))
}
