package tasklane

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
)

// Diff returns the task's own change as a patch: what landed, else what awaits a verdict, else what its lane or its kept
// branch holds. It is empty for a task that has not started, and is not cleared of secrets.
func Diff(ctx context.Context, r *delivery.Request, root string, t *task.Task) (string, error) {
	if t.Lane.Base == "" {
		return "", nil
	}
	w, err := open(ctx, r, root, t)
	if err != nil {
		return "", err
	}
	g := git.Repo{Dir: w.repo.Root}
	if t.State == task.Done && t.Commit != "" {
		before, after := w.landedChange(ctx)
		return patch(ctx, g, before, after)
	}
	isWithWorker := t.Stage == task.StageWork || t.Stage == task.StageCheck || !t.IsOpen()
	if !isWithWorker && t.Checked.Commit != "" {
		return patch(ctx, g, t.Checked.Base, t.Checked.Commit)
	}
	if l, ok := w.findLane(); ok {
		return w.diffOfLane(ctx, l)
	}
	head := w.repo.KeptWork(ctx, t.ID, t.Lane.Name)
	if head = cmp.Or(head, t.Checked.Commit); head == "" {
		return "", nil
	}
	base, err := w.ownBase(ctx, head)
	if err != nil {
		return "", err
	}
	return patch(ctx, g, base, head)
}

// landedChange returns the two commits between which a done task's change lies.
func (w *work) landedChange(ctx context.Context) (before, after string) {
	t := w.task
	madeOneCommit := w.options.Land == task.LandMerge || w.options.Land == task.LandSquash
	if madeOneCommit && t.Commit != t.Checked.Commit {
		// Git prunes the commit some weeks after a rebase of the branch.
		if parent, _ := (git.Repo{Dir: w.repo.Root}).Resolve(ctx, t.Commit+"^"); parent != "" {
			return parent, t.Commit
		}
	}
	return t.Checked.Base, t.Checked.Commit
}

// diffOfLane includes what is uncommitted, and changes nothing in the repository.
func (w *work) diffOfLane(ctx context.Context, l lane.Lane) (string, error) {
	base, err := w.ownBase(ctx, cmp.Or(l.Merging(), l.Head))
	if err != nil {
		return "", err
	}
	noWork, err := w.repo.NoWork(ctx, l)
	if err != nil {
		return "", err
	}
	private, err := git.OpenPrivate(ctx, l.Dir, "")
	if err != nil {
		return "", fmt.Errorf("read the lane %s: %w", l.Name, err)
	}
	defer private.Close()
	literal := strings.NewReplacer(`\`, `\\`, "*", `\*`, "?", `\?`, "[", `\[`)
	for i, name := range noWork {
		noWork[i] = "/" + literal.Replace(name)
	}
	tree, _, err := private.Snapshot(ctx, noWork)
	if err != nil {
		return "", fmt.Errorf("read the lane %s: %w", l.Name, err)
	}
	return patch(ctx, private.Repo, base, tree)
}

// patch uses git's plumbing, which none of the person's settings for diffs can change.
func patch(ctx context.Context, g git.Repo, before, after string) (string, error) {
	var out strings.Builder
	if err := g.Pipe(ctx, nil, &out, "diff-tree", "-r", "--patch", "--find-renames", before, after, "--"); err != nil {
		return "", fault.Refuse("git cannot show the task's change: %w", err).
			WithHint("look for it with `git log`; its commits may have been rewritten and pruned")
	}
	return out.String(), nil
}
