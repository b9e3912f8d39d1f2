package lane

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/fault"
	"handoff/internal/files"
	"handoff/internal/plain"
)

// scratchPrefix names the folder around the worktree in which a merge is built, which is no lane.
const scratchPrefix = "handoff-merge-"

func isScratch(dir string) bool {
	return strings.HasPrefix(filepath.Base(filepath.Dir(dir)), scratchPrefix)
}

// Merging says how to merge a lane.
type Merging struct {
	Message string
	DryRun  bool
	Output  io.Writer // for the set-up command and the gate; may be nil
	// Admit, if set, may refuse the lane once it is known to be clean and to have work.
	Admit func(Lane) error
}

// Merged is what a merge did, or would do.
type Merged struct {
	Lane    string   `json:"lane"`
	Into    string   `json:"into"`
	Commit  string   `json:"commit"` // empty if nothing was merged
	Commits int      `json:"commits"`
	Files   []string `json:"files"`
	Gate    string   `json:"gate"`  // the command that it passed
	Issue   string   `json:"issue"` // the mark that was cleared
}

// Merge builds the lane's merge commit in a temporary worktree, runs the gate there, and only then moves the integration branch.
// Merges of one repository take turns.
func (s *Set) Merge(ctx context.Context, name string, how Merging) (m Merged, err error) {
	lock, err := s.takeTurn(how.Output)
	if err != nil {
		return m, err
	}
	defer lock.Close()
	if err := s.list(ctx); err != nil {
		return m, err
	}
	l, err := s.Find(name)
	if err = cmp.Or(err, s.Unlinked(l)); err != nil {
		return m, err
	}
	base, err := s.Integration(ctx)
	if err != nil {
		return m, err
	}
	m = Merged{Lane: l.Name, Into: base.Name, Files: []string{}}
	changes, err := s.mayMerge(ctx, l, base)
	if err != nil {
		return m, err
	}
	if m.Commits, _, err = s.Distance(ctx, l.Head, base.Commit); err != nil || m.Commits+len(changes.Decisions) == 0 {
		return m, err
	}
	if how.Admit != nil {
		if err := how.Admit(l); err != nil {
			return m, err
		}
	}
	if len(changes.Decisions) > 0 {
		if m.Commits++; !how.DryRun {
			l.Head, err = s.commit(ctx, l, "Record the decisions of the lane "+l.Name, changes.Decisions)
		}
	}
	if err != nil {
		return m, err
	}
	if m.Files, err = s.git(s.Root).changedSince(ctx, base.Commit, l.Head); err != nil {
		return m, err
	}
	m.Issue = l.Issue()
	commit, err := s.build(ctx, l, base, how, &m)
	if err != nil || how.DryRun {
		return m, err
	}
	if err := s.advance(ctx, base, commit); err != nil {
		return m, err
	}
	if m.Commit = commit; l.Missing {
		return m, nil
	}
	return m, SetIssue(l.Dir, "")
}

// takeTurn waits for the merge or sync that is under way, whose gate may take minutes, and says so.
func (s *Set) takeTurn(out io.Writer) (*os.File, error) {
	return s.awaitMergeLock(context.Background(), out)
}

func (s *Set) mayMerge(ctx context.Context, l Lane, base Branch) (Changes, error) {
	if l.Branch == base.Name {
		return Changes{}, fault.Refuse("the lane %s is on the integration branch %s itself", l.Name, base.Name).Try("name the lane to merge: `handoff merge LANE`")
	}
	if op := l.operation(); op != "" {
		return Changes{}, fault.Refuse("the lane %s is in the middle of a %s", l.Name, op).Try("finish or abort that first")
	}
	changes, err := s.Changes(ctx, l)
	if err == nil && len(changes.Work) > 0 {
		err = fault.Refuse("the lane %s has uncommitted work: %s", l.Name, Some(changes.Work)).Try("commit it there first, with git or `handoff lane commit -m MESSAGE`")
	}
	if err == nil && s.Settings.Gate != "" {
		err = cmp.Or(s.Settings.MayRun(s.Home, "gate"), s.Settings.MayRun(s.Home, "lane_setup"))
	}
	return changes, err
}

