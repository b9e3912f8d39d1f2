package lane

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/trash"
)

// deletePolicy says which files a removal may delete. All others go to the trash. Each policy includes those before it.
type deletePolicy int

const (
	// deleteStored deletes what is in git, and caches.
	deleteStored deletePolicy = iota
	// deleteCopies also deletes the files and submodule repositories that are only copies of the main worktree's.
	deleteCopies
	// deleteOutput also deletes handoff's own files, and those that are proved to be made by the set-up or the gate.
	deleteOutput
	// deleteEverything deletes all but other repositories. It is for a worktree in which only handoff's commands have run.
	deleteEverything
)

// needsProof reports whether git has to say what the worktree's commit holds. Only that tells a submodule from another repository.
func needsProof(l Lane, policy deletePolicy) bool {
	return policy != deleteEverything || files.Exists(filepath.Join(l.Dir, modulesFile))
}

// removal is a linked worktree, sorted into what may be deleted and what may not.
type removal struct {
	Lane
	policy deletePolicy
	// known is what the commits that outlast the worktree hold.
	known   versions
	index   versions
	output  output
	folders []trash.Folder
	caches  []string
}

// planRemoval changes nothing. Where git cannot answer, nothing is proved and the files are kept.
func (r *Repo) planRemoval(ctx context.Context, l Lane, commits []string, policy deletePolicy) (removal, error) {
	plan := removal{Lane: l, policy: policy, caches: []string{}}
	if files.Within(l.Dir, r.Root) || files.Within(l.Dir, r.commonDir) {
		return plan, fault.Refuse("%s holds the repository itself, and cannot be removed", l.Dir).
			WithHint("name another lane; `handoff lane list` shows them")
	}
	if policy == deleteOutput {
		plan.output = readOutput(l)
	}
	if needsProof(l, policy) {
		plan.known, _ = r.git(r.Root).commitVersions(ctx, commits...)
	}
	if l.gitDir != "" && needsProof(l, policy) {
		plan.index, _ = r.gitOnly(l.gitDir).indexVersions(ctx) // A half-made worktree has no index.
	}
	// A folder in which something is staged is no cache, whatever its mark.
	for name := range plan.index {
		if _, committed := plan.known[name]; !committed {
			plan.known[name] = nil
		}
	}
	// The folder may by now be another repository's, and is then left alone.
	there, _ := gitDirsAt(l.Dir)
	foreign := there != "" && !files.Same(there, l.gitDir)
	if info, err := os.Lstat(l.Dir); err == nil && info.IsDir() && !foreign {
		disposable := r.disposable(ctx, &plan, "", plan.known)
		plan.folders = append(plan.folders, trash.Folder{Place: trash.Files, Path: l.Dir, Disposable: disposable})
	}
	if l.gitDir != "" {
		disposable := r.disposableInGitDir(ctx, l.gitDir, policy)
		plan.folders = append(plan.folders, trash.Folder{Place: trash.Git, Path: l.gitDir, Holding: r.commonDir, Disposable: disposable})
	}
	return plan, ctx.Err()
}

// disposable lists what may be deleted of the checkout at prefix, which is the worktree itself or one of its submodules.
func (r *Repo) disposable(ctx context.Context, plan *removal, prefix string, known versions) []trash.Disposable {
	g := r.git(filepath.Join(plan.Dir, prefix)).withoutHooks()
	inv := takeInventory(g.Dir, known)
	var found []trash.Disposable
	// The stamp is taken before the proof, so a file that is written meanwhile is kept.
	addIf := func(name string, prove func() bool) {
		if info, err := os.Lstat(inv.full(name)); err == nil && prove() {
			found = append(found, trash.Disposable{Path: prefix + name, Stamp: trash.Stamp(info)})
		}
	}
	addIf(".git", func() bool { return !files.Special(inv.full(".git")) })
	for _, name := range inv.tracked {
		addIf(name, func() bool {
			if plan.policy == deleteEverything {
				return true
			}
			return isStored(inv.full(name), known[name]) || r.sameInMain(plan.Lane, prefix+name) || g.isCheckout(ctx, name, known[name])
		})
	}
	for _, name := range inv.loose {
		addIf(name, func() bool { return r.mayDeleteLoose(plan, prefix+name) })
	}
	for _, name := range inv.caches {
		found = append(found, trash.Disposable{Path: prefix + strings.TrimSuffix(name, "/")})
		plan.caches = append(plan.caches, prefix+name)
	}
	for _, name := range inv.submodules {
		found = append(found, r.disposableInSubmodule(ctx, plan, prefix+name+"/")...)
	}
	return found
}

// mayDeleteLoose applies the plan's policy to a file of which git has no version.
func (r *Repo) mayDeleteLoose(plan *removal, name string) bool {
	switch plan.policy {
	case deleteStored:
		return false
	case deleteEverything:
		return true
	case deleteOutput:
		if plan.output[name].Disposable || isOurs(plan.Dir, name) || git.IsPlaceholder(plan.Dir, name) {
			return true
		}
	}
	return r.sameInMain(plan.Lane, name)
}

// disposableInSubmodule keeps a submodule whole if its repository lies outside the worktree's git directory, or has anything staged.
func (r *Repo) disposableInSubmodule(ctx context.Context, plan *removal, prefix string) []trash.Disposable {
	g := r.git(filepath.Join(plan.Dir, prefix)).withoutHooks()
	gitDir, _ := gitDirsAt(g.Dir)
	if gitDir == "" || plan.gitDir == "" || !files.Within(plan.gitDir, gitDir) {
		return nil
	}
	committed, err := g.commitVersions(ctx, "HEAD")
	if err != nil || g.hasStaged(ctx) {
		return nil
	}
	return r.disposable(ctx, plan, prefix, committed)
}

// disposableInGitDir lists what may be deleted of a worktree's git directory, which is all that holds no work.
func (r *Repo) disposableInGitDir(ctx context.Context, gitDir string, policy deletePolicy) []trash.Disposable {
	kept := []string{stagedFolder, stashFolder}
	hasWork := func(m module) bool {
		g := r.gitOnly(m.gitDir)
		made, _ := g.commitsMadeHere(ctx)
		return len(made) > 0 || g.hasStaged(ctx) || r.hasOwnCommits(ctx, m.gitDir)
	}
	if policy < deleteCopies || slices.ContainsFunc(modulesOf(gitDir), hasWork) {
		kept = append(kept, modulesFolder)
	}
	var found []trash.Disposable
	entries, _ := os.ReadDir(gitDir) // A folder that cannot be read is kept whole.
	for _, entry := range entries {
		if !slices.Contains(kept, entry.Name()) {
			found = append(found, trash.Disposable{Path: entry.Name()})
		}
	}
	return found
}

// sameInMain reports whether the main worktree has a file's content too, and not merely by a link into the lane.
func (r *Repo) sameInMain(l Lane, file string) bool {
	inMain := filepath.Join(r.Root, file)
	return files.Equal(filepath.Join(l.Dir, file), inMain) && !files.Within(l.Dir, inMain)
}
