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

// Discarded is what became of the files that were not in git when their worktree was removed.
type Discarded struct {
	Deleted  []string `json:"deleted"`   // caches, proved by their own mark
	SetAside []string `json:"set_aside"` // all the rest
	Trash    string   `json:"trash"`     // the entry of the trash that holds those
}

// Notice says what was set aside and how to get it back. It is empty if nothing was.
func (d Discarded) Notice() string {
	if d.Trash == "" {
		return ""
	}
	return fmt.Sprintf("Set aside in the trash: %s. `%s` brings that back.", Abbreviate(d.SetAside), trash.RestoreCommand(d.Trash))
}

func (s *Repo) bin() trash.Bin { return trash.In(s.Home.Dir) }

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
func (s *Repo) discard(ctx context.Context, l Lane, why string) (Discarded, error) {
	ctx = context.WithoutCancel(ctx)
	l.gitDir = s.gitDirFor(l.Dir)
	var commits []string
	if l.gitDir != "" {
		if head, _ := s.gitOnly(l.gitDir).Resolve(ctx, "HEAD"); head != "" { // a half-made worktree has none
			l.Head = head
		}
	}
	if !l.unborn() {
		commits = append(commits, l.Head)
	}
	r, err := s.planRemoval(ctx, l, commits, true)
	if err != nil {
		return Discarded{}, err
	}
	return s.carryOut(ctx, r, trash.NewID(time.Now()), why)
}

// gitDirFor finds the git directory of a linked worktree from either end of their link.
func (s *Repo) gitDirFor(dir string) string {
	if to, ok := git.Link(dir); ok && files.Same(filepath.Dir(to), filepath.Join(s.common, "worktrees")) && files.Exists(to) {
		return to
	}
	return s.gitDirOf(files.Real(dir))
}

// planRemoval changes nothing. Where git cannot answer, nothing is proved and the files are kept.
// With copies, the files and submodule repositories that are only copies of the main worktree's are disposable.
func (s *Repo) planRemoval(ctx context.Context, l Lane, commits []string, copies bool) (removal, error) {
	r := removal{Lane: l, caches: []string{}}
	if files.Within(l.Dir, s.Root) || files.Within(l.Dir, s.common) {
		return r, fault.Refuse("%s holds the repository itself, and cannot be removed", l.Dir).WithHint("name another lane; `handoff lane list` shows them")
	}
	r.known, _ = s.git(s.Root).committed(ctx, commits...)
	if l.gitDir != "" {
		r.index, _ = s.gitOnly(l.gitDir).indexed(ctx) // a half-made worktree has none
	}
	// A folder in which something is staged is no cache, whatever its mark.
	for name := range r.index {
		if _, committed := r.known[name]; !committed {
			r.known[name] = nil
		}
	}
	// The folder may by now be another repository's, and is then left alone.
	there, _ := gitDirsAt(l.Dir)
	foreign := there != "" && !files.Same(there, l.gitDir)
	if info, err := os.Lstat(l.Dir); err == nil && info.IsDir() && !foreign {
		r.folders = append(r.folders, trash.Folder{Place: trash.Files, Path: l.Dir, Disposable: s.disposable(ctx, &r, "", r.known, copies)})
	}
	if l.gitDir != "" {
		r.folders = append(r.folders, trash.Folder{Place: trash.Git, Path: l.gitDir, Holding: s.common, Disposable: s.bookkeeping(ctx, l.gitDir, copies)})
	}
	return r, ctx.Err()
}

// disposable lists what may be deleted of the checkout at prefix, which is the worktree itself or one of its submodules.
func (s *Repo) disposable(ctx context.Context, r *removal, prefix string, known versions, copies bool) []trash.Disposable {
	in := s.git(filepath.Join(r.Dir, prefix)).quiet()
	inv := takeInventory(in.Dir, known)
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
			return isStored(inv.full(name), known[name]) || s.sameInMain(r.Lane, prefix+name) || in.isCheckout(ctx, name, known[name])
		})
	}
	for _, name := range inv.loose {
		offer(name, func() bool { return copies && s.sameInMain(r.Lane, prefix+name) })
	}
	for _, name := range inv.caches {
		found = append(found, trash.Disposable{Path: prefix + strings.TrimSuffix(name, "/")})
		r.caches = append(r.caches, prefix+name)
	}
	for _, name := range inv.submodules {
		// One whose repository lies anywhere else is kept whole.
		if gitDir, _ := gitDirsAt(inv.full(name)); gitDir != "" && r.gitDir != "" && files.Within(r.gitDir, gitDir) {
			inner := s.git(inv.full(name)).quiet()
			if committed, err := inner.committed(ctx, "HEAD"); err == nil && !inner.hasStaged(ctx) {
				found = append(found, s.disposable(ctx, r, prefix+name+"/", committed, copies)...)
			}
		}
	}
	return found
}

