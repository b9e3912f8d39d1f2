package lane

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/storage/home"
)

// Branch is a local branch and the commit that it stands on.
type Branch struct {
	Name   string `json:"name"`
	Commit string `json:"commit"`
}

const (
	originPrefix = "refs/remotes/origin/"
	originHead   = originPrefix + "HEAD"
)

// refs maps the full name of every branch, local or remote, to its commit. It maps origin/HEAD to the branch that this names.
type refs map[string]string

func (r *Repo) refs(ctx context.Context) (refs, error) {
	out, err := r.git(r.Root).run(ctx, "for-each-ref", "--format=%(refname) %(objectname) %(symref)", "refs/heads", "refs/remotes")
	if err != nil {
		return nil, gitRefusal(err, "git cannot list the branches")
	}
	all := refs{}
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		if len(fields) < 2 {
			continue
		}
		all[fields[0]] = fields[1]
		if fields[0] == originHead {
			all[originHead] = strings.TrimPrefix(fields[len(fields)-1], originPrefix)
		}
	}
	return all, nil
}

// local returns the commit of a local branch, or "".
func (all refs) local(name string) string { return all["refs/heads/"+name] }

// isLongLived reports whether a branch is by custom a line of its own, and not a piece of work for another branch.
func (all refs) isLongLived(name string) bool {
	usual := []string{"main", "master", "develop", "trunk", "stable", "staging", "production", all[originHead]}
	numberedRelease := strings.HasPrefix(name, "release-") && strings.ContainsAny(name, "0123456789")
	return slices.Contains(usual, name) || strings.HasPrefix(name, "release/") || numberedRelease
}

// Integration returns the branch where finished work lands. That is the one in the settings, else the one that panes.conf
// names or that the lanes were made for, else origin's default, main, master, or the main worktree's.
func (r *Repo) Integration(ctx context.Context) (Branch, error) {
	all, err := r.refs(ctx)
	if err != nil {
		return Branch{}, err
	}
	return r.integration(all, "")
}

// integration is Integration for known branches. The branch that the caller names, if any, comes before all others.
func (r *Repo) integration(all refs, named string) (Branch, error) {
	if name := cmp.Or(named, r.Settings.IntegrationBranch, projectBranch(r.Env, r.Root)); name != "" {
		if all.local(name) == "" {
			return Branch{}, fault.Refuse("the integration branch %s does not exist in %s", name, r.Root).
				WithHint("make it, as with `git branch %[1]s origin/%[1]s`, or correct integration_branch or panes.conf", name)
		}
		return Branch{name, all.local(name)}, nil
	}
	var candidates []string
	for _, l := range r.Lanes {
		candidates = append(candidates, l.record.From)
	}
	main, _ := r.named(Main)
	for _, name := range append(candidates, all[originHead], "main", "master", main.Branch) {
		if all.local(name) != "" {
			return Branch{name, all.local(name)}, nil
		}
	}
	return Branch{}, fault.Refuse("%s has no commit yet on a branch from which work could start", r.Root).
		WithHint("make a first commit; or if you have one, switch to its branch, or set integration_branch")
}

// BaseAt names the branch into which the lane that holds dir is merged. It is "" for the main worktree, for a folder
// without git, and where the branch cannot be found.
func BaseAt(ctx context.Context, h home.Home, dir string) string {
	if w, ok := git.Find(dir); !ok || w.GitDir == w.CommonDir {
		return ""
	}
	// A killed close is left to the commands on lanes, which can tell the person where its files went.
	r, err := newRepo(ctx, h, dir)
	if err != nil || r.reload(ctx) != nil {
		return ""
	}
	branch, _ := r.Integration(ctx)
	return branch.Name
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
	if err != nil {
		return 0, 0, gitRefusal(err, "git cannot compare %s with %s", ShortCommit(head), ShortCommit(base))
	}
	left, right, _ := strings.Cut(out, "\t")
	ahead, _ = strconv.Atoi(left)
	behind, _ = strconv.Atoi(right)
	return ahead, behind, nil
}

// Tree returns the tree of the lane's last commit.
func (r *Repo) Tree(ctx context.Context, l Lane) (string, error) {
	return r.git(r.Root).run(ctx, "rev-parse", l.Head+"^{tree}")
}

// ownsBranch reports whether handoff made the lane's branch for this lane's work, so that it may go with the lane.
func (r *Repo) ownsBranch(ctx context.Context, l Lane) bool {
	if !l.record.NewBranch || l.Branch != l.record.Branch {
		return false
	}
	all, err := r.refs(ctx)
	if err != nil {
		return false
	}
	base, err := r.integration(all, "")
	return err == nil && l.Branch != base.Name && !all.isLongLived(l.Branch)
}

// deleteBranch deletes a branch if it exists and still stands on head.
func (r *Repo) deleteBranch(ctx context.Context, branch, head string) {
	_, _ = r.git(r.Root).run(ctx, "update-ref", "-d", "refs/heads/"+branch, head)
}
