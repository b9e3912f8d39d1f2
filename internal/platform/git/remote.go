package git

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/platform/fault"
)

// transferTime bounds a fetch or a push, with the person's own pre-push hook.
const transferTime = 15 * time.Minute

// RemoteError says that a remote could not be reached, or changed meanwhile. A later try may succeed.
type RemoteError struct{ error }

func remoteError(format string, args ...any) error {
	return fault.Refuse("%w", RemoteError{fmt.Errorf(format, args...)}).WithHint("check the network and your access to the remote")
}

// NeedsLogin reports whether the remote turned the person's credentials down, or found none.
func (e RemoteError) NeedsLogin() bool {
	signs := []string{"Permission denied", "Authentication failed", "could not read Username", "denied to", "error: 403",
		"Repository not found", "Host key verification failed"}
	return slices.ContainsFunc(signs, func(sign string) bool { return strings.Contains(e.Error(), sign) })
}

// ErrDeclined is wrapped by a push that a hook, or a rule of the remote, has turned down.
var ErrDeclined = errors.New("the push was declined")

// FetchBranch returns the commit of a remote's branch, which is then in the repository. It is "" if there is no such branch.
// It needs no lock, so any number may run at once, and none is stopped by one that was killed.
func (r Repo) FetchBranch(ctx context.Context, remote, branch string) (string, error) {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	ref := "refs/heads/" + branch
	listed, err := r.Run(ctx, "ls-remote", "--", remote, ref)
	if err != nil {
		return "", remoteError("cannot reach %s: %w", remote, err)
	}
	commit := ""
	for line := range strings.SplitSeq(listed, "\n") {
		if id, found := strings.CutSuffix(line, "\t"+ref); found {
			commit = id
		}
	}
	if commit == "" {
		return "", nil
	}
	// Git itself skips the transfer if it has all of the commit.
	if _, err := r.Run(ctx, "fetch", "--quiet", "--no-tags", "--no-write-fetch-head", "--refmap=", "--", remote, ref); err != nil {
		return "", remoteError("cannot fetch %s from %s: %w", branch, remote, err)
	}
	if !r.hasCommit(ctx, commit) {
		return "", remoteError("%s changed on %s while it was fetched", branch, remote)
	}
	_, _ = r.Run(ctx, "update-ref", "refs/remotes/"+remote+"/"+branch, commit) // If it is locked, the next fetch moves it.
	return commit, nil
}

func (r Repo) hasCommit(ctx context.Context, commit string) bool {
	id, _ := r.Resolve(ctx, commit+"^{commit}") // If git fails here, it fails at what comes next too.
	return id != ""
}

// Holds reports whether a commit is tip or one of its ancestors. Both are full ids, and an empty tip holds nothing.
func (r Repo) Holds(ctx context.Context, tip, commit string) (bool, error) {
	if tip == "" || !r.hasCommit(ctx, commit) {
		return false, nil
	}
	shared, err := r.MergeBase(ctx, tip, commit)
	return shared == commit, err
}

// Push moves a remote's branch to a commit. It never forces, so it cannot drop anybody's commits.
func (r Repo) Push(ctx context.Context, remote, commit, branch string) error {
	ctx, cancel := context.WithTimeout(ctx, transferTime)
	defer cancel()
	out, err := r.Run(ctx, "push", "--porcelain", "--no-follow-tags", "--", remote, commit+":refs/heads/"+branch)
	if err == nil {
		return nil
	}
	overtaken := strings.Contains(out, "[rejected]") || strings.Contains(out+err.Error(), "cannot lock ref")
	cutOff := strings.Contains(out, "[remote failure]") || strings.Contains(err.Error(), "hung up")
	if ExitCode(err) != 1 || overtaken || cutOff {
		return remoteError("cannot push to %s: %w", remote, err)
	}
	return fmt.Errorf("%w: %w %s", ErrDeclined, err, out)
}
