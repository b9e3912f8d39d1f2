package lane

import (
	"context"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/project"
)

// Changes is what a lane has not committed, as paths from its root.
type Changes struct {
	// Work is what makes the lane dirty.
	Work      []string
	Decisions []string
	// Ours is the briefs and the state that handoff can write again.
	Ours []string

	// These are among the files above. The added ones are new in the index, and so also staged.
	untracked, staged, added []string
}

// all returns the files of every kind.
func (c *Changes) all() []string { return slices.Concat(c.Work, c.Decisions, c.Ours) }

// authored returns the files that handoff cannot write again.
func (c *Changes) authored() []string { return slices.Concat(c.Work, c.Decisions) }

// add sorts one file of the worktree at dir into its kind.
func (c *Changes) add(dir, file string) {
	switch {
	case isOurs(dir, file):
		c.Ours = append(c.Ours, file)
	case isDecision(file):
		c.Decisions = append(c.Decisions, file)
	default:
		c.Work = append(c.Work, file)
	}
}

// statusPrefix is the length of what `git status --porcelain` prints before a path.
const statusPrefix = len("XY ")

// Changes asks git what the lane has not committed. It leaves the index as it is.
func (r *Repo) Changes(ctx context.Context, l Lane) (Changes, error) {
	var c Changes
	if l.Missing {
		return c, nil
	}
	// A submodule has settings of its own, which could name a command, so only its commit is compared.
	entries, err := r.git(l.Dir).paths(ctx,
		"status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
	if err != nil {
		return c, unreadable(err, l)
	}
	for _, entry := range entries {
		file := entry[statusPrefix:]
		isPlaceholder := strings.HasPrefix(entry, "?? ") && git.IsPlaceholder(l.Dir, file)
		if isPlaceholder || r.isNestedLane(l.Dir, file) {
			continue
		}
		c.add(l.Dir, file)
		switch inIndex, onDisk := entry[0], entry[1]; {
		case inIndex == '?':
			c.untracked = append(c.untracked, file)
		case inIndex == 'A' || onDisk == 'A':
			c.added, c.staged = append(c.added, file), append(c.staged, file)
		case inIndex != ' ':
			c.staged = append(c.staged, file)
		}
	}
	return c, nil
}

// unreadable is the refusal for a git command that failed to read a lane. It passes nil through.
func unreadable(err error, l Lane) error {
	return gitRefusal(err, "git cannot read the lane %s", l.Name)
}

// isNestedLane reports whether a name that git status lists in dir is the folder of another lane.
func (r *Repo) isNestedLane(dir, name string) bool {
	if !isNestedRepository(name) {
		return false
	}
	return slices.ContainsFunc(r.Lanes, func(l Lane) bool { return files.Same(l.Dir, filepath.Join(dir, name)) })
}

func isDecision(file string) bool {
	return strings.Contains("/"+file, "/"+project.Folder+"/decisions/")
}

func isNamedAsBrief(file string) bool {
	return path.Base(file) == "HANDOFF.md" || path.Base(file) == "HANDOFF.json"
}

// stateNames are what handoff writes in a project's folder. All else there, its settings included, is the user's.
var stateNames = []string{".gitignore", "session.json", "agent-state.json", "watcher.json", "suggestions.json", "written-*.json",
	"daemon.*", "*.lock", "index", "objects", "snapshots", "ipc"}

func isState(file string) bool {
	_, inside, ok := strings.Cut("/"+file, "/"+project.Folder+"/")
	top, _, _ := strings.Cut(inside, "/")
	return ok && slices.ContainsFunc(stateNames, func(pattern string) bool {
		matches, _ := path.Match(pattern, top) // The patterns are well formed.
		return matches
	})
}

// isOurs reports whether handoff wrote this file of the worktree at dir. People write a HANDOFF.md too,
// so one counts only if it is a brief that nobody has edited.
func isOurs(dir, file string) bool {
	if isState(file) || strings.HasSuffix(file, ".handoff-tmp") {
		return true
	}
	if !isNamedAsBrief(file) {
		return false
	}
	full := filepath.Join(dir, file)
	if info, err := os.Stat(full); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, _ := files.Read(full, files.MaxText)
	return project.IsBrief(data) && !project.Edited(project.Root(filepath.Dir(full)), full, data)
}
