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
// An everyday word names build output only if git ignores that very folder: notes/out is a part of the notes.
func built(file string, isDir, top bool) bool {
	if !isDir {
		return slices.Contains([]string{".DS_Store", ".pyc", ".o", ".a", ".so", ".class", ".log", ".tsbuildinfo", ".eslintcache", ".coverage"}, filepath.Ext(file))
	}
	const (
		words   = "vendor deps build dist out target bin obj coverage"
		folders = "node_modules bower_components Pods _build htmlcov __pycache__ DerivedData " +
			".build .cache .dart_tool .gradle .next .nuxt .nox .parcel-cache .svelte-kit .tox .turbo .zig-cache zig-out"
	)
	name := filepath.Base(file)
	return slices.Contains(strings.Fields(folders), name) || top && slices.Contains(strings.Fields(words), name) || filepath.Ext(file) == ".egg-info" ||
		files.Exists(filepath.Join(file, "CACHEDIR.TAG")) || files.Exists(filepath.Join(file, "pyvenv.cfg"))
}

// addIgnored adds the ignored files that are neither built nor as in the main worktree, and those that .worktreeinclude lists if they differ.
func (s *Set) addIgnored(ctx context.Context, l Lane, loss *Loss) error {
	entries, err := s.git(l.Dir).paths(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignored=matching", "--ignore-submodules=all")
	ignored, includedErr := s.included(ctx, l.Dir)
	if err := cmp.Or(err, includedErr); err != nil {
		return err
	}
	for _, entry := range entries {
		if top, ok := strings.CutPrefix(entry, "!! "); ok {
			found, output, err := sortOut(l.Dir, top)
			if ignored, loss.built = append(ignored, found...), append(loss.built, output...); err != nil {
				return fault.Refuse("cannot tell what closing the lane %s would lose: %w", l.Name, err).Try("move that away, or make it readable")
			}
		}
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(ignored))) {
		if !isOurs(l.Dir, file) && !s.sameInMain(l, file) {
			loss.changes.add(l.Dir, file)
		}
	}
	// What .worktreeinclude lists is looked after.
	loss.built = slices.DeleteFunc(loss.built, func(file string) bool { return slices.Contains(ignored, file) || isOurs(l.Dir, file) })
	for _, file := range slices.Concat(loss.changes.Ours, ignored) {
		if namedAsBrief(file) && isOurs(l.Dir, file) && !slices.Contains(loss.built, file) {
			loss.built = append(loss.built, file)
		}
	}
	// The nearest to the top come first, since only a few are shown.
	depth := func(file string) int { return strings.Count(strings.TrimSuffix(file, "/"), "/") }
	slices.SortStableFunc(loss.built, func(a, b string) int { return depth(a) - depth(b) })
	return nil
}

// sortOut parts what is at or beneath top into build output and other regular files.
// As with git, a name among the latter that ends in a slash is another repository.
func sortOut(dir, top string) (found, output []string, err error) {
	err = filepath.WalkDir(filepath.Join(dir, top), func(path string, entry fs.DirEntry, err error) error {
		file := filepath.ToSlash(path[len(dir)+1:])
		switch {
		case err != nil:
			return err
		case entry.IsDir() && built(path, true, file+"/" == top):
			output = append(output, file+"/")
			return fs.SkipDir
		case entry.IsDir() && files.Exists(filepath.Join(path, ".git")):
			found = append(found, file+"/")
			return fs.SkipDir
		case entry.Type().IsRegular() && built(path, false, false):
			output = append(output, file)
		case entry.Type().IsRegular():
			found = append(found, file)
		}
		return nil
	})
	return found, output, err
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
