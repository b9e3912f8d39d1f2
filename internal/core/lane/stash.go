package lane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// stashFolder, in a worktree's git directory, has copies of its uncommitted files while a merge runs there.
const stashFolder = "handoff-aside"

// blockedError is uncommitted work that keeps a merge from starting. Its state is Dirty or Conflict.
type blockedError struct {
	state string
	files []string
}

func (o *blockedError) Error() string {
	if o.state == Conflict {
		return "these uncommitted decisions conflict with the incoming changes: " + Abbreviate(o.files)
	}
	return "what is uncommitted here would be overwritten: " + Abbreviate(o.files)
}

func (o *blockedError) refuse(l Lane) error {
	return fault.Refuse("%s is as it was, since %w", l.Dir, o).WithHint("commit that or move it away, and run the command again")
}

// aside runs a fast-forward to commit as update does.
func (r *Repo) aside(ctx context.Context, l Lane, c Changes, commit string, merge func() error) error {
	return r.mergeWithStash(ctx, l, c, pendingUpdate{Commit: commit}, merge)
}

// mergeWithStash runs a merge in a worktree with its uncommitted briefs and decisions out of the way, and then puts them back.
// The merge happens whole or not at all: what a failure leaves is undone at once, and what a kill leaves by the next recover.
func (r *Repo) mergeWithStash(ctx context.Context, l Lane, c Changes, p pendingUpdate, merge func() error) (err error) {
	if l.isInterrupted() {
		return fault.Refuse("an interrupted merge in %s could not be taken back", l.Dir).WithHint("mend what the warning names, and run `handoff sync`")
	}
	g := r.git(l.Dir).withoutHooks()
	if p.Head, err = g.Resolve(ctx, "HEAD"); err != nil {
		return err
	}
	held, cleared, err := r.planStash(ctx, l, c, &p)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	p.Time = time.Now().Add(-time.Second) // the clock of a file system lags a little
	if err := p.write(l); err != nil {
		return err
	}
	err = stashFiles(l, held)
	if err == nil {
		err = g.reset(ctx, cleared, nil)
	}
	if err == nil {
		err = merge()
		p.Begun = true
	}
	_, settleErr := r.finishOrUndo(ctx, l, p)
	return errors.Join(err, settleErr)
}

// planStash refuses a merge that would harm uncommitted work, and notes in p what an undo must leave alone.
// It returns the files to hold a copy of, and those among them that must make way.
func (r *Repo) planStash(ctx context.Context, l Lane, c Changes, p *pendingUpdate) (held, cleared []string, err error) {
	g := r.git(l.Dir).withoutHooks()
	changed, err := g.changedSince(ctx, p.Head, p.Commit)
	if err != nil {
		return nil, nil, err
	}
	index, err := g.indexVersions(ctx)
	if err != nil {
		return nil, nil, err
	}
	incoming, shown := setOf(changed), setOf(slices.Concat(c.Work, c.Decisions, c.Ours))
	atRisk := slices.DeleteFunc(slices.Sorted(maps.Keys(index)), func(file string) bool {
		exposed := incoming[file] || index[file][0].flagged
		return shown[file] || !exposed
	})
	hidden, err := g.editedFiles(ctx, index, atRisk)
	if err != nil {
		return nil, nil, err
	}
	lost, err := g.replacedSubmodules(ctx, index, changed, p.Commit)
	if err != nil {
		return nil, nil, err
	}
	if lost = append(lost, slices.DeleteFunc(slices.Clone(hidden), func(file string) bool { return !incoming[file] })...); len(lost) > 0 {
		return nil, nil, (&blockedError{Dirty, lost}).refuse(l)
	}
	// A merge that fails resets the whole worktree, edits that were hidden from git included.
	for _, file := range slices.Concat(hidden, c.Ours, c.Decisions) {
		if info, err := os.Lstat(filepath.Join(l.Dir, file)); err != nil || !info.Mode().IsRegular() {
			continue
		}
		if incoming[file] {
			cleared = append(cleared, file)
		}
		if incoming[file] || len(index[file]) > 0 {
			held = append(held, file)
		}
	}
	p.Untouched = slices.Clone(c.Work)
	for _, file := range changed {
		untracked := len(index[file]) == 0 && files.Exists(filepath.Join(l.Dir, file))
		if untracked && !slices.Contains(cleared, file) {
			p.Untouched = append(p.Untouched, file)
		}
	}
	return held, cleared, r.checkDecisionsMerge(ctx, l, *p, cleared, index)
}

