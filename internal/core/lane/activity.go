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

// maxWalk bounds how many entries of a folder without git are looked at.
const maxWalk = 20_000

// LastChange returns when work last changed in the lane at dir. That is the latest commit or checkout, or the latest edit
// of an uncommitted file. Times in the future are left out.
func LastChange(ctx context.Context, dir string) time.Time {
	var latest latestTime
	w, inGit := git.Find(dir)
	if !inGit {
		latest.includeTree(dir)
		return latest.Time
	}
	latest.include(git.HeadLog(w.GitDir))
	status, _ := w.Repo().Run(ctx, "-c", "core.fsmonitor=false",
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules")
	for entry := range strings.SplitSeq(status, "\x00") {
		if len(entry) <= statusPrefix {
			continue
		}
		// The time of a deletion is on the nearest folder that still exists.
		name := filepath.Join(w.Root, entry[statusPrefix:])
		for !latest.include(name) && name != w.Root {
			name = filepath.Dir(name)
		}
	}
	return latest.Time
}

// latestTime is the latest modification time of the files that it was shown.
type latestTime struct{ time.Time }

// include takes in the time of one file, and reports whether the file exists.
func (t *latestTime) include(name string) bool {
	info, err := os.Lstat(name)
	if err != nil {
		return false
	}
	if changed := info.ModTime(); changed.After(t.Time) && !changed.After(time.Now()) {
		t.Time = changed
	}
	return true
}

// includeTree takes in the times of the files under dir, apart from those in hidden folders.
func (t *latestTime) includeTree(dir string) {
	left := maxWalk
	_ = filepath.WalkDir(dir, func(name string, entry fs.DirEntry, err error) error {
		if left--; left < 0 {
			return fs.SkipAll
		}
		if err == nil && entry.IsDir() && name != dir && strings.HasPrefix(entry.Name(), ".") {
			return fs.SkipDir
		}
		t.include(name)
		return nil
	})
}
