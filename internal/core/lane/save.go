package lane

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
)

// save puts the lane's commits, and a commit of its uncommitted work, under a ref of ours. To commits it adds those that it made.
func (r *Repo) save(ctx context.Context, l Lane, commits []string, c *CloseResult) (_ []string, err error) {
	if !l.Missing && len(c.Loss.Files)+len(c.Loss.tips) > 0 {
		if commits, err = r.commitWork(ctx, l, c.Loss, commits); err != nil {
			return nil, err
		}
	} else if len(c.Loss.tips) > 0 {
		holder, err := commitOf(ctx, r.git(r.Root), l.Head+"^{tree}", "Saved from the lane "+l.Name, append(commits, c.Loss.tips...)...)
		if err != nil {
			return nil, err
		}
		commits = append(commits, holder)
	}
	last := commits[len(commits)-1]
	c.Saved = "refs/handoff/saved/" + l.Name + "/" + time.Now().UTC().Format("20060102-150405-") + ShortCommit(last)
	c.Restore = plain.Shell("git", "-C", r.Root, "worktree", "add", l.Dir, cmp.Or(l.Branch, l.Head))
	if l.isUnborn() {
		c.Restore = plain.Shell("git", "-C", r.Root, "worktree", "add", "--detach", l.Dir, c.Saved)
	} else if last != l.Head {
		c.Restore += " && " + plain.Shell("git", "-C", l.Dir, "restore", "--source="+c.Saved, ".")
	}
	_, err = r.git(r.Root).run(ctx, "update-ref", c.Saved, last)
	return commits, err
}

// commitWork adds two commits to head: what is staged, and what is on disk. As in a stash, the first is the second's second parent.
// Private files are in neither. The last commit lacks them altogether, so that the trash can put them back.
func (r *Repo) commitWork(ctx context.Context, l Lane, loss Loss, head []string) ([]string, error) {
	scratch, err := tempDir("handoff-save-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	copied := filepath.Join(scratch, "index")
	if err := git.CopyIndex(filepath.Join(l.gitDir, "index"), copied, os.WriteFile); err != nil {
		return nil, fmt.Errorf("copy the index: %w", err)
	}
	g := r.git(l.Dir).with("GIT_INDEX_FILE=" + copied).withoutHooks()
	g.flags = append(g.flags, "-c", "core.splitIndex=false", "-c", "core.safecrlf=false", "-c", "index.threads=1")
	work := loss.shownByGit()
	ignored, err := r.ignoredAmong(ctx, l, work)
	if err != nil {
		return nil, err
	}
	unmerged, err := g.paths(ctx, "diff-files", "--name-only", "-z", "--diff-filter=U")
	if err != nil {
		return nil, err
	}
	commits := head
	for _, step := range []struct {
		title       string
		add, remove []string
	}{
		{"Staged in the lane ", unmerged, ignored},
		{"Saved from the lane ", work, slices.Concat(ignored, slices.Sorted(maps.Keys(loss.private)))},
	} {
		tree, err := g.writeTree(ctx, step.add, step.remove)
		if err != nil {
			return nil, err
		}
		parents := commits
		if len(commits) > len(head) {
			parents = slices.Concat(commits, loss.tips)
		}
		commit, err := commitOf(ctx, g, tree, step.title+l.Name, parents...)
		if err != nil {
			return nil, err
		}
		commits = append(slices.Clone(commits), commit)
	}
	return commits, nil
}

// shownByGit returns the uncommitted files that git status lists.
func (l Loss) shownByGit() []string {
	return slices.DeleteFunc(slices.Concat(l.changes.Work, l.changes.Decisions, l.changes.Ours), func(file string) bool { return l.private[file] })
}

// ignoredAmong returns the files that the lane or the main worktree ignores.
// Git status shows one that was added by force, or that only a newer .gitignore lists.
func (r *Repo) ignoredAmong(ctx context.Context, l Lane, work []string) ([]string, error) {
	here, err := r.git(l.Dir).findIgnored(ctx, work)
	if err != nil {
		return nil, err
	}
	inMain, _ := r.git(r.Root).findIgnored(ctx, work) // a bare repository has no rules of its own
	return slices.DeleteFunc(slices.Clone(work), func(file string) bool { return !here[file] && !inMain[file] }), nil
}

// writeTree updates the index, which must be a copy, and returns its tree. A file in remove is never read.
func (g gitRunner) writeTree(ctx context.Context, add, remove []string) (string, error) {
	removed := setOf(remove)
	if add = slices.DeleteFunc(slices.Clone(add), func(file string) bool { return removed[file] }); len(add) > 0 {
		if err := g.feedPaths(ctx, add, "update-index", "--add", "--remove", "--replace", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	if len(remove) > 0 {
		if err := g.feedPaths(ctx, remove, "update-index", "--force-remove", "-z", "--stdin"); err != nil {
			return "", err
		}
	}
	return g.run(ctx, "write-tree")
}

// keepAutostash puts the edits that git holds for an unfinished merge or rebase on the list of stashes. Only the worktree knows of them.
func (r *Repo) keepAutostash(ctx context.Context, l Lane) error {
	if l.operation() == "" {
		return nil
	}
	merging, _ := r.gitOnly(l.gitDir).Resolve(ctx, "MERGE_AUTOSTASH") // most merges have none
	for _, stash := range append(strings.Fields(merging), l.rebaseNote("autostash")...) {
		if _, err := r.git(r.Root).run(ctx, "update-ref", "--create-reflog", "-m", "autostash of the lane "+l.Name, "refs/stash", stash); err != nil {
			return err
		}
	}
	return nil
}

// saveDetachedCommits gives a ref to the commits that were made on a detached HEAD and then left. Only the worktree's reflog knows of them.
func (r *Repo) saveDetachedCommits(ctx context.Context, l Lane) (refs []string, err error) {
	if l.gitDir == "" {
		return nil, nil
	}
	g := r.gitOnly(l.gitDir)
	moves, _ := g.run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "HEAD", "--") // there may be no reflog
	for line := range strings.Lines(moves) {
		rest, moved := strings.CutPrefix(line, "checkout: moving from ")
		from, _, _ := strings.Cut(rest, " ")
		if !moved || len(from) != len(l.Head) {
			continue
		}
		if lost, _ := g.run(ctx, "rev-list", "-1", from, "--not", "--glob=refs", "--"); lost == "" { // it may have been pruned
			continue
		}
		ref := "refs/handoff/saved/" + l.Name + "/detached-" + ShortCommit(from)
		if _, err := g.run(ctx, "update-ref", ref, from); err != nil {
			return nil, err
		}
		refs = append(refs, ref)
	}
	return refs, nil
}