// replacedSubmodules returns the submodules whose folders hold something, and in whose place commit has a file or a plain folder.
// Git would write over them without a look.
func (g gitRunner) replacedSubmodules(ctx context.Context, index versions, changed []string, commit string) (replaced []string, err error) {
	for _, name := range changed {
		if !index.isSubmodule(name) {
			continue
		}
		entry, err := g.run(ctx, "--literal-pathspecs", "ls-tree", commit, "--", name)
		if err != nil {
			return nil, err
		}
		contents, _ := os.ReadDir(filepath.Join(g.Dir, name)) // it may not be checked out
		if len(contents) > 0 && entry != "" && !strings.HasPrefix(entry, git.ModeSubmodule) {
			replaced = append(replaced, name+"/")
		}
	}
	return replaced, nil
}

// checkDecisionsMerge refuses if a decision's uncommitted edit could not be merged with the incoming one, or if a third version is staged.
func (r *Repo) checkDecisionsMerge(ctx context.Context, l Lane, p pendingUpdate, cleared []string, index versions) error {
	g := r.git(l.Dir).withoutHooks()
	var conflicts []string
	for _, file := range cleared {
		if !isDecision(file) {
			continue
		}
		shared, err := g.MergeBase(ctx, p.Head, p.Commit)
		if err != nil {
			return err
		}
		edited, err := os.ReadFile(filepath.Join(l.Dir, file))
		if err != nil {
			return fmt.Errorf("read the decision: %w", err)
		}
		if len(index[file]) > 0 {
			if staged := g.content(ctx, "", file); !bytes.Equal(staged, edited) && !bytes.Equal(staged, g.content(ctx, p.Head, file)) {
				return (&blockedError{Dirty, []string{file}}).refuse(l)
			}
		}
		if _, ok := g.mergeText(ctx, edited, g.content(ctx, shared, file), g.content(ctx, p.Commit, file)); !ok {
			conflicts = append(conflicts, file)
		}
	}
	if len(conflicts) > 0 {
		return (&blockedError{Conflict, conflicts}).refuse(l)
	}
	return nil
}

// content returns a file as a checkout of the commit would write it, or of the index for "". It is nil if there is none.
func (g gitRunner) content(ctx context.Context, commit, file string) []byte {
	var out bytes.Buffer
	if g.stream(ctx, &out, "cat-file", "--filters", commit+":"+file) != nil {
		return nil
	}
	return out.Bytes()
}

// mergeText merges two edits of base. It reports false if they conflict, or if git cannot tell.
func (g gitRunner) mergeText(ctx context.Context, ours, base, theirs []byte) ([]byte, bool) {
	if bytes.Equal(base, theirs) || bytes.Equal(ours, theirs) {
		return ours, true
	}
	scratch, err := tempDir("handoff-text-")
	if err != nil {
		return nil, false
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	args := []string{"merge-file", "--stdout"}
	for i, text := range [][]byte{ours, base, theirs} {
		file := filepath.Join(scratch, fmt.Sprint(i))
		if os.WriteFile(file, text, 0o600) != nil {
			return nil, false
		}
		args = append(args, file)
	}
	var merged bytes.Buffer
	err = g.stream(ctx, &merged, args...)
	return merged.Bytes(), err == nil
}

func stashFiles(l Lane, names []string) error {
	for _, name := range names {
		copied := filepath.Join(l.gitDir, stashFolder, name)
		err := os.MkdirAll(filepath.Dir(copied), 0o700)
		if err == nil {
			err = files.Copy(filepath.Join(l.Dir, name), copied)
		}
		if err != nil {
			return fault.Refuse("cannot keep a copy of %s: %w", name, err).WithHint("check that the disk has room")
		}
	}
	return nil
}

// unstash returns the held files to the worktree. One that cannot go back without overwriting other work goes to the trash.
func (r *Repo) unstash(ctx context.Context, l Lane, p pendingUpdate) error {
	store := filepath.Join(l.gitDir, stashFolder)
	if !files.Exists(store) {
		return nil
	}
	var displaced []string
	err := fs.WalkDir(os.DirFS(store), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasSuffix(name, ".handoff-tmp") {
			return err
		}
		back, err := r.unstashFile(ctx, l, p, name)
		if !back {
			displaced = append(displaced, name)
		}
		return err
	})
	if err != nil {
		return fault.Refuse("cannot put back the files that lie in %s: %w", store, err).WithHint("check that the disk has room, and run `handoff sync`")
	}
	if err := r.setAside(store, l.Dir, displaced, "uncommitted before a merge in the lane "+l.Name); err != nil {
		return err
	}
	return os.RemoveAll(store)
}

