package lane

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"handoff/internal/platform/git"
)

// LastChange returns when work last changed in the lane at dir: the latest commit or checkout, or edit of a file that differs from it.
func LastChange(ctx context.Context, dir string) (last time.Time) {
	note := func(path string) bool {
		info, err := os.Lstat(path)
		if err == nil && info.ModTime().After(last) && !info.ModTime().After(time.Now()) {
			last = info.ModTime()
		}
		return err == nil
	}
	w, ok := git.Find(dir)
	if !ok {
		budget := 20_000
		_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
			if budget--; budget < 0 {
				return fs.SkipAll
			}
			if err == nil && entry.IsDir() && path != dir && strings.HasPrefix(entry.Name(), ".") {
				return fs.SkipDir
			}
			note(path)
			return nil
		})
		return last
	}
	note(git.HeadLog(w.GitDir))
	status, _ := w.Repo().Run(ctx, "-c", "core.fsmonitor=false", "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
	for entry := range strings.SplitSeq(status, "\x00") {
		if len(entry) > 3 {
			// The time of a deletion is on the folder.
			for path := filepath.Join(w.Root, entry[3:]); !note(path) && path != w.Root; {
				path = filepath.Dir(path)
			}
		}
	}
	return last
}
