package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
)

// build returns the merge commit if it passes the hooks and the gate. It works in a temporary worktree.
func (r *Repo) build(ctx context.Context, l Lane, base Branch, opts MergeOptions, m *MergeResult) (string, error) {
	// The hooks are the main worktree's, so that a lane cannot change what checks it.
	var hooks git.Hooks
	if !opts.NoVerify {
		var err error
		if hooks, err = r.mainHooks(ctx); err != nil {
			return "", err
		}
	}
	var commit string
	err := r.inScratch(ctx, l.Name, base.Commit, func(w scratch) (err error) {
		b := builder{repo: r, lane: l, base: base, opts: opts, result: m, w: w, hooks: hooks}
		commit, err = b.run(ctx)
		return err
	})
	return commit, err
}

func (b *builder) run(ctx context.Context) (string, error) {
	if err := b.merge(ctx); err != nil {
		return "", err
	}
	if b.repo.Settings.Gate != "" || slices.ContainsFunc(commitHooks, b.hooks.Has) {
		if err := b.setUp(ctx); err != nil {
			return "", err
		}
	}
	commit, err := b.commit(ctx)
	if err != nil {
		return "", err
	}
	if err := b.runGate(ctx); err != nil {
		return "", err
	}
	return commit, b.checkCommits(ctx)
}

const skipHooksHint = "the user can skip the hooks with --no-verify"

// builder is one merge on its way through the temporary worktree.
type builder struct {
	repo   *Repo
	lane   Lane
	base   Branch
	opts   MergeOptions
	result *MergeResult
	w      scratch
	hooks  git.Hooks
	notes  []string // They name what the set-up left out, which may be why something fails.
}

func (b *builder) merge(ctx context.Context) error {
	message := fmt.Sprintf("Merge %s into %s", cmp.Or(b.lane.Branch, b.lane.Name), b.base.Name)
	if b.result.Issue != "" {
		message += " (#" + b.result.Issue + ")"
	}
	conflicts, err := b.repo.beginMerge(ctx, b.w.Root, b.lane.Head, "--no-ff", cmp.Or(b.opts.Message, message))
	if len(conflicts) > 0 {
		return fault.Refuse("the lane %s conflicts with %s in: %s", b.lane.Name, b.base.Name, Abbreviate(conflicts)).
			WithHint("%s is as it was; in the lane, run `%s`, resolve and commit, then merge again",
				b.base.Name, plain.Shell("git", "merge", b.base.Name))
	}
	return gitRefusal(err, "git cannot merge the lane %s", b.lane.Name)
}

// setUp gives the merged tree what a lane has, before any hook needs it.
func (b *builder) setUp(ctx context.Context) error {
	b.w.hookDue = b.w.hookDue && !b.opts.NoVerify
	notes, o, err := b.repo.setUpScratch(ctx, b.w, b.opts.Output)
	b.notes = notes
	if err == nil && o.Exit != 0 {
		return b.failed(KindSetup, o)
	}
	return err
}

// commit shows the hooks all that the lane brings, since it may hold commits that they never saw.
func (b *builder) commit(ctx context.Context) (string, error) {
	err := b.repo.commitMerge(ctx, b.w.Worktree, b.hooks, "pre-merge-commit", "pre-commit")
	if refused, ok := errors.AsType[*hookError](err); ok {
		return "", fault.Refuse("on %s merged with %s, %w", b.base.Name, b.lane.Name, refused).
			WithHint("%s is as it was; mend it in the lane, or have lane_setup install what the hook needs; %s", b.base.Name, skipHooksHint)
	}
	if err != nil {
		return "", gitRefusal(err, "git cannot commit the merge of the lane %s", b.lane.Name)
	}
	return b.repo.git(b.w.Root).run(ctx, "rev-parse", "HEAD")
}

func (b *builder) runGate(ctx context.Context) error {
	r := b.repo
	o, err := RunGateShownIn(ctx, "", r.Home, r.Settings, b.w.Root, r.commandEnv(b.w.name), b.opts.Output)
	b.result.Gate = o.Command
	if err != nil {
		return err
	}
	if o.Exit != 0 {
		return b.failed("gate", o)
	}
	return nil
}

func (b *builder) failed(what string, o Outcome) error {
	cause := fmt.Sprintf("the %s `%s` exited %d on %s merged with %s, which changes: %s%s",
		what, o.Command, o.Exit, b.base.Name, b.lane.Name, Abbreviate(b.result.Files), o.tailUnlessShown(b.opts.Output))
	return fault.Refuse("%s", strings.Join(append([]string{cause}, b.notes...), "\n")).
		WithHint("%s is as it was; run `handoff sync %s`, mend it in the lane, commit, and merge again", b.base.Name, b.lane.Name)
}

// checkCommits runs the hooks on each commit that was made without them. It comes last, because it moves the worktree.
func (b *builder) checkCommits(ctx context.Context) error {
	if !b.hooks.Has("pre-commit") && !b.hooks.Has("commit-msg") {
		return nil
	}
	commits, err := b.repo.uncheckedCommits(ctx, b.base.Commit, b.lane.Head)
	if err != nil {
		return err
	}
	for _, commit := range commits {
		err := b.repo.checkCommit(ctx, b.w.Worktree, b.hooks, commit)
		if refused, ok := errors.AsType[*hookError](err); ok {
			return fault.Refuse("on the commit %s, which was made from a sandbox without hooks, %w", ShortCommit(commit), refused).
				WithHint("%s is as it was; in the lane, run `git reset --soft %s^`, mend it and commit again; %s",
					b.base.Name, ShortCommit(commit), skipHooksHint)
		}
		if err != nil {
			return err
		}
	}
	return nil
}