func (d door) hasStaged(ctx context.Context) bool {
	staged, err := d.staged(ctx)
	return err != nil || len(staged) > 0
}

// bookkeeping lists what may be deleted of a worktree's git directory: all that holds no work.
func (s *Repo) bookkeeping(ctx context.Context, gitDir string, copies bool) (found []trash.Disposable) {
	kept := []string{stagedFolder, heldFolder}
	worked := func(m module) bool {
		in := s.gitOnly(m.gitDir)
		made, _ := in.madeHere(ctx)
		return len(made) > 0 || in.hasStaged(ctx) || s.hasOwnCommits(ctx, m.gitDir)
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

// carryOut is the one place where a worktree is removed. If it fails, the worktree is as it was.
func (s *Repo) carryOut(ctx context.Context, r removal, id, why string) (Discarded, error) {
	if len(r.folders) == 0 {
		return Discarded{Deleted: r.caches, SetAside: []string{}}, nil
	}
	var entry trash.Entry
	issue := ""
	err := s.unloadIndex(ctx, r)
	if there, _ := gitDirsAt(r.Dir); err == nil && there != "" && files.Same(there, r.gitDir) {
		issue = Issue(r.Dir)
		err = SetIssue(r.Dir, "") // a copy of the mark lies outside the worktree
	}
	if err == nil {
		entry, err = s.bin().Remove(id, why, r.folders...)
	}
	if err != nil {
		if issue != "" {
			err = errors.Join(err, SetIssue(r.Dir, issue))
		}
		if r.gitDir != "" {
			_ = os.RemoveAll(filepath.Join(r.gitDir, stagedFolder)) // the index still has it all
		}
		return Discarded{}, fault.Refuse("%s is kept: %w", r.Dir, err).WithHint("mend that, as by making room with `handoff trash empty`, and run the command again")
	}
	for _, dir := range entry.Left {
		s.Notices = append(s.Notices, dir+" could not be deleted; remove it as the owner of its files")
	}
	_ = os.Remove(filepath.Join(s.common, "worktrees")) // as git does after the last one
	s.freeModules(ctx, entry)
	return Discarded{Deleted: r.caches, SetAside: append([]string{}, entry.Names...), Trash: entry.ID}, nil
}

// unloadIndex writes out what is staged and neither committed nor on disk, since the index goes with the worktree.
func (s *Repo) unloadIndex(ctx context.Context, r removal) error {
	for name, staged := range r.index {
		v := staged[0]
		if v.unmerged || v.mode == git.ModeSubmodule || r.known.has(name, v.id) || isStored(filepath.Join(r.Dir, name), staged) {
			continue
		}
		var content bytes.Buffer
		if err := s.git(s.Root).stream(ctx, &content, "cat-file", "blob", v.id); err != nil {
			return fmt.Errorf("read the staged %s: %w", name, err)
		}
		if content.Len() > 0 {
			if err := writeUnder(filepath.Join(r.gitDir, stagedFolder), name, content.Bytes(), 0o600); err != nil {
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

// freeModules lets git open the submodule repositories in the trash, whose settings name a working tree that is gone.
func (s *Repo) freeModules(ctx context.Context, entry trash.Entry) {
	if entry.ID == "" {
		return
	}
	for _, m := range modulesOf(filepath.Join(entry.Dir, trash.Git)) {
		_, _ = s.git(s.Root).run(ctx, "config", "--file", filepath.Join(m.gitDir, "config"), "--unset", "core.worktree") // it may not be set
	}
}

// setAside copies files of the folder from to the trash before they are overwritten. They belong in the worktree at dir.
func (s *Repo) setAside(from, dir string, paths []string, why string) error {
	if len(paths) == 0 {
		return nil
	}
	entry, err := s.bin().Copy(why, from, dir, paths)
	if err != nil {
		return fault.Refuse("cannot set %s aside: %w", Abbreviate(paths), err).WithHint("mend that, as by making room with `handoff trash empty`, and run the command again")
	}
	s.Notices = append(s.Notices, fmt.Sprintf("%s: set aside in the trash: %s. `%s --to DIR` brings that back.", why, Abbreviate(paths), trash.RestoreCommand(entry.ID)))
	return nil
}
