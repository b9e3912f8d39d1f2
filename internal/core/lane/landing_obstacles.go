package lane

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// InTheWayError says that the worktree which has the integration branch cannot take a landing just now.
type InTheWayError struct {
	Dir string
	// Operation is what git is in the middle of there. Without one, Files are what the landing would overwrite.
	Operation string
	Files     []string
	// Late says that this showed only after the gates had run.
	Late bool
}

func (e *InTheWayError) Error() string {
	if e.Operation != "" {
		return fmt.Sprintf("a %s is unfinished in %s", e.Operation, e.Dir)
	}
	return fmt.Sprintf("uncommitted work in %s is in the way: %s", e.Dir, Abbreviate(e.Files))
}

// checkWayIsClear returns an InTheWayError if the branch's worktree would refuse the landing, so that no gate runs in vain.
func (r *Repo) checkWayIsClear(ctx context.Context, landing Landing, base Branch) error {
	for _, l := range r.Lanes {
		if l.Missing {
			continue
		}
		operation, rebased := git.Worktree{GitDir: l.gitDir}.Unfinished()
		hasBranch := l.Branch == base.Name || rebased == base.Name
		if operation != "" && hasBranch {
			return &InTheWayError{Dir: l.Dir, Operation: operation}
		}
	}
	l, checkedOut := r.laneOnBranch(base.Name)
	if !checkedOut {
		return nil
	}
	changes, err := r.Changes(ctx, l)
	if err != nil || len(changes.Work) == 0 {
		return err
	}
	incoming, err := r.incomingFiles(ctx, landing, base, "ACDMT")
	if err != nil {
		return err
	}
	if blocking := overlapping(changes.Work, incoming); len(blocking) > 0 {
		return &InTheWayError{Dir: l.Dir, Files: blocking}
	}
	return nil
}

// incomingFiles lists the files that the landing changes in one of these ways, as git's --diff-filter names them.
func (r *Repo) incomingFiles(ctx context.Context, landing Landing, base Branch, kinds string) ([]string, error) {
	change := base.Commit + "..." + landing.Commit
	if landing.Method == AsRevert {
		change = landing.Commit + ".." + landing.Before
	}
	names, err := r.git(r.Root).paths(ctx, "diff", "--name-only", "-z", "--no-renames", "--diff-filter="+kinds, change, "--")
	return names, gitRefusal(err, "git cannot compare the work of %s with %s", landing.Name, base.Name)
}

// overlapping returns those of the files that are among the incoming ones, beneath one, or in the place of one's folder.
func overlapping(own, incoming []string) []string {
	isIncoming, isFolder := setOf(incoming), map[string]bool{}
	for _, file := range incoming {
		for dir := path.Dir(file); dir != "."; dir = path.Dir(dir) {
			isFolder[dir] = true
		}
	}
	var found []string
	for _, file := range own {
		meets := isFolder[file]
		for name := path.Clean(file); name != "."; name = path.Dir(name) {
			meets = meets || isIncoming[name]
		}
		if meets {
			found = append(found, file)
		}
	}
	return found
}

// explainRefusedLanding turns a failure to move the branch into an InTheWayError, if a person's files are the cause.
// They may be new since the gates began, or be hidden from git status.
func (r *Repo) explainRefusedLanding(ctx context.Context, landing Landing, base Branch, refusal error) error {
	if errors.Is(refusal, ErrMoved) {
		return refusal
	}
	if inTheWay, ok := errors.AsType[*InTheWayError](r.checkWayIsClear(ctx, landing, base)); ok {
		return inTheWay
	}
	l, checkedOut := r.laneOnBranch(base.Name)
	if !checkedOut {
		return refusal
	}
	if blocked, ok := errors.AsType[*blockedError](refusal); ok {
		return &InTheWayError{Dir: l.Dir, Files: blocked.files, Late: true}
	}
	if files.Exists(filepath.Join(l.gitDir, "index.lock")) {
		return &InTheWayError{Dir: l.Dir, Operation: "git command", Late: true}
	}
	added, _ := r.incomingFiles(ctx, landing, base, "A") // Without the list, git's own words must do.
	var ignored []string
	for _, file := range added {
		if _, err := os.Lstat(filepath.Join(l.Dir, file)); err == nil {
			ignored = append(ignored, file)
		}
	}
	if len(ignored) > 0 {
		return &InTheWayError{Dir: l.Dir, Files: ignored, Late: true}
	}
	return refusal
}
