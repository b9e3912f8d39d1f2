package lane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/trash"
)

// DiscardResult is what became of the files that were not in git when their worktree was removed.
type DiscardResult struct {
	Deleted  []string `json:"deleted"`   // caches, proved by their own mark
	SetAside []string `json:"set_aside"` // all the rest
	Trash    string   `json:"trash"`     // the entry of the trash that holds those
}

// Notice says what was set aside and how to get it back. It is empty if nothing was.
func (d DiscardResult) Notice() string {
	if d.Trash == "" {
		return ""
	}
	return fmt.Sprintf("Set aside in the trash: %s. `%s` brings that back.", Abbreviate(d.SetAside), trash.RestoreCommand(d.Trash))
}

func (r *Repo) trashBin() trash.Bin { return trash.In(r.Home.Dir) }

// stagedFolder, in a worktree's git directory, takes what is only in the index on its way to the trash.
const stagedFolder = "handoff-staged"

// removal is a linked worktree, sorted into what may be deleted and what may not.
type removal struct {
	Lane
	known   versions // what the commits that outlast it hold
	index   versions
	folders []trash.Folder
	caches  []string
}

// discard removes a worktree that handoff made and nobody was meant to work in, in whatever state it is.
// What it merely got from the main worktree is deleted too. The caller holds the lock on the lanes.
func (r *Repo) discard(ctx context.Context, l Lane, why string) (DiscardResult, error) {
	ctx = context.WithoutCancel(ctx)
	l.gitDir = r.gitDirFor(l.Dir)
	var commits []string
	if l.gitDir != "" {
		if head, _ := r.gitOnly(l.gitDir).Resolve(ctx, "HEAD"); head != "" { // a half-made worktree has none
			l.Head = head
		}
	}
	if !l.isUnborn() {
		commits = append(commits, l.Head)
	}
	plan, err := r.planRemoval(ctx, l, commits, true)
	if err != nil {
		return DiscardResult{}, err
	}
	return r.removeWorktree(ctx, plan, trash.NewID(time.Now()), why)
}

// gitDirFor finds the git directory of a linked worktree from either end of their link.
func (r *Repo) gitDirFor(dir string) string {
	if to, ok := git.Link(dir); ok && files.Same(filepath.Dir(to), filepath.Join(r.commonDir, "worktrees")) && files.Exists(to) {
		return to
	}
	return r.gitDirOf(files.Real(dir))
}

// planRemoval changes nothing. Where git cannot answer, nothing is proved and the files are kept.
// With copies, the files and submodule repositories that are only copies of the main worktree's are disposable.
func (r *Repo) planRemoval(ctx context.Context, l Lane, commits []string, copies bool) (removal, error) {
	plan := removal{Lane: l, caches: []string{}}
	if files.Within(l.Dir, r.Root) || files.Within(l.Dir, r.commonDir) {
		return plan, fault.Refuse("%s holds the repository itself, and cannot be removed", l.Dir).WithHint("name another lane; `handoff lane list` shows them")
	}
	plan.known, _ = r.git(r.Root).commitVersions(ctx, commits...)
	if l.gitDir != "" {
		plan.index, _ = r.gitOnly(l.gitDir).indexVersions(ctx) // a half-made worktree has none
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
		plan.folders = append(plan.folders, trash.Folder{Place: trash.Files, Path: l.Dir, Disposable: r.disposable(ctx, &plan, "", plan.known, copies)})
	}
	if l.gitDir != "" {
		plan.folders = append(plan.folders, trash.Folder{Place: trash.Git, Path: l.gitDir, Holding: r.commonDir, Disposable: r.disposableInGitDir(ctx, l.gitDir, copies)})
	}
	return plan, ctx.Err()
}

// disposable lists what may be deleted of the checkout at prefix, which is the worktree itself or one of its submodules.
func (r *Repo) disposable(ctx context.Context, plan *removal, prefix string, known versions, copies bool) []trash.Disposable {
	g := r.git(filepath.Join(plan.Dir, prefix)).withoutHooks()
	inv := takeInventory(g.Dir, known)
	var found []trash.Disposable
	// The stamp is taken first, so that a write during the proof spoils it.
	offer := func(name string, proved func() bool) {
		if info, err := os.Lstat(inv.full(name)); err == nil && proved() {
			found = append(found, trash.Disposable{Path: prefix + name, Stamp: trash.Stamp(info)})
		}
	}
	offer(".git", func() bool { return !files.Special(inv.full(".git")) })
	for _, name := range inv.tracked {
		offer(name, func() bool {
			return isStored(inv.full(name), known[name]) || r.sameInMain(plan.Lane, prefix+name) || g.isCheckout(ctx, name, known[name])
		})
	}
	for _, name := range inv.loose {
		offer(name, func() bool { return copies && r.sameInMain(plan.Lane, prefix+name) })
	}
	for _, name := range inv.caches {
		found = append(found, trash.Disposable{Path: prefix + strings.TrimSuffix(name, "/")})
		plan.caches = append(plan.caches, prefix+name)
	}
	for _, name := range inv.submodules {
		// One whose repository lies anywhere else is kept whole.
		if gitDir, _ := gitDirsAt(inv.full(name)); gitDir != "" && plan.gitDir != "" && files.Within(plan.gitDir, gitDir) {
			inner := r.git(inv.full(name)).withoutHooks()
			if committed, err := inner.commitVersions(ctx, "HEAD"); err == nil && !inner.hasStaged(ctx) {
				found = append(found, r.disposable(ctx, plan, prefix+name+"/", committed, copies)...)
			}
		}
	}
	return found
}

