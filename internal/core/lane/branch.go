package lane

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/platform/fault"
)

// Branch is a local branch and the commit that it stands on.
type Branch struct {
	Name   string `json:"name"`
	Commit string `json:"commit"`
}

// refs maps the full name of every branch, local or remote, to its commit, and origin/HEAD to the branch that it names.
type refs map[string]string

const originHead = "refs/remotes/origin/HEAD"

func (r *Repo) refs(ctx context.Context) (refs, error) {
	out, err := r.git(r.Root).run(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes")
	all := refs{}
	for line := range strings.Lines(out) {
		if f := strings.Fields(line); len(f) > 1 {
			all[f[0]] = f[1]
			if f[0] == originHead {
				all[f[0]] = strings.TrimPrefix(f[len(f)-1], "refs/remotes/origin/")
			}
		}
	}
	return all, gitRefusal(err, "git cannot list the branches")
}

func (r refs) local(name string) string { return r["refs/heads/"+name] }

// isLongLived holds for a branch that by custom is a line of its own, and no piece of work for another.
func (r refs) isLongLived(name string) bool {
	return slices.Contains([]string{"main", "master", "develop", "trunk", "stable", "staging", "production", r[originHead]}, name) ||
		strings.HasPrefix(name, "release/") || strings.HasPrefix(name, "release-") && strings.ContainsAny(name, "0123456789")
}

// Integration returns the branch where finished work lands: that of the settings, else the one that panes.conf names or
// that the lanes were made for, else origin's default, main, master, or the main worktree's.
func (r *Repo) Integration(ctx context.Context) (Branch, error) {
	all, err := r.refs(ctx)
	if err != nil {
		return Branch{}, err
	}
	return r.integration(all, "")
}

func (r *Repo) integration(all refs, named string) (Branch, error) {
	for _, name := range []string{named, r.Settings.IntegrationBranch, projectBranch(r.Root)} {
		if name != "" && all.local(name) == "" {
			return Branch{}, fault.Refuse("the integration branch %s does not exist in %s", name, r.Root).
				WithHint("make it, as with `git branch %[1]s origin/%[1]s`, or correct integration_branch or panes.conf", name)
		} else if name != "" {
			return Branch{name, all.local(name)}, nil
		}
	}
	var names []string
	for _, l := range r.Lanes {
		names = append(names, l.record.From)
	}
	main, _ := r.named(Main)
	for _, name := range append(names, all[originHead], "main", "master", main.Branch) {
		if all.local(name) != "" {
			return Branch{name, all.local(name)}, nil
		}
	}
	return Branch{}, fault.Refuse("%s has no commit on a branch for lanes to start from", r.Root).WithHint("commit something, or set integration_branch")
}

// laneOnBranch returns the lane that has the branch checked out.
func (r *Repo) laneOnBranch(branch string) (Lane, bool) {
	return r.first(func(l Lane) bool { return l.Branch == branch && !l.Missing })
}

// Distance counts the commits that only head has, and those that only base has.
func (r *Repo) Distance(ctx context.Context, head, base string) (ahead, behind int, err error) {
	if head == base {
		return 0, 0, nil
	}
	out, err := r.git(r.Root).run(ctx, "rev-list", "--left-right", "--count", head+"..."+base, "--")
	left, right, _ := strings.Cut(out, "\t")
	ahead, _ = strconv.Atoi(left)
	behind, _ = strconv.Atoi(right)
	return ahead, behind, gitRefusal(err, "git cannot compare %s with %s", ShortCommit(head), ShortCommit(base))
}

// ShortCommit abbreviates a commit for people.
func ShortCommit(commit string) string { return commit[:min(len(commit), 10)] }

// Abbreviate lists the first few items, and counts the rest.
func Abbreviate(items []string) string {
	const most = 12
	if len(items) > most {
		return fmt.Sprintf("%s and %d more", strings.Join(items[:most], ", "), len(items)-most)
	}
	return strings.Join(items, ", ")
}

// Tree returns the tree of the lane's last commit.
func (r *Repo) Tree(ctx context.Context, l Lane) (string, error) {
	return r.git(r.Root).run(ctx, "rev-parse", l.Head+"^{tree}")
}
