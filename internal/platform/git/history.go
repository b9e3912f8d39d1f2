package git

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// Resolve returns the id that rev names, or "" if it names nothing.
func (r Repo) Resolve(ctx context.Context, rev string) (string, error) {
	id, err := r.Run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", rev)
	if ExitCode(err) == 1 {
		return "", nil
	}
	return id, err
}

// MergeBase returns the newest commit that a and b share, or "" if they share none.
func (r Repo) MergeBase(ctx context.Context, a, b string) (string, error) {
	id, err := r.Run(ctx, "merge-base", "--end-of-options", a, b)
	if ExitCode(err) == 1 {
		return "", nil
	}
	return id, err
}

// Integration returns the branch where finished work lands: the configured one, else origin/HEAD,
// main or master. It returns "" if none is configured and none of those exists.
func (r Repo) Integration(ctx context.Context, configured string) (string, error) {
	names := []string{"origin/HEAD", "main", "master"}
	if configured != "" {
		names = []string{configured, "origin/" + configured}
	}
	for _, name := range names {
		if id, err := r.Resolve(ctx, name+"^{commit}"); id != "" || err != nil {
			return name, err
		}
	}
	if configured != "" {
		return "", fault.Refuse("the integration branch %q does not exist", configured).
			WithHint("fetch it, or correct integration_branch in .handoff/config.json")
	}
	return "", nil
}

// IsShallow reports whether the repository is a clone that lacks the older part of its history.
func (r Repo) IsShallow() bool {
	w, ok := Find(r.Dir)
	return ok && files.Exists(filepath.Join(w.CommonDir, "shallow"))
}

// Commit is a commit's id and its whole message.
type Commit struct{ ID, Message string }

// Commits returns the newest commits that head has and base, which may be empty, lacks, and how many there are.
func (r Repo) Commits(ctx context.Context, base, head string, limit int) (commits []Commit, total int, err error) {
	if base == head {
		return nil, 0, nil
	}
	span := head
	if base != "" {
		span = base + ".." + head
	}
	out, err := r.Run(ctx, "log", "-z", "--no-show-signature", "--encoding=UTF-8", "--format=%H %B", "-n", strconv.Itoa(limit), span, "--")
	if err != nil {
		return nil, 0, err
	}
	for _, row := range Fields(out) {
		id, message, _ := strings.Cut(row, " ")
		commits = append(commits, Commit{id, strings.TrimSpace(message)})
	}
	if len(commits) < limit {
		return commits, len(commits), nil
	}
	count, err := r.Run(ctx, "rev-list", "--count", span, "--")
	if err != nil {
		return nil, 0, err
	}
	total, err = strconv.Atoi(count)
	if err != nil {
		return nil, 0, fmt.Errorf("count the commits of %s: %w", span, err)
	}
	return commits, total, nil
}

// IsReadable reports whether a tree and everything in it can still be read.
func (r Repo) IsReadable(ctx context.Context, tree string) bool {
	_, err := r.Run(ctx, "rev-list", "--objects", "--quiet", tree, "--")
	return err == nil
}

// Conflicts lists the paths that are still unmerged.
func (r Repo) Conflicts(ctx context.Context) (paths []string, err error) {
	out, err := r.Run(ctx, "ls-files", "--unmerged", "-z")
	for _, row := range Fields(out) {
		_, path, _ := strings.Cut(row, "\t")
		paths = append(paths, path)
	}
	// Git lists a path once for each side of its conflict.
	return slices.Compact(paths), err
}
