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
func (s *Repo) Sync(ctx context.Context, how SyncOptions) (out SyncResult, err error) {
	lock, err := s.takeTurn(ctx, how.Output)
	if err != nil {
		return out, err
	}
	defer lock.Close()
	for i, name := range how.Lanes {
		l, err := s.Find(name)
		if err != nil {
			return out, err
		}
		how.Lanes[i] = l.Name
	}
	if out.Branch, err = s.Integration(ctx); err != nil {
		return out, err
	}
	out.Remote = s.pull(ctx, out.Branch, how.DryRun)
	all, err := s.refs(ctx)
	if err == nil {
		out.Branch, err = s.integration(all, "")
	}
	if err == nil {
		err = s.list(ctx)
	}
	if err != nil {
		return out, err
	}
	out.Lanes = []Step{}
	for _, l := range s.Lanes {
		if ctx.Err() != nil {
			return out, ctx.Err()
		}
		switch named := slices.Contains(how.Lanes, l.Name); {
		case l.Branch == out.Branch.Name, !named && len(how.Lanes) > 0:
		case !named && l.Branch != "" && (l.record.Apart || all.lasting(l.Branch)):
			out.Lanes = append(out.Lanes, Step{Lane: l.Name}.ends(Skipped, "%s is a line of its own; name the lane to merge %s into it", l.Branch, out.Branch.Name))
		default:
			out.Lanes = append(out.Lanes, s.withFinished(ctx, l, s.catchUp(ctx, l, out.Branch, how)))
		}
	}
	out.Warnings, s.Notices = append([]string{}, s.Notices...), nil
	return out, nil
}

// withFinished adds what a killed sync had already merged into the lane, so that its agents hear of those files too.
func (s *Repo) withFinished(ctx context.Context, l Lane, step Step) Step {
	at := slices.IndexFunc(s.finished, func(f finishedUpdate) bool { return f.lane == l.Name })
	inStep := step.State == Current || step.State == Updated
	if at < 0 || !inStep {
		return step
	}
	changed, err := s.git(l.Dir).changedSince(ctx, s.finished[at].from, "HEAD")
	if err != nil {
		return step
	}
	step.Files = changed
	return step.ends(Updated, "%s", cmp.Or(step.Reason, "by a sync that was interrupted"))
}

func (step Step) ends(state, format string, args ...any) Step {
	step.State, step.Reason, step.Files = state, fmt.Sprintf(format, args...), append([]string{}, step.Files...)
	return step
}

func (s *Repo) pull(ctx context.Context, base Branch, dryRun bool) Step {
	step, in := Step{Lane: base.Name}, s.git(s.Root)
	upstream, _ := in.run(ctx, "for-each-ref", "--format=%(upstream:remotename) %(upstream:remoteref)", "refs/heads/"+base.Name)
	remote, ref, _ := strings.Cut(upstream, " ")
	if remote == "" {
		if _, err := in.run(ctx, "remote", "get-url", "origin"); err != nil {
			return step.ends(Skipped, "it has no remote")
		}
		remote, ref = "origin", "refs/heads/"+base.Name
	}
	if dryRun {
		return step.ends(Skipped, "a dry run does not fetch from %s", remote)
	}
	theirs, err := s.fetch(ctx, remote, ref)
	if err != nil && strings.Contains(err.Error(), "couldn't find remote ref") {
		return step.ends(Skipped, "%s has no such branch", remote)
	}
	ahead := 0
	if err == nil {
		ahead, step.Commits, err = s.Distance(ctx, base.Commit, theirs)
	}
	switch {
	case err != nil:
	case step.Commits == 0:
		return step.ends(Current, "with %s", remote)
	case ahead > 0:
		return step.ends(Failed, "it has %s that %s lacks, and lacks %d of that one's: merge or rebase it by hand", plain.Count(ahead, "commit"), remote, step.Commits)
	default:
		err = s.advance(ctx, base, theirs)
	}
	if err != nil {
		return step.ends(Failed, "%v", err)
	}
	return step.ends(Updated, "%s from %s", plain.Count(step.Commits, "commit"), remote)
}

