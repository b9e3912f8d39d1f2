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
	Work      []string // what makes the lane dirty
	Decisions []string
	Ours      []string // briefs and the like, which can be written again
}

func isDecision(file string) bool {
	return strings.Contains("/"+file, "/"+project.Folder+"/decisions/")
}

func namedAsBrief(file string) bool {
	return path.Base(file) == "HANDOFF.md" || path.Base(file) == "HANDOFF.json"
}

// stateNames are what handoff writes in a project's folder. All else there, its settings included, is the user's.
var stateNames = []string{".gitignore", "session.json", "agent-state.json", "watcher.json", "suggestions.json", "written-*.json",
	"daemon.*", "*.lock", "index", "objects", "snapshots", "ipc"}

func isState(file string) bool {
	_, inside, ok := strings.Cut("/"+file, "/"+project.Folder+"/")
	top, _, _ := strings.Cut(inside, "/")
	return ok && slices.ContainsFunc(stateNames, func(pattern string) bool {
		matches, _ := path.Match(pattern, top) // the patterns are well formed
		return matches
	})
}

// isOurs holds for the files that handoff writes in the worktree at dir.
// Not among them is a HANDOFF.md that is no brief or was edited, or the copy that export kept of one: people write such files too.
func isOurs(dir, file string) bool {
	if isState(file) || strings.HasSuffix(file, ".handoff-tmp") {
		return true
	}
	if !namedAsBrief(file) {
		return false
	}
	full := filepath.Join(dir, file)
	if info, err := os.Stat(full); err != nil || !info.Mode().IsRegular() {
		return false
	}
	data, _ := files.Read(full, files.MaxText)
	return project.IsBrief(data) && !project.Edited(project.Root(filepath.Dir(full)), full, data)
}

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

// Changes asks git what the lane has not committed. It leaves the index as it is.
func (r *Repo) Changes(ctx context.Context, l Lane) (c Changes, err error) {
	if l.Missing {
		return c, nil
	}
	// A submodule has settings of its own, which could name a command, so only its commit is compared.
	entries, err := r.git(l.Dir).paths(ctx, "status", "--porcelain", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
	for _, entry := range entries {
		if path, untracked := strings.CutPrefix(entry, "?? "); untracked && git.IsPlaceholder(l.Dir, path) {
			continue
		}
		// Another lane may lie in a folder of this one.
		if _, nested := r.first(func(other Lane) bool { return isAt(other, l.Dir, entry[3:]) }); !nested {
			c.add(l.Dir, entry[3:])
		}
	}
	return c, gitRefusal(err, "git cannot read the lane %s", l.Name)
}

// isAt reports whether the lane is the folder that git status lists in dir under this name.
func isAt(l Lane, dir, name string) bool {
	return strings.HasSuffix(name, "/") && files.Same(l.Dir, filepath.Join(dir, name))
}

// operation names what git is in the middle of in the lane, or is "".
func (l Lane) operation() (name string) {
	if l.gitDir != "" {
		name, _ = git.Worktree{GitDir: l.gitDir}.Unfinished()
	}
	return name
}

// treeWith returns the tree of the lane's index with these paths as they are on disk. It works on a copy of the index, in scratch.
func treeWith(ctx context.Context, g gitRunner, l Lane, scratch string, paths []string) (string, error) {
	index := filepath.Join(scratch, l.Name+".index")
	if err := git.CopyIndex(filepath.Join(l.gitDir, "index"), index, os.WriteFile); err != nil {
		return "", err
	}
	g = g.with("GIT_INDEX_FILE=" + index)
	g.flags = slices.Concat(g.flags, []string{"-c", "core.splitIndex=false", "-c", "core.safecrlf=false", "-c", "index.threads=1", "-c", "core.hooksPath=" + os.DevNull})
	// A name that ends in a slash is another repository.
	if paths = slices.DeleteFunc(slices.Clone(paths), func(path string) bool { return strings.HasSuffix(path, "/") }); len(paths) > 0 {
		if err := g.feedPaths(ctx, paths, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	return g.run(ctx, "write-tree")
}

// commitOf makes a commit that is on no branch, and needs no identity or key of the user's.
func commitOf(ctx context.Context, g gitRunner, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	return g.with("GIT_AUTHOR_NAME=handoff", "GIT_AUTHOR_EMAIL=handoff@localhost", "GIT_COMMITTER_NAME=handoff", "GIT_COMMITTER_EMAIL=handoff@localhost").run(ctx, args...)
}