func (r *Repo) unstashFile(ctx context.Context, l Lane, p pendingUpdate, name string) (bool, error) {
	g, copied, file := r.git(l.Dir).withoutHooks(), filepath.Join(l.gitDir, stashFolder, name), filepath.Join(l.Dir, name)
	if files.Equal(copied, file) {
		return true, nil
	}
	info, err := os.Lstat(copied)
	if err != nil {
		return false, err
	}
	// The merge may have put a link or a folder in its place.
	there, err := os.Lstat(file)
	missing := errors.Is(err, fs.ErrNotExist)
	plainFile := err == nil && there.Mode().IsRegular()
	if !missing && !plainFile {
		return false, nil
	}
	if !info.Mode().IsRegular() || !files.Within(l.Dir, file) {
		return false, nil
	}
	held, err := os.ReadFile(copied)
	if err != nil {
		return false, err
	}
	if plainFile {
		now, err := os.ReadFile(file)
		if err != nil {
			return false, err
		}
		ok := p.Head != "" // without it, nothing is known of the merge
		if ok && isDecision(name) {
			held, ok = g.mergeText(ctx, held, g.content(ctx, p.Head, name), now)
		} else if ok {
			ok = bytes.Equal(now, g.content(ctx, "HEAD", name))
		}
		if !ok {
			return false, nil
		}
	}
	return true, writeUnder(l.Dir, name, held, info.Mode().Perm())
}

// reset makes the files as HEAD has them, and for indexOnly just their index entries. The caller has made sure that nothing is lost.
func (g gitRunner) reset(ctx context.Context, names, indexOnly []string) error {
	if len(names)+len(indexOnly) == 0 {
		return nil
	}
	staged, err := g.stagedFiles(ctx)
	if err != nil {
		return err
	}
	concerned := setOf(slices.Concat(names, indexOnly))
	if staged = slices.DeleteFunc(staged, func(name string) bool { return !concerned[name] }); len(staged) > 0 {
		if err := g.feedPaths(ctx, staged, "--literal-pathspecs", "reset", "--quiet", "HEAD", "--pathspec-from-file=-", "--pathspec-file-nul"); err != nil {
			return err
		}
	}
	for _, name := range names {
		file := filepath.Join(g.Dir, name)
		if !files.Exists(file) {
			continue
		}
		if err := os.Remove(file); err != nil {
			return fault.Refuse("cannot reset %s: %w", name, err).WithHint("make its folder writable")
		}
		for dir := filepath.Dir(file); dir != g.Dir && os.Remove(dir) == nil; {
			dir = filepath.Dir(dir)
		}
	}
	index, err := g.indexVersions(ctx)
	if err != nil {
		return err
	}
	missing := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return len(index[name]) == 0 || index[name][0].sparse || index[name][0].mode == git.ModeSubmodule || files.Exists(filepath.Join(g.Dir, name))
	})
	if len(missing) == 0 {
		return nil
	}
	return g.feedPaths(ctx, missing, "checkout-index", "-z", "--stdin")
}

// stagedFiles lists the files whose index entries differ from HEAD, unmerged ones included.
func (g gitRunner) stagedFiles(ctx context.Context) ([]string, error) {
	return g.paths(ctx, "diff-index", "--cached", "--name-only", "-z", "--ignore-submodules=none", "HEAD", "--")
}