// build returns the merge commit if it passes the gate.
func (s *Set) build(ctx context.Context, l Lane, base Branch, how Merging, m *Merged) (string, error) {
	dir, remove, err := s.scratch(ctx, base.Commit)
	if err != nil {
		return "", err
	}
	defer remove()
	message := fmt.Sprintf("Merge %s into %s", cmp.Or(l.Branch, l.Name), base.Name)
	if m.Issue != "" {
		message += " (#" + m.Issue + ")"
	}
	conflicts, err := s.join(ctx, dir, l.Head, "--no-ff", cmp.Or(how.Message, message))
	if len(conflicts) > 0 {
		return "", fault.Refuse("the lane %s conflicts with %s in: %s", l.Name, base.Name, Some(conflicts)).
			Try("%s is as it was; in the lane, run `%s`, resolve and commit, then merge again", base.Name, plain.Shell("git", "merge", base.Name))
	} else if err != nil {
		return "", refusal(err, "git cannot merge the lane %s", l.Name)
	}
	commit, err := s.git(dir).run(ctx, "rev-parse", "HEAD")
	if err != nil || s.Settings.Gate == "" {
		return commit, err
	}
	include, err := s.included(ctx, s.Root)
	if err != nil {
		return "", err
	}
	o, err := s.furnish(ctx, Lane{Name: l.Name, Dir: dir}, include, how.Output)
	what := "set-up"
	if err == nil && o.Exit == 0 {
		what = "gate"
		o, err = RunGate(ctx, s.Home, s.Settings, dir, s.Env.With("HANDOFF_LANE="+l.Name, "HANDOFF_MAIN="+s.Root), how.Output)
	}
	if err == nil && o.Exit != 0 {
		err = fault.Refuse("the %s `%s` exited %d on %s merged with %s, which changes: %s%s", what, o.Command, o.Exit, base.Name, l.Name, Some(m.Files), o.unseen(how.Output)).
			Try("%s is as it was; run `handoff sync %s`, mend it in the lane, commit, and merge again", base.Name, l.Name)
	}
	m.Gate = o.Command
	return commit, err
}

// scratch checks a commit out in a temporary worktree. Its caller holds the merge lock, so one that is left over is a dead merge's.
func (s *Set) scratch(ctx context.Context, commit string) (dir string, remove func(), err error) {
	note := filepath.Join(s.common, "handoff-merge")
	remove = func() {
		if old, err := os.ReadFile(note); err == nil && isScratch(string(old)) {
			// What stays here is the system's to clear, and git forgets it in time.
			_ = os.RemoveAll(filepath.Dir(string(old)))
			_, _ = s.git(s.Root).run(context.WithoutCancel(ctx), "worktree", "remove", "--force", "--force", string(old))
			_ = os.Remove(note)
		}
	}
	remove()
	parent, err := temporary(scratchPrefix)
	if err != nil {
		return "", nil, err
	}
	dir = filepath.Join(parent, filepath.Base(s.Root))
	lock, err := s.lock("lanes")
	if err == nil {
		defer lock.Close()
		err = files.Write(note, []byte(dir), 0o644)
	}
	if err == nil {
		_, err = s.git(s.Root).run(ctx, "worktree", "add", "--quiet", "--detach", dir, commit)
	}
	if err != nil {
		remove()
	}
	return dir, remove, refusal(err, "git cannot make a temporary worktree")
}

// join merges a commit into a clean worktree. If that fails, it takes the merge back and returns the files that conflict.
func (s *Set) join(ctx context.Context, dir, commit, mode, message string) (conflicts []string, err error) {
	ctx, in := context.WithoutCancel(ctx), s.git(dir)
	if _, err = in.run(ctx, "merge", mode, "--quiet", "--no-edit", "--no-autostash", "--no-overwrite-ignore", "--no-squash", "--commit", "-m", message, commit); err == nil || mode == "--ff-only" {
		return nil, err
	}
	conflicts, _ = in.paths(ctx, "diff", "--name-only", "-z", "--diff-filter=U")
	_, _ = in.run(ctx, "merge", "--abort") // it fails if the merge never began
	return conflicts, err
}

// advance fast-forwards the integration branch, with the worktree that holds it, unless it has moved since base was read.
func (s *Set) advance(ctx context.Context, base Branch, commit string) error {
	if err := s.list(ctx); err != nil {
		return err
	}
	if now, err := s.Integration(ctx); err != nil || now != base {
		return cmp.Or[error](err, fault.Refuse("%s has moved meanwhile, and was left as it now is", base.Name).Try("run the command again"))
	}
	holder, held := s.holder(base.Name)
	if !held {
		// Unlike update-ref, this knows of a branch that is being rebased.
		_, err := s.git(s.Root).run(ctx, "branch", "--force", base.Name, commit)
		return refusal(err, "%s is as it was", base.Name)
	}
	changes, err := s.Changes(ctx, holder)
	if err == nil {
		err = s.aside(ctx, holder, changes, commit, func() error {
			_, err := s.join(ctx, holder.Dir, commit, "--ff-only", "Fast-forward")
			return err
		})
	}
	return refusal(err, "%s is as it was, since git cannot update %s", base.Name, holder.Dir)
}
