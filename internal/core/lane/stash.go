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
	"strconv"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// stashFolder, in a worktree's git directory, has copies of its uncommitted files while a merge runs there.
// Git's own stash is not used, because all worktrees share it.
const stashFolder = "handoff-aside"

// blockedError is uncommitted work that keeps a merge from starting.
type blockedError struct {
	state string // It is Dirty or Conflict.
	files []string
}

func (e *blockedError) Error() string {
	if e.state == Conflict {
		return "these uncommitted decisions conflict with the incoming changes: " + Abbreviate(e.files)
	}
	return "what is uncommitted here would be overwritten: " + Abbreviate(e.files)
}

// refuseBlocked returns a refusal that wraps a blockedError.
func refuseBlocked(l Lane, state string, names []string) error {
	return fault.Refuse("%s is as it was, since %w", l.Dir, &blockedError{state, names}).
		WithHint("commit that or move it away, and run the command again")
}

// stashPlan says what happens to a worktree's uncommitted files around a merge.
type stashPlan struct {
	copied    []string // These are copied to the stash, and put back afterwards.
	cleared   []string // These are among the copied, and make way for incoming versions.
	untouched []string // Git will not write these, so an undo must leave them alone.
}

// mergeWithStash runs a merge in a worktree with its uncommitted briefs and decisions out of the way, and then puts them back.
// The merge happens whole or not at all. What a failure leaves is undone at once, and what a kill leaves is undone by recoverMerges.
func (r *Repo) mergeWithStash(ctx context.Context, l Lane, c Changes, p pendingUpdate, merge func() error) error {
	if l.isInterrupted() {
		return fault.Refuse("an interrupted merge in %s could not be taken back", l.Dir).
			WithHint("mend what the warning names, and run `handoff sync`")
	}
	plan, err := r.planStash(ctx, l, c, p)
	if err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	p.Untouched = plan.untouched
	p.Time = time.Now().Add(-time.Second) // The clock of a file system lags a little.
	if err := p.write(l); err != nil {
		return err
	}
	if err := r.stash(ctx, l, plan); err != nil {
		_, undoErr := r.finishOrUndo(ctx, l, p)
		return errors.Join(err, undoErr)
	}
	mergeErr := merge()
	p.Begun = true
	if mergeErr == nil {
		return r.finishUpdate(ctx, l, p)
	}
	_, finishErr := r.finishOrUndo(ctx, l, p)
	return errors.Join(mergeErr, finishErr)
}

// planStash refuses a merge that would harm uncommitted work, and otherwise says which files to stash.
func (r *Repo) planStash(ctx context.Context, l Lane, c Changes, p pendingUpdate) (stashPlan, error) {
	g := r.git(l.Dir).withoutHooks()
	var changed []string
	var comparing errgroup.Group
	comparing.Go(func() (err error) {
		changed, err = g.changedSince(ctx, p.Head, p.Commit)
		return err
	})
	index, indexErr := g.indexVersions(ctx)
	if err := comparing.Wait(); err != nil {
		return stashPlan{}, err
	}
	if indexErr != nil {
		return stashPlan{}, indexErr
	}
	incoming := setOf(changed)
	hidden, err := g.hiddenEdits(ctx, index, c, incoming)
	if err != nil {
		return stashPlan{}, err
	}
	replaced, err := g.replacedSubmodules(ctx, index, changed, p.Commit)
	if err != nil {
		return stashPlan{}, err
	}
	if lost := slices.Concat(replaced, within(hidden, incoming)); len(lost) > 0 {
		return stashPlan{}, refuseBlocked(l, Dirty, lost)
	}
	plan := stashPlan{untouched: slices.Clone(c.Work)}
	for _, file := range slices.Concat(hidden, c.Ours, c.Decisions) {
		if !isRegularFile(filepath.Join(l.Dir, file)) {
			continue
		}
		if incoming[file] {
			plan.cleared = append(plan.cleared, file)
		}
		// A merge that fails resets every tracked file, edits that were hidden from git included.
		if incoming[file] || len(index[file]) > 0 {
			plan.copied = append(plan.copied, file)
		}
	}
	for _, file := range changed {
		untracked := len(index[file]) == 0 && files.Exists(filepath.Join(l.Dir, file))
		if untracked && !slices.Contains(plan.cleared, file) {
			plan.untouched = append(plan.untouched, file)
		}
	}
	return plan, r.checkDecisionsMerge(ctx, l, p, plan.cleared, index)
}

// hiddenEdits returns the edited files that git status does not show, among the incoming ones and those with an index flag.
func (g gitRunner) hiddenEdits(ctx context.Context, index versions, shown Changes, incoming map[string]bool) ([]string, error) {
	var atRisk []string
	for _, file := range without(slices.Sorted(maps.Keys(index)), setOf(shown.all())) {
		if incoming[file] || index[file][0].flagged {
			atRisk = append(atRisk, file)
		}
	}
	return g.editedFiles(ctx, index, atRisk)
}

// replacedSubmodules returns the submodules whose folders hold something, and in whose place commit has a file or a plain folder.
// Git would overwrite them without checking.
func (g gitRunner) replacedSubmodules(ctx context.Context, index versions, changed []string, commit string) ([]string, error) {
	var replaced []string
	for _, name := range changed {
		if !index.isSubmodule(name) {
			continue
		}
		entry, err := g.run(ctx, "--literal-pathspecs", "ls-tree", commit, "--", name)
		if err != nil {
			return nil, err
		}
		contents, _ := os.ReadDir(filepath.Join(g.Dir, name)) // The submodule may not be checked out.
		if len(contents) > 0 && entry != "" && !strings.HasPrefix(entry, git.ModeSubmodule) {
			replaced = append(replaced, name+"/")
		}
	}
	return replaced, nil
}

