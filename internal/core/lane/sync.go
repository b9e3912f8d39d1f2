package lane

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/platform/plain"
)

// The states in which a sync leaves a lane or the integration branch.
const (
	Current  = "up to date"
	Updated  = "updated"
	Behind   = "behind" // A dry run would update it.
	Skipped  = "skipped"
	Dirty    = "dirty"
	Conflict = "conflict"
	Failed   = "failed"
)

// Step is what a sync did to one lane, or to the integration branch.
type Step struct {
	Lane  string `json:"lane"`
	State string `json:"state"`
	// Commits is how far the lane was behind.
	Commits int `json:"commits"`
	// Files are those that are dirty, that conflict or that changed, by the state.
	Files  []string `json:"files"`
	Reason string   `json:"reason"`
}

// withState returns the step with its outcome. Its Files are never nil.
func (step Step) withState(state, format string, args ...any) Step {
	step.State, step.Reason = state, fmt.Sprintf(format, args...)
	step.Files = append([]string{}, step.Files...)
	return step
}

func (step Step) failed(err error) Step { return step.withState(Failed, "%v", err) }

// SyncOptions says how to sync.
type SyncOptions struct {
	// Lanes names those to sync. By default that is all but the independent ones, such as a release.
	Lanes []string
	// DryRun changes nothing, and does not fetch.
	DryRun bool
	// Output is told if the sync has to wait. It may be nil.
	Output io.Writer
	// Busy, if set, says why a lane's files must not change now, or returns "".
	Busy func(Lane) string
}

// SyncResult is what a sync did.
type SyncResult struct {
	Branch Branch `json:"integration"`
	// Remote is the step of the integration branch.
	Remote Step   `json:"remote"`
	Lanes  []Step `json:"lanes"`
	// Warnings say what was set aside, or could not be repaired, on the way.
	Warnings []string `json:"warnings"`
}

// HasState reports whether the sync left the integration branch or any lane in this state.
func (s SyncResult) HasState(state string) bool {
	return s.Remote.State == state || slices.ContainsFunc(s.Lanes, func(step Step) bool { return step.State == state })
}

// Sync fast-forwards the integration branch from its remote, and merges it into every clean lane.
// A lane that conflicts stays as it was.
func (r *Repo) Sync(ctx context.Context, opts SyncOptions) (SyncResult, error) {
	var result SyncResult
	lock, err := r.lockForMerge(ctx, opts.Output)
	if err != nil {
		return result, err
	}
	defer lock.Close()
	named := map[string]bool{}
	for _, name := range opts.Lanes {
		l, err := r.Find(name)
		if err != nil {
			return result, err
		}
		named[l.Name] = true
	}
	if result.Branch, err = r.Integration(ctx); err != nil {
		return result, err
	}
	result.Remote = r.pullIntegration(ctx, result.Branch, opts.DryRun)
	all, err := r.refs(ctx)
	if err != nil {
		return result, err
	}
	if result.Branch, err = r.integration(all, ""); err != nil {
		return result, err
	}
	if err := r.reload(ctx); err != nil {
		return result, err
	}
	result.Lanes = []Step{}
	for _, l := range r.Lanes {
		if err := ctx.Err(); err != nil {
			return result, err
		}
		leftOut := len(named) > 0 && !named[l.Name]
		if leftOut || l.Branch == result.Branch.Name {
			continue
		}
		step := Step{Lane: l.Name}
		if !named[l.Name] && l.isIndependent(all) {
			step = step.withState(Skipped, "%s is a line of its own; name the lane to merge %s into it", l.Branch, result.Branch.Name)
		} else {
			step = r.withFinished(ctx, l, r.syncLane(ctx, l, result.Branch, opts))
		}
		result.Lanes = append(result.Lanes, step)
	}
	result.Warnings = append([]string{}, r.TakeNotices()...)
	return result, nil
}

// isIndependent reports whether the lane is on a branch that does not follow the integration branch.
func (l Lane) isIndependent(all refs) bool {
	if l.Branch == "" {
		return false
	}
	return l.record.Independent || all.isLongLived(l.Branch)
}

// withFinished adds what a killed sync had already merged into the lane, so that its agents hear of those files too.
func (r *Repo) withFinished(ctx context.Context, l Lane, step Step) Step {
	at := slices.IndexFunc(r.finished, func(f finishedUpdate) bool { return f.lane == l.Name })
	caughtUp := step.State == Current || step.State == Updated
	if at < 0 || !caughtUp {
		return step
	}
	changed, err := r.git(l.Dir).changedSince(ctx, r.finished[at].from, "HEAD")
	if err != nil {
		return step
	}
	step.Files = changed
	return step.withState(Updated, "%s", cmp.Or(step.Reason, "by a sync that was interrupted"))
}

