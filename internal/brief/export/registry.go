package export

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/brief"
	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// A watcher lives in its project, so each also leaves the project's path in the home, where uninstall finds it.
const watchersFolder = "watchers"

// register notes a running watcher, and returns the function that takes the note away.
// A watcher that cannot write to the home, as in a sandbox, runs all the same.
func register(h home.Home, root string) (unregister func()) {
	if h.Dir == "" {
		return func() {}
	}
	note := h.Path(watchersFolder, fmt.Sprintf("%.8x", sha256.Sum256([]byte(root))))
	if err := os.MkdirAll(filepath.Dir(note), 0o700); err != nil {
		return func() {}
	}
	_ = files.Write(note, []byte(root), 0o600)
	return func() { _ = os.Remove(note) }
}

// WatchedRoots returns the roots of the projects that have a running watcher: those noted in the home, and any of the others.
func WatchedRoots(h home.Home, others ...string) []string {
	notes, _ := os.ReadDir(h.Path(watchersFolder)) // With no folder there has been no watcher.
	roots := append([]string{}, others...)
	for _, note := range notes {
		if root, err := os.ReadFile(h.Path(watchersFolder, note.Name())); err == nil {
			roots = append(roots, string(root))
		}
	}
	slices.Sort(roots)
	return slices.DeleteFunc(slices.Compact(roots), func(root string) bool {
		return !filepath.IsAbs(root) || !WatcherStatus(&brief.Project{Root: root}).Running
	})
}

// StopWatchers ends the watchers of these projects.
func StopWatchers(ctx context.Context, roots []string) error {
	var failures []error
	for _, root := range roots {
		if err := stopWatcher(ctx, &brief.Project{Root: root}); err != nil {
			failures = append(failures, fmt.Errorf("%s: %w", root, err))
		}
	}
	return errors.Join(failures...)
}
