package export

import (
	"context"
	"math"
	"strings"

	"handoff/internal/brief"
	"handoff/internal/core/lane"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
)

// DiffOptions says which changes Diff lists.
type DiffOptions struct {
	// Paths are files, folders or patterns. With none, every change is listed.
	Paths []string
	Since string
	// Stat leaves out the hunks.
	Stat bool
	// All adds the files that only untrusted exclude_patterns leave out.
	All bool
}

// DiffResult is the changed files of a project.
type DiffResult struct {
	Root  string
	Files []brief.File
	Span  brief.Span
}

// Diff lists the changes that a brief covers, whole and cleared of secrets. Relative paths count from dir.
func Diff(ctx context.Context, p *brief.Project, dir string, options DiffOptions) (DiffResult, error) {
	if options.All {
		p.Config.ExcludePatterns = p.Config.TrustedExcludes(p.Home)
	}
	wanted := brief.ChangeOptions{Lines: true, Uncut: true}
	if !options.Stat {
		wanted.HunkBytes = math.MaxInt
	}
	if len(options.Paths) > 0 {
		filter, err := p.PathFilter(dir, options.Paths)
		if err != nil {
			return DiffResult{}, err
		}
		wanted.Only = filter
	}
	changed, span, err := p.CurrentChanges(ctx, options.Since, wanted)
	if err != nil {
		return DiffResult{}, err
	}
	if word, found := p.FirstUnknownPath(dir, options.Paths, changed); found {
		return DiffResult{}, refuseUnknownPath(ctx, p.Root, word)
	}
	return DiffResult{Root: p.Root, Files: changed, Span: span}, nil
}

// refuseUnknownPath refuses a word that was given for a path, and says what to run if it is a lane or a revision.
func refuseUnknownPath(ctx context.Context, root, word string) error {
	refusal := fault.Refuse("there is no file or folder %q in %s", word, root)
	if worktree, inGit := git.Find(root); inGit {
		for _, dir := range worktree.Siblings() {
			if strings.EqualFold(lane.NameAt(proc.Environ(ctx), dir), word) {
				return refusal.WithHint("for the lane of that name, run `%s`", plain.Shell("handoff", "diff", "--dir", dir))
			}
		}
		start, _, _ := strings.Cut(word, "..")
		if id, _ := worktree.Repo().Resolve(ctx, start+"^{commit}"); id != "" {
			return refusal.WithHint("to start at that revision, run `%s`", plain.Shell("handoff", "diff", "--since", start))
		}
	}
	return refusal.WithHint("`handoff diff --stat` lists the changed files")
}