// checkDecisionsMerge refuses if a decision's uncommitted edit conflicts with the incoming one, or if a third version is staged.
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
			staged := g.content(ctx, "", file)
			if !bytes.Equal(staged, edited) && !bytes.Equal(staged, g.content(ctx, p.Head, file)) {
				return refuseBlocked(l, Dirty, []string{file})
			}
		}
		if _, ok := g.mergeText(ctx, edited, g.content(ctx, shared, file), g.content(ctx, p.Commit, file)); !ok {
			conflicts = append(conflicts, file)
		}
	}
	if len(conflicts) > 0 {
		return refuseBlocked(l, Conflict, conflicts)
	}
	return nil
}

// mergeText merges two edits of base. It reports false if they conflict, or if git cannot tell.
func (g gitRunner) mergeText(ctx context.Context, ours, base, theirs []byte) ([]byte, bool) {
	if bytes.Equal(base, theirs) || bytes.Equal(ours, theirs) {
		return ours, true
	}
	tmp, err := tempDir("handoff-text-")
	if err != nil {
		return nil, false
	}
	defer func() { _ = os.RemoveAll(tmp) }()
	args := []string{"merge-file", "--stdout"}
	for i, text := range [][]byte{ours, base, theirs} {
		file := filepath.Join(tmp, strconv.Itoa(i))
		if os.WriteFile(file, text, 0o600) != nil {
			return nil, false
		}
		args = append(args, file)
	}
	var merged bytes.Buffer
	err = g.stream(ctx, &merged, args...)
	return merged.Bytes(), err == nil
}

// stash copies the planned files to the stash, and only then clears those that must make way.
func (r *Repo) stash(ctx context.Context, l Lane, plan stashPlan) error {
	for _, name := range plan.copied {
		if err := stashFile(l, name); err != nil {
			return fault.Refuse("cannot keep a copy of %s: %w", name, err).WithHint("check that the disk has room")
		}
	}
	return r.git(l.Dir).withoutHooks().reset(ctx, plan.cleared, nil)
}

func stashFile(l Lane, name string) error {
	stashed := filepath.Join(l.gitDir, stashFolder, name)
	if err := os.MkdirAll(filepath.Dir(stashed), 0o700); err != nil {
		return err
	}
	return files.Copy(filepath.Join(l.Dir, name), stashed)
}

// unstash returns the stashed files to the worktree. One that cannot go back without overwriting other work goes to the trash.
func (r *Repo) unstash(ctx context.Context, l Lane, p pendingUpdate) error {
	dir := filepath.Join(l.gitDir, stashFolder)
	if !files.Exists(dir) {
		return nil
	}
	var displaced []string
	err := fs.WalkDir(os.DirFS(dir), ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil {
			return err
		}
		if entry.IsDir() || strings.HasSuffix(name, ".handoff-tmp") {
			return nil
		}
		restored, err := r.unstashFile(ctx, l, p, name)
		if !restored {
			displaced = append(displaced, name)
		}
		return err
	})
	if err != nil {
		return fault.Refuse("cannot put back the files that lie in %s: %w", dir, err).
			WithHint("check that the disk has room, and run `handoff sync`")
	}
	if err := r.setAside(dir, l.Dir, displaced, "uncommitted before a merge in the lane "+l.Name); err != nil {
		return err
	}
	return os.RemoveAll(dir)
}

// unstashFile reports whether the stashed file is back in its place.
func (r *Repo) unstashFile(ctx context.Context, l Lane, p pendingUpdate, name string) (bool, error) {
	stashed, file := filepath.Join(l.gitDir, stashFolder, name), filepath.Join(l.Dir, name)
	if files.Equal(stashed, file) {
		return true, nil
	}
	info, err := os.Lstat(stashed)
	if err != nil {
		return false, err
	}
	// The merge may have put a link or a folder in the file's place.
	there, err := os.Lstat(file)
	missing := errors.Is(err, fs.ErrNotExist)
	plainFile := err == nil && there.Mode().IsRegular()
	if !missing && !plainFile {
		return false, nil
	}
	if !info.Mode().IsRegular() || !files.Within(l.Dir, file) {
		return false, nil
	}
	content, err := os.ReadFile(stashed)
	if err != nil {
		return false, err
	}
	if plainFile {
		current, err := os.ReadFile(file)
		if err != nil {
			return false, err
		}
		var ok bool
		if content, ok = r.git(l.Dir).withoutHooks().combine(ctx, p, name, content, current); !ok {
			return false, nil
		}
	}
	return true, writeUnder(l.Dir, name, content, info.Mode().Perm())
}

// combine returns what a file should hold, given its stashed and its current content. It reports false if one would be lost.
func (g gitRunner) combine(ctx context.Context, p pendingUpdate, name string, stashed, current []byte) ([]byte, bool) {
	switch {
	case p.Head == "": // Nothing is known of the merge.
		return nil, false
	case isDecision(name):
		return g.mergeText(ctx, stashed, g.content(ctx, p.Head, name), current)
	}
	return stashed, bytes.Equal(current, g.content(ctx, "HEAD", name))
}
