package lane

import (
	"context"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// reset makes the named files as HEAD has them. Of indexOnly it resets only the index entries.
// The caller has made sure that nothing is lost.
func (g gitRunner) reset(ctx context.Context, names, indexOnly []string) error {
	if len(names)+len(indexOnly) == 0 {
		return nil
	}
	if err := g.unstage(ctx, slices.Concat(names, indexOnly)); err != nil {
		return err
	}
	for _, name := range names {
		if err := removeWithEmptyParents(g.Dir, name); err != nil {
			return fault.Refuse("cannot reset %s: %w", name, err).WithHint("make its folder writable")
		}
	}
	return g.checkOutMissing(ctx, names)
}

func (g gitRunner) unstage(ctx context.Context, names []string) error {
	staged, err := g.stagedFiles(ctx)
	if err != nil {
		return err
	}
	staged = within(staged, setOf(names))
	if len(staged) == 0 {
		return nil
	}
	return g.feedPaths(ctx, staged, "--literal-pathspecs", "reset", "--quiet", "HEAD", "--pathspec-from-file=-", "--pathspec-file-nul")
}

// removeWithEmptyParents removes a file beneath root if it exists, and the folders that this leaves empty.
func removeWithEmptyParents(root, name string) error {
	file := filepath.Join(root, name)
	if !files.Exists(file) {
		return nil
	}
	if err := os.Remove(file); err != nil {
		return err
	}
	for dir := filepath.Dir(file); dir != root; dir = filepath.Dir(dir) {
		if os.Remove(dir) != nil {
			break // The folder is not empty.
		}
	}
	return nil
}

// checkOutMissing writes those of the named files that the index has and the disk lacks.
func (g gitRunner) checkOutMissing(ctx context.Context, names []string) error {
	index, err := g.indexVersions(ctx)
	if err != nil {
		return err
	}
	var missing []string
	for _, name := range names {
		stored := index[name]
		belongsOnDisk := len(stored) > 0 && !stored[0].sparse && stored[0].mode != git.ModeSubmodule
		if belongsOnDisk && !files.Exists(filepath.Join(g.Dir, name)) {
			missing = append(missing, name)
		}
	}
	if len(missing) == 0 {
		return nil
	}
	return g.feedPaths(ctx, missing, "checkout-index", "-z", "--stdin")
}