func (g gitRunner) hasStaged(ctx context.Context) bool {
	staged, err := g.stagedFiles(ctx)
	return err != nil || len(staged) > 0
}

// disposableInGitDir lists what may be deleted of a worktree's git directory: all that holds no work.
func (r *Repo) disposableInGitDir(ctx context.Context, gitDir string, copies bool) (found []trash.Disposable) {
	kept := []string{stagedFolder, stashFolder}
	worked := func(m module) bool {
		g := r.gitOnly(m.gitDir)
		made, _ := g.commitsMadeHere(ctx)
		return len(made) > 0 || g.hasStaged(ctx) || r.hasOwnCommits(ctx, m.gitDir)
	}
	if !copies || slices.ContainsFunc(modulesOf(gitDir), worked) {
		kept = append(kept, modulesFolder)
	}
	entries, _ := os.ReadDir(gitDir) // then all of it is kept
	for _, entry := range entries {
		if !slices.Contains(kept, entry.Name()) {
			found = append(found, trash.Disposable{Path: entry.Name()})
		}
	}
	return found
}

// removeWorktree is the one place where a worktree is removed. If it fails, the worktree is as it was.
func (r *Repo) removeWorktree(ctx context.Context, plan removal, id, why string) (DiscardResult, error) {
	if len(plan.folders) == 0 {
		return DiscardResult{Deleted: plan.caches, SetAside: []string{}}, nil
	}
	var entry trash.Entry
	issue := ""
	err := r.exportStaged(ctx, plan)
	if there, _ := gitDirsAt(plan.Dir); err == nil && there != "" && files.Same(there, plan.gitDir) {
		issue = Issue(plan.Dir)
		err = SetIssue(plan.Dir, "") // a copy of the mark lies outside the worktree
	}
	if err == nil {
		entry, err = r.trashBin().Remove(id, why, plan.folders...)
	}
	if err != nil {
		if issue != "" {
			err = errors.Join(err, SetIssue(plan.Dir, issue))
		}
		if plan.gitDir != "" {
			_ = os.RemoveAll(filepath.Join(plan.gitDir, stagedFolder)) // the index still has it all
		}
		return DiscardResult{}, fault.Refuse("%s is kept: %w", plan.Dir, err).WithHint("mend that, as by making room with `handoff trash empty`, and run the command again")
	}
	for _, dir := range entry.Left {
		r.Notices = append(r.Notices, dir+" could not be deleted; remove it as the owner of its files")
	}
	_ = os.Remove(filepath.Join(r.commonDir, "worktrees")) // as git does after the last one
	r.detachModules(ctx, entry)
	return DiscardResult{Deleted: plan.caches, SetAside: append([]string{}, entry.Names...), Trash: entry.ID}, nil
}

// exportStaged writes out what is staged and neither committed nor on disk, since the index goes with the worktree.
func (r *Repo) exportStaged(ctx context.Context, plan removal) error {
	for name, staged := range plan.index {
		v := staged[0]
		if v.unmerged || v.mode == git.ModeSubmodule || plan.known.has(name, v.id) || isStored(filepath.Join(plan.Dir, name), staged) {
			continue
		}
		var content bytes.Buffer
		if err := r.git(r.Root).stream(ctx, &content, "cat-file", "blob", v.id); err != nil {
			return fmt.Errorf("read the staged %s: %w", name, err)
		}
		if content.Len() > 0 {
			if err := writeUnder(filepath.Join(plan.gitDir, stagedFolder), name, content.Bytes(), 0o600); err != nil {
				return fmt.Errorf("keep the staged %s: %w", name, err)
			}
		}
	}
	return nil
}

func writeUnder(dir, name string, data []byte, mode os.FileMode) error {
	file := filepath.Join(dir, name)
	if err := os.MkdirAll(filepath.Dir(file), 0o755); err != nil {
		return err
	}
	return files.Write(file, data, mode)
}

// detachModules lets git open the submodule repositories in the trash, whose settings name a working tree that is gone.
func (r *Repo) detachModules(ctx context.Context, entry trash.Entry) {
	if entry.ID == "" {
		return
	}
	for _, m := range modulesOf(filepath.Join(entry.Dir, trash.Git)) {
		_, _ = r.git(r.Root).run(ctx, "config", "--file", filepath.Join(m.gitDir, "config"), "--unset", "core.worktree") // it may not be set
	}
}

// setAside copies files of the folder from to the trash before they are overwritten. They belong in the worktree at dir.
func (r *Repo) setAside(from, dir string, paths []string, why string) error {
	if len(paths) == 0 {
		return nil
	}
	entry, err := r.trashBin().Copy(why, from, dir, paths)
	if err != nil {
		return fault.Refuse("cannot set %s aside: %w", Abbreviate(paths), err).WithHint("mend that, as by making room with `handoff trash empty`, and run the command again")
	}
	r.Notices = append(r.Notices, fmt.Sprintf("%s: set aside in the trash: %s. `%s --to DIR` brings that back.", why, Abbreviate(paths), trash.RestoreCommand(entry.ID)))
	return nil
}
