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
	"strings"
	"time"

	"handoff/internal/platform/plain"
)

const fetchTime = time.Minute

// What a sync makes of a lane or of the integration branch.
const (
	Current  = "up to date"
	Updated  = "updated"
	Behind   = "behind" // a dry run would update it
	Skipped  = "skipped"
	Dirty    = "dirty"
	Conflict = "conflict"
	Failed   = "failed"
)

// Step is what a sync did to one lane, or to the integration branch.
type Step struct {
	Lane    string   `json:"lane"`
	State   string   `json:"state"`
	Commits int      `json:"commits"` // how many it was behind
	Files   []string `json:"files"`   // that are dirty, that conflict, or that changed
	Reason  string   `json:"reason"`
}

// SyncResult is a sync. Remote is the step of the integration branch.
type SyncResult struct {
	Branch Branch `json:"integration"`
	Remote Step   `json:"remote"`
	Lanes  []Step `json:"lanes"`
	// Warnings say what was set aside, or could not be mended, on the way.
	Warnings []string `json:"warnings"`
}

// SyncOptions says how to sync.
type SyncOptions struct {
	Lanes  []string  // by default all, but for lines of their own such as a release
	DryRun bool      // it does not fetch either
	Output io.Writer // for a word while it waits; may be nil
	// Busy says why a lane's files must not change now, or is "".
	Busy func(Lane) string
}

// Sync fast-forwards the integration branch from its remote, and merges it into every clean lane. A lane that conflicts stays as it was.
func (r *Repo) Sync(ctx context.Context, opts SyncOptions) (out SyncResult, err error) {
	lock, err := r.lockForMerge(ctx, opts.Output)
	if err != nil {
		return out, err
	}
	defer lock.Close()
	for i, name := range opts.Lanes {
		l, err := r.Find(name)
		if err != nil {
			return out, err
		}
		opts.Lanes[i] = l.Name
	}
	if out.Branch, err = r.Integration(ctx); err != nil {
		return out, err
	}
	out.Remote = r.pullIntegration(ctx, out.Branch, opts.DryRun)
	all, err := r.refs(ctx)
	if err == nil {
		out.Branch, err = r.integration(all, "")
	}
	if err == nil {
		err = r.reload(ctx)
	}
	if err != nil {
		return out, err
	}
	out.Lanes = []Step{}
	for _, l := range r.Lanes {
		if ctx.Err() != nil {
			return out, ctx.Err()
		}
		switch named := slices.Contains(opts.Lanes, l.Name); {
		case l.Branch == out.Branch.Name, !named && len(opts.Lanes) > 0:
		case !named && l.Branch != "" && (l.record.Independent || all.isLongLived(l.Branch)):
			out.Lanes = append(out.Lanes, Step{Lane: l.Name}.withState(Skipped, "%s is a line of its own; name the lane to merge %s into it", l.Branch, out.Branch.Name))
		default:
			out.Lanes = append(out.Lanes, r.withFinished(ctx, l, r.syncLane(ctx, l, out.Branch, opts)))
		}
	}
	out.Warnings, r.Notices = append([]string{}, r.Notices...), nil
	return out, nil
}

// withFinished adds what a killed sync had already merged into the lane, so that its agents hear of those files too.
func (r *Repo) withFinished(ctx context.Context, l Lane, step Step) Step {
	at := slices.IndexFunc(r.finished, func(f finishedUpdate) bool { return f.lane == l.Name })
	inStep := step.State == Current || step.State == Updated
	if at < 0 || !inStep {
		return step
	}
	changed, err := r.git(l.Dir).changedSince(ctx, r.finished[at].from, "HEAD")
	if err != nil {
		return step
	}
	step.Files = changed
	return step.withState(Updated, "%s", cmp.Or(step.Reason, "by a sync that was interrupted"))
}

func (step Step) withState(state, format string, args ...any) Step {
	step.State, step.Reason, step.Files = state, fmt.Sprintf(format, args...), append([]string{}, step.Files...)
	return step
}

func (r *Repo) pullIntegration(ctx context.Context, base Branch, dryRun bool) Step {
	step, g := Step{Lane: base.Name}, r.git(r.Root)
	upstream, _ := g.run(ctx, "for-each-ref", "--format=%(upstream:remotename) %(upstream:remoteref)", "refs/heads/"+base.Name)
	remote, ref, _ := strings.Cut(upstream, " ")
	if remote == "" {
		if _, err := g.run(ctx, "remote", "get-url", "origin"); err != nil {
			return step.withState(Skipped, "it has no remote")
		}
		remote, ref = "origin", "refs/heads/"+base.Name
	}
	if dryRun {
		return step.withState(Skipped, "a dry run does not fetch from %s", remote)
	}
	theirs, err := r.fetch(ctx, remote, ref)
	if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
		return step.withState(Skipped, "%s has no such branch", remote)
	}
	ahead := 0
	if err == nil {
		ahead, step.Commits, err = r.Distance(ctx, base.Commit, theirs)
	}
	switch {
	case err != nil:
	case step.Commits == 0:
		return step.withState(Current, "with %s", remote)
	case ahead > 0:
		return step.withState(Failed, "it has %s that %s lacks, and lacks %d of that one's: merge or rebase it by hand", plain.Count(ahead, "commit"), remote, step.Commits)
	default:
		err = r.fastForward(ctx, base, theirs)
	}
	if err != nil {
		return step.withState(Failed, "%v", err)
	}
	return step.withState(Updated, "%s from %s", plain.Count(step.Commits, "commit"), remote)
}

