package lane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// Method is the form in which a Landing reaches the branch. Each adds one commit to its first-parent history.
type Method int

// The methods.
const (
	AsMerge Method = iota
	AsSquash
	// AsRevert takes back what changed from Before to Commit.
	AsRevert
)

// Landing is one exact commit on its way to the integration branch.
type Landing struct {
	// Key is fit for a file's name. Whatever is killed, landings with one key land once.
	Key string
	// Name is that of the lane which the work comes from.
	Name           string
	Commit, Before string
	Method         Method
	// Messages are tried in turn, until the hooks accept one.
	Messages []string
	Gates    Gates
}

// LandResult is the result of a Landing.
type LandResult struct {
	// Commit is empty for a revert that found nothing to take back.
	Commit string
	// Already says that the branch had it before this call.
	Already bool
	// Base is where the branch stood. It is also set with an error.
	Base Branch
}

// ConflictError names the files in which a landing conflicts with the branch.
type ConflictError struct{ Files []string }

func (e *ConflictError) Error() string { return "it conflicts in: " + Abbreviate(e.Files) }

// ErrMoved says that the integration branch got another commit while a merge was being tested.
var ErrMoved = errors.New("has moved meanwhile")

// Onto makes a branch the integration branch for all that r does. An empty name changes nothing.
func (r *Repo) Onto(branch string) {
	if branch != "" {
		r.Settings.IntegrationBranch = branch
	}
}

// landingNote holds the commit of a landing from before the branch moves.
func (r *Repo) landingNote(key string) string {
	return filepath.Join(r.commonDir, "handoff-landings", key)
}

// Land takes its turn among the merges, builds the landing's commit in a temporary worktree, runs the gates there, and only
// then moves the integration branch. It may fail with a ConflictError, a FailedError, an InTheWayError or ErrMoved.
func (r *Repo) Land(ctx context.Context, landing Landing) (LandResult, error) {
	lock, err := r.lockForMerge(ctx, landing.Gates.Output)
	if err != nil {
		return LandResult{}, err
	}
	defer lock.Close()
	base, err := r.Integration(ctx)
	if err != nil {
		return LandResult{}, err
	}
	r.clearLandingLock(ctx, landing, base)
	// Every other landing waits for this one, so git answers these questions side by side.
	var hooks git.Hooks
	var reads errgroup.Group
	reads.Go(func() error { return r.checkWayIsClear(ctx, landing, base) })
	reads.Go(func() (err error) {
		hooks, err = r.mainHooks(ctx)
		return err
	})
	earlier := r.landedBefore(ctx, landing, base)
	err = reads.Wait()
	if earlier != "" {
		return LandResult{Commit: earlier, Already: true, Base: base}, nil
	}
	result := LandResult{Base: base}
	if err != nil {
		return result, err
	}
	commit, err := r.buildLanding(ctx, landing, base, hooks)
	if err != nil {
		return result, err
	}
	if commit == "" {
		return LandResult{Already: true, Base: base}, nil
	}
	note := r.landingNote(landing.Key)
	if err := errors.Join(os.MkdirAll(filepath.Dir(note), 0o755), files.Write(note, []byte(commit), 0o644)); err != nil {
		return result, diskError(err, "%s is as it was, since the merge cannot be noted", base.Name)
	}
	if err := r.fastForward(ctx, base, commit); err != nil {
		// A hook or the tidying up may have failed after the branch had moved.
		if now, _ := r.git(r.Root).Resolve(context.WithoutCancel(ctx), "refs/heads/"+base.Name); now != commit {
			return result, r.explainRefusedLanding(ctx, landing, base, err)
		}
		r.Notices = append(r.Notices, err.Error())
	}
	r.forgetUnchecked(ctx, base.Commit, landing.Commit)
	result.Commit = commit
	return result, nil
}

// landedBefore returns the commit by which the branch has the work already: that of a killed landing, or the work's own
// if somebody has merged it by hand.
func (r *Repo) landedBefore(ctx context.Context, landing Landing, base Branch) string {
	noted, _ := os.ReadFile(r.landingNote(landing.Key)) // There is none before the first try.
	if len(noted) > 0 && r.Contains(ctx, base.Commit, string(noted)) {
		return string(noted)
	}
	if landing.Method != AsRevert && r.Contains(ctx, base.Commit, landing.Commit) {
		return landing.Commit
	}
	return ""
}

// Contains reports whether commit is in the history of head. One that git does not have is not.
func (r *Repo) Contains(ctx context.Context, head, commit string) bool {
	_, err := r.git(r.Root).run(ctx, "merge-base", "--is-ancestor", commit, head)
	return err == nil
}

