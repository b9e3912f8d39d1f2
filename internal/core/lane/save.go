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

// savedRefs is where the work of closed lanes is kept.
const savedRefs = "refs/handoff/saved/"

// save puts the lane's commits, and a commit of its uncommitted work, under a ref in savedRefs. It notes in c that ref
// and the command that restores it. It returns commits with those that it made appended.
func (r *Repo) save(ctx context.Context, l Lane, commits []string, c *CloseResult) ([]string, error) {
	g := r.git(r.Root)
	if !l.Missing && len(c.Loss.Files)+len(c.Loss.tips) > 0 {
		made, err := r.commitWork(ctx, l, c.Loss, commits)
		if err != nil {
			return nil, err
		}
		commits = slices.Concat(commits, made)
	} else if len(c.Loss.tips) > 0 {
		joined, err := g.commitTree(ctx, l.Head+"^{tree}", "Saved from the lane "+l.Name, slices.Concat(commits, c.Loss.tips)...)
		if err != nil {
			return nil, err
		}
		commits = append(commits, joined)
	}
	last := commits[len(commits)-1]
	c.Saved = savedRefs + l.Name + "/" + time.Now().UTC().Format("20060102-150405-") + ShortCommit(last)
	c.Restore = r.restoreCommand(l, c.Saved, last)
	_, err := g.run(ctx, "update-ref", c.Saved, last)
	return commits, err
}

// restoreCommand returns the shell command that makes the lane again from the ref, which stands on commit.
func (r *Repo) restoreCommand(l Lane, ref, commit string) string {
	if l.isUnborn() {
		return plain.Shell("git", "-C", r.Root, "worktree", "add", "--detach", l.Dir, ref)
	}
	command := plain.Shell("git", "-C", r.Root, "worktree", "add", l.Dir, cmp.Or(l.Branch, l.Head))
	if commit != l.Head {
		command += " && " + plain.Shell("git", "-C", l.Dir, "restore", "--source="+ref, ".")
	}
	return command
}

// commitWork returns two commits on top of head: what is staged, and what is on disk. As in a git stash, the first is a parent
// of the second. Private files are in neither. The second lacks them altogether, so that the trash can put them back.
func (r *Repo) commitWork(ctx context.Context, l Lane, loss Loss, head []string) ([]string, error) {
	tmp, err := tempDir("handoff-save-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(tmp) }()
	index := filepath.Join(tmp, "index")
	if err := git.CopyIndex(filepath.Join(l.gitDir, "index"), index); err != nil {
		return nil, fmt.Errorf("copy the index: %w", err)
	}
	g := r.git(l.Dir).withoutHooks().onIndexCopy(index)
	work := loss.shownByGit()
	ignored, err := r.ignoredAmong(ctx, l, work)
	if err != nil {
		return nil, err
	}
	unmerged, err := g.paths(ctx, "diff-files", "--name-only", "-z", "--diff-filter=U")
	if err != nil {
		return nil, err
	}
	stagedTree, err := g.writeTree(ctx, unmerged, ignored)
	if err != nil {
		return nil, err
	}
	staged, err := g.commitTree(ctx, stagedTree, "Staged in the lane "+l.Name, head...)
	if err != nil {
		return nil, err
	}
	diskTree, err := g.writeTree(ctx, work, slices.Concat(ignored, slices.Sorted(maps.Keys(loss.private))))
	if err != nil {
		return nil, err
	}
	onDisk, err := g.commitTree(ctx, diskTree, "Saved from the lane "+l.Name, slices.Concat(head, []string{staged}, loss.tips)...)
	if err != nil {
		return nil, err
	}
	return []string{staged, onDisk}, nil
}

// shownByGit returns the uncommitted files that git status lists.
func (l Loss) shownByGit() []string { return without(l.changes.all(), l.private) }

// ignoredAmong returns the files that the lane or the main worktree ignores.
// Git status shows one that was added by force, or that only a newer .gitignore lists.
func (r *Repo) ignoredAmong(ctx context.Context, l Lane, work []string) ([]string, error) {
	inLane, err := r.git(l.Dir).findIgnored(ctx, work)
	if err != nil {
		return nil, err
	}
	inMain, _ := r.git(r.Root).findIgnored(ctx, work) // A bare repository has no rules of its own.
	return slices.DeleteFunc(slices.Clone(work), func(file string) bool { return !inLane[file] && !inMain[file] }), nil
}

// writeTree updates the index, which must be a copy, and returns its tree. A file in remove is never read.
func (g gitRunner) writeTree(ctx context.Context, add, remove []string) (string, error) {
	if add = without(add, setOf(remove)); len(add) > 0 {
		if err := g.stage(ctx, add); err != nil {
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

// keepAutostash puts the edits that git holds for an unfinished merge or rebase on the list of stashes,
// because only the worktree knows of them.
func (r *Repo) keepAutostash(ctx context.Context, l Lane) error {
	if l.operation() == "" {
		return nil
	}
	merging, _ := r.gitOnly(l.gitDir).Resolve(ctx, "MERGE_AUTOSTASH") // Most merges have none.
	for _, stash := range append(strings.Fields(merging), l.rebaseNote("autostash")...) {
		_, err := r.git(r.Root).run(ctx, "update-ref", "--create-reflog", "-m", "autostash of the lane "+l.Name, "refs/stash", stash)
		if err != nil {
			return err
		}
	}
	return nil
}

// saveDetachedCommits gives a ref to the commits that were made on a detached HEAD and then left,
// because only the worktree's reflog knows of them. It returns those refs.
func (r *Repo) saveDetachedCommits(ctx context.Context, l Lane) ([]string, error) {
	if l.gitDir == "" {
		return nil, nil
	}
	g := r.gitOnly(l.gitDir)
	moves, _ := g.run(ctx, "log", "--walk-reflogs", "--no-show-signature", "--format=%gs", "HEAD", "--") // There may be no reflog.
	var saved []string
	for line := range strings.Lines(moves) {
		rest, moved := strings.CutPrefix(line, "checkout: moving from ")
		from, _, _ := strings.Cut(rest, " ")
		if !moved || len(from) != len(l.Head) {
			continue
		}
		// The answer is empty for a commit that a ref reaches, and for one that has been pruned.
		if unreachable, _ := g.run(ctx, "rev-list", "-1", from, "--not", "--glob=refs", "--"); unreachable == "" {
			continue
		}
		ref := savedRefs + l.Name + "/detached-" + ShortCommit(from)
		if _, err := g.run(ctx, "update-ref", ref, from); err != nil {
			return nil, err
		}
		saved = append(saved, ref)
	}
	return saved, nil
}