// fetch tries twice, and returns the commit of the remote's branch. FETCH_HEAD will not do: any other fetch rewrites it.
func (r *Repo) fetch(ctx context.Context, remote, ref string) (commit string, err error) {
	const fetched = "refs/handoff/fetched"
	ctx, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	g := r.git(r.Root)
	_ = os.Remove(filepath.Join(r.commonDir, fetched+".lock")) // syncs take turns, so only a killed one can have left it
	for range 2 {
		if _, err = g.run(ctx, "fetch", "--quiet", "--", remote, "+"+ref+":"+fetched); err == nil {
			commit, err = g.run(ctx, "rev-parse", fetched)
			_, _ = g.run(ctx, "update-ref", "-d", fetched) // the next fetch overwrites it anyway
			return commit, err
		}
	}
	if ctx.Err() != nil {
		return "", fmt.Errorf("%s did not answer in time", remote)
	}
	return "", gitRefusal(err, "cannot fetch from %s", remote)
}

func (r *Repo) syncLane(ctx context.Context, l Lane, base Branch, opts SyncOptions) Step {
	step := Step{Lane: l.Name}
	switch op := l.operation(); {
	case r.CheckLinked(l) != nil:
		return step.withState(Skipped, "git has lost its folder; `handoff lane list` says how to mend that")
	case l.Missing:
		return step.withState(Skipped, "its folder is gone")
	case l.isInterrupted():
		return step.withState(Failed, "an interrupted merge could not be taken back")
	case op != "":
		return step.withState(Skipped, "it is in the middle of a %s", op)
	case l.Branch == "" || l.isUnborn():
		return step.withState(Skipped, "it is on no branch")
	}
	var err error
	if _, step.Commits, err = r.Distance(ctx, l.Head, base.Commit); err == nil && step.Commits == 0 {
		return step.withState(Current, "")
	}
	var changes Changes
	if err == nil {
		changes, err = r.Changes(ctx, l)
	}
	if err != nil {
		return step.withState(Failed, "%v", err)
	}
	if step.Files = changes.Work; len(step.Files) > 0 {
		return step.withState(Dirty, "%s", Abbreviate(step.Files))
	}
	if why := opts.Busy(l); why != "" {
		return step.withState(Skipped, "%s", why)
	}
	if step.Files, err = r.git(r.Root).changedSince(ctx, l.Head, base.Commit); err != nil {
		return step.withState(Failed, "%v", err)
	} else if len(step.Files) == 0 && r.git(r.Root).areUnrelated(ctx, l.Head, base.Commit) {
		return step.withState(Skipped, "it shares no history with %s", base.Name)
	}
	if opts.DryRun {
		return step.withState(Behind, "by %s", plain.Count(step.Commits, "commit"))
	}
	// Git heeds --no-overwrite-ignore only in a fast-forward.
	if lost, err := r.untrackedInTheWay(ctx, l, changes, step.Files); err != nil {
		return step.withState(Failed, "%v", err)
	} else if len(lost) > 0 {
		step.Files = lost
		return step.withState(Dirty, "%s would overwrite the ignored %s", base.Name, Abbreviate(lost))
	}
	var conflicts []string
	merge := pendingUpdate{Commit: base.Commit, Message: fmt.Sprintf("Merge %s into %s", base.Name, l.Branch)}
	err = r.mergeWithStash(ctx, l, changes, merge, func() (err error) {
		conflicts, err = r.mergeInto(ctx, l.Dir, merge.Commit, "--ff", merge.Message)
		return err
	})
	inWay, stopped := errors.AsType[*blockedError](err)
	switch {
	case stopped:
		step.Files = inWay.files
		return step.withState(inWay.state, "%v", inWay)
	case len(conflicts) > 0:
		step.Files = conflicts
		return step.withState(Conflict, "%s", Abbreviate(conflicts))
	case err != nil:
		return step.withState(Failed, "%v", gitRefusal(err, "git cannot merge"))
	}
	return step.withState(Updated, "%s", plain.Count(step.Commits, "commit"))
}

// untrackedInTheWay returns what lies in the lane, although git does not track it there, and would have to give way to the incoming files.
func (r *Repo) untrackedInTheWay(ctx context.Context, l Lane, c Changes, incoming []string) ([]string, error) {
	tracked, err := r.git(l.Dir).paths(ctx, "ls-files", "-z")
	var lost []string
	note := func(path string, entry fs.DirEntry, err error) error {
		file := filepath.ToSlash(path[len(l.Dir)+1:])
		if _, isTracked := slices.BinarySearch(tracked, file); err == nil && !entry.IsDir() && !isTracked && !slices.Contains(c.Ours, file) && !slices.Contains(c.Decisions, file) {
			lost = append(lost, file)
		}
		return nil
	}
	for _, file := range incoming {
		// A folder may stand where a file comes, or a file where a folder does.
		path := filepath.Join(l.Dir, file)
		for parent := filepath.Dir(path); parent != l.Dir; parent = filepath.Dir(parent) {
			if info, err := os.Lstat(parent); err == nil && !info.IsDir() {
				path = parent
			}
		}
		if _, isTracked := slices.BinarySearch(tracked, file); !isTracked {
			_ = filepath.WalkDir(path, note) // note never fails
		}
	}
	return slices.Compact(lost), err
}