// syncLane merges the integration branch into one lane, unless something speaks against it.
func (r *Repo) syncLane(ctx context.Context, l Lane, base Branch, opts SyncOptions) Step {
	step := Step{Lane: l.Name}
	if state, reason := r.whyNotSyncable(l); state != "" {
		return step.withState(state, "%s", reason)
	}
	var err error
	if _, step.Commits, err = r.Distance(ctx, l.Head, base.Commit); err != nil {
		return step.failed(err)
	}
	if step.Commits == 0 {
		return step.withState(Current, "")
	}
	changes, err := r.Changes(ctx, l)
	if err != nil {
		return step.failed(err)
	}
	if len(changes.Work) > 0 {
		step.Files = changes.Work
		return step.withState(Dirty, "%s", Abbreviate(step.Files))
	}
	if opts.Busy != nil {
		if reason := opts.Busy(l); reason != "" {
			return step.withState(Skipped, "%s", reason)
		}
	}
	if step.Files, err = r.git(r.Root).changedSince(ctx, l.Head, base.Commit); err != nil {
		return step.failed(err)
	}
	if len(step.Files) == 0 && r.git(r.Root).areUnrelated(ctx, l.Head, base.Commit) {
		return step.withState(Skipped, "it shares no history with %s", base.Name)
	}
	if opts.DryRun {
		return step.withState(Behind, "by %s", plain.Count(step.Commits, "commit"))
	}
	return r.mergeIntegration(ctx, l, base, changes, step)
}

// whyNotSyncable returns the state and the reason of a lane that cannot take a merge at all. The state is "" for any other.
func (r *Repo) whyNotSyncable(l Lane) (state, reason string) {
	switch operation := l.operation(); {
	case r.CheckLinked(l) != nil:
		return Skipped, "git has lost its folder; `handoff lane list` says how to mend that"
	case l.Missing:
		return Skipped, "its folder is gone"
	case l.isInterrupted():
		return Failed, "an interrupted merge could not be taken back"
	case operation != "":
		return Skipped, "it is in the middle of a " + operation
	case l.Branch == "" || l.isUnborn():
		return Skipped, "it is on no branch"
	}
	return "", ""
}

// mergeIntegration does the merge of a sync in a clean lane. The step names the incoming files.
func (r *Repo) mergeIntegration(ctx context.Context, l Lane, base Branch, changes Changes, step Step) Step {
	// Git heeds --no-overwrite-ignore only in a fast-forward.
	lost, err := r.untrackedInTheWay(ctx, l, changes, step.Files)
	if err != nil {
		return step.failed(err)
	}
	if len(lost) > 0 {
		step.Files = lost
		return step.withState(Dirty, "%s would overwrite the ignored %s", base.Name, Abbreviate(lost))
	}
	// The lanes before this one may have taken long, and its agent may have committed meanwhile.
	if l.Head, err = r.git(l.Dir).withoutHooks().Resolve(ctx, "HEAD"); err != nil {
		return step.failed(err)
	}
	var conflicts []string
	update := pendingUpdate{Head: l.Head, Commit: base.Commit, Message: fmt.Sprintf("Merge %s into %s", base.Name, l.Branch)}
	err = r.mergeWithStash(ctx, l, changes, update, func() error {
		var err error
		conflicts, err = r.mergeInto(ctx, l, update.Commit, "--ff", update.Message)
		return err
	})
	if blocked, ok := errors.AsType[*blockedError](err); ok {
		step.Files = blocked.files
		return step.withState(blocked.state, "%v", blocked)
	}
	if len(conflicts) > 0 {
		step.Files = conflicts
		return step.withState(Conflict, "%s", Abbreviate(conflicts))
	}
	if err != nil {
		return step.failed(gitRefusal(err, "git cannot merge"))
	}
	return step.withState(Updated, "%s", plain.Count(step.Commits, "commit"))
}

// untrackedInTheWay returns the untracked files that the incoming ones would replace, apart from those that get stashed.
func (r *Repo) untrackedInTheWay(ctx context.Context, l Lane, c Changes, incoming []string) ([]string, error) {
	tracked, err := r.git(l.Dir).paths(ctx, "ls-files", "-z")
	if err != nil {
		return nil, err
	}
	var inTheWay []string
	for _, file := range without(incoming, setOf(tracked)) {
		inTheWay = append(inTheWay, filesInPlaceOf(l.Dir, file)...)
	}
	safe := setOf(slices.Concat(tracked, c.Ours, c.Decisions))
	return slices.Compact(without(inTheWay, safe)), nil
}

// filesInPlaceOf lists what must go for a file to be written beneath root. That is the file itself,
// the contents of a folder of its name, or a file that stands where it needs a folder.
func filesInPlaceOf(root, file string) []string {
	top := filepath.Join(root, file)
	for parent := filepath.Dir(top); parent != root; parent = filepath.Dir(parent) {
		if info, err := os.Lstat(parent); err == nil && !info.IsDir() {
			top = parent
		}
	}
	var found []string
	_ = filepath.WalkDir(top, func(name string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			found = append(found, filepath.ToSlash(name[len(root)+1:]))
		}
		return nil
	})
	return found
}