// fetch tries twice, and returns the commit of the remote's branch. FETCH_HEAD will not do: any other fetch rewrites it.
func (s *Repo) fetch(ctx context.Context, remote, ref string) (commit string, err error) {
	const fetched = "refs/handoff/fetched"
	ctx, cancel := context.WithTimeout(ctx, fetchTime)
	defer cancel()
	in := s.git(s.Root)
	_ = os.Remove(filepath.Join(s.common, fetched+".lock")) // syncs take turns, so only a killed one can have left it
	for range 2 {
		if _, err = in.run(ctx, "fetch", "--quiet", "--", remote, "+"+ref+":"+fetched); err == nil {
			commit, err = in.run(ctx, "rev-parse", fetched)
			_, _ = in.run(ctx, "update-ref", "-d", fetched) // the next fetch overwrites it anyway
			return commit, err
		}
	}
	if ctx.Err() != nil {
		return "", fmt.Errorf("%s did not answer in time", remote)
	}
	return "", refusal(err, "cannot fetch from %s", remote)
}

func (s *Repo) catchUp(ctx context.Context, l Lane, base Branch, how SyncOptions) Step {
	step := Step{Lane: l.Name}
	switch op := l.operation(); {
	case s.CheckLinked(l) != nil:
		return step.ends(Skipped, "git has lost its folder; `handoff lane list` says how to mend that")
	case l.Missing:
		return step.ends(Skipped, "its folder is gone")
	case l.isInterrupted():
		return step.ends(Failed, "an interrupted merge could not be taken back")
	case op != "":
		return step.ends(Skipped, "it is in the middle of a %s", op)
	case l.Branch == "" || l.unborn():
		return step.ends(Skipped, "it is on no branch")
	}
	var err error
	if _, step.Commits, err = s.Distance(ctx, l.Head, base.Commit); err == nil && step.Commits == 0 {
		return step.ends(Current, "")
	}
	var changes Changes
	if err == nil {
		changes, err = s.Changes(ctx, l)
	}
	if err != nil {
		return step.ends(Failed, "%v", err)
	}
	if step.Files = changes.Work; len(step.Files) > 0 {
		return step.ends(Dirty, "%s", Abbreviate(step.Files))
	}
	if why := how.Busy(l); why != "" {
		return step.ends(Skipped, "%s", why)
	}
	if step.Files, err = s.git(s.Root).changedSince(ctx, l.Head, base.Commit); err != nil {
		return step.ends(Failed, "%v", err)
	} else if len(step.Files) == 0 && s.git(s.Root).unrelated(ctx, l.Head, base.Commit) {
		return step.ends(Skipped, "it shares no history with %s", base.Name)
	}
	if how.DryRun {
		return step.ends(Behind, "by %s", plain.Count(step.Commits, "commit"))
	}
	// Git heeds --no-overwrite-ignore only in a fast-forward.
	if lost, err := s.inTheWay(ctx, l, changes, step.Files); err != nil {
		return step.ends(Failed, "%v", err)
	} else if len(lost) > 0 {
		step.Files = lost
		return step.ends(Dirty, "%s would overwrite the ignored %s", base.Name, Abbreviate(lost))
	}
	var conflicts []string
	merge := pendingUpdate{Commit: base.Commit, Message: fmt.Sprintf("Merge %s into %s", base.Name, l.Branch)}
	err = s.update(ctx, l, changes, merge, func() (err error) {
		conflicts, err = s.join(ctx, l.Dir, merge.Commit, "--ff", merge.Message)
		return err
	})
	inWay, stopped := errors.AsType[*obstacle](err)
	switch {
	case stopped:
		step.Files = inWay.files
		return step.ends(inWay.state, "%v", inWay)
	case len(conflicts) > 0:
		step.Files = conflicts
		return step.ends(Conflict, "%s", Abbreviate(conflicts))
	case err != nil:
		return step.ends(Failed, "%v", refusal(err, "git cannot merge"))
	}
	return step.ends(Updated, "%s", plain.Count(step.Commits, "commit"))
}

// inTheWay returns what lies in the lane, although git does not track it there, and would have to give way to the incoming files.
func (s *Repo) inTheWay(ctx context.Context, l Lane, c Changes, incoming []string) ([]string, error) {
	tracked, err := s.git(l.Dir).paths(ctx, "ls-files", "-z")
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