// buildLanding returns the commit once it has passed the hooks and the gates.
func (r *Repo) buildLanding(ctx context.Context, landing Landing, base Branch, hooks git.Hooks) (commit string, err error) {
	err = r.inScratch(ctx, landing.Name, base.Commit, func(w scratch) error {
		if err := r.applyLanding(ctx, w, landing); err != nil {
			return err
		}
		if landing.Method == AsRevert && !r.git(w.Root).hasStaged(ctx) {
			return nil
		}
		if !landing.Gates.IsEmpty() || slices.ContainsFunc(commitHooks, hooks.Has) {
			if err := r.setUpForGates(ctx, w, landing.Gates); err != nil {
				return err
			}
		}
		checks := []string{"pre-commit"}
		if landing.Method == AsMerge {
			checks = []string{"pre-merge-commit", "pre-commit"}
		} else if err := os.RemoveAll(filepath.Join(w.GitDir, "MERGE_HEAD")); err != nil {
			return fmt.Errorf("make the merge a plain commit: %w", err)
		}
		if commit, err = r.commitStaged(ctx, w.Worktree, hooks, r.messagesFor(ctx, landing, hooks), checks...); err != nil {
			return gitRefusal(err, "git cannot commit the merge")
		}
		if _, err := r.runGates(ctx, w.Root, w.name, landing.Gates); err != nil || landing.Method != AsMerge {
			return err
		}
		unchecked, err := r.uncheckedCommits(ctx, base.Commit, landing.Commit)
		if err != nil {
			return err
		}
		for _, commit := range unchecked {
			if err := r.checkCommit(ctx, w.Worktree, hooks, commit); err != nil {
				return fmt.Errorf("on the commit %s, which was made without hooks, %w", ShortCommit(commit), hookFailure(err))
			}
		}
		return nil
	})
	return commit, err
}

// messagesFor adds, for a hook that may refuse the landing's own messages, one under the subject of the work's last commit.
func (r *Repo) messagesFor(ctx context.Context, landing Landing, hooks git.Hooks) []string {
	if landing.Method == AsRevert || !hooks.Has("commit-msg") {
		return landing.Messages
	}
	subject, err := r.git(r.Root).run(ctx, "log", "-1", "--no-show-signature", "--format=%s", landing.Commit, "--")
	if err != nil {
		return landing.Messages
	}
	_, body, _ := strings.Cut(landing.Messages[0], "\n")
	return append(slices.Clone(landing.Messages), subject+"\n"+body)
}

// applyLanding stages the landing's change in the worktree.
func (r *Repo) applyLanding(ctx context.Context, w scratch, landing Landing) error {
	var conflicts []string
	var err error
	if landing.Method == AsRevert {
		conflicts, err = r.beginRevert(ctx, w.Root, landing.Before, landing.Commit)
	} else {
		conflicts, err = r.beginMerge(ctx, w.Root, landing.Commit, "--no-ff", "Merge "+landing.Name)
	}
	if len(conflicts) > 0 {
		return &ConflictError{Files: conflicts}
	}
	return gitRefusal(err, "git cannot merge the work of %s", landing.Name)
}

// beginRevert stages the reverse of all that changed between two commits, wherever in history they lie.
func (r *Repo) beginRevert(ctx context.Context, dir, before, after string) (conflicts []string, err error) {
	g := r.git(dir).withSettings("rerere.enabled=false")
	whole, err := g.commitTree(ctx, after+"^{tree}", "The change to take back", before)
	if err != nil {
		return nil, err
	}
	if err = r.runLocked(context.WithoutCancel(ctx), mergingLock, g, "revert", "--no-commit", whole); err != nil {
		conflicts, _ = g.Conflicts(ctx) // If they cannot be listed, err still tells the cause.
	}
	return conflicts, err
}

// setUpForGates sets up a temporary worktree. A set-up that fails is a FailedError.
func (r *Repo) setUpForGates(ctx context.Context, w scratch, gates Gates) error {
	notes, o, err := r.setUpScratch(ctx, w, gates.Output)
	o.Tail = strings.Join(append([]string{o.Tail}, notes...), "\n")
	return hookFailure(failureOf(KindSetup, o, err))
}

// Try sets up a temporary worktree at a commit, and runs the gates there. Either may fail with a FailedError.
func (r *Repo) Try(ctx context.Context, name, commit string, gates Gates) error {
	lock, err := r.lockForMerge(ctx, gates.Output)
	if err != nil {
		return err
	}
	defer lock.Close()
	return r.inScratch(ctx, name, commit, func(w scratch) error {
		if err := r.setUpForGates(ctx, w, gates); err != nil {
			return err
		}
		_, err := r.runGates(ctx, w.Root, w.name, gates)
		return err
	})
}
