package lane

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
)

// gitRunner runs git in one directory, with flags that go before every subcommand.
type gitRunner struct {
	git.Repo
	flags []string
}

// The settings that keep git from running a command which a repository names.
const (
	noHooks   = "core.hooksPath=" + os.DevNull
	noMonitor = "core.fsmonitor=false"
)

// git returns a runner for the worktree at dir.
func (r *Repo) git(dir string) gitRunner {
	g := gitRunner{Repo: git.Repo{Dir: dir}}
	if r.restricted {
		return g.withoutHooks()
	}
	return g
}

// gitOnly returns a runner for a git directory whose working tree may be gone.
func (r *Repo) gitOnly(gitDir string) gitRunner {
	return r.git(gitDir).with("GIT_DIR="+gitDir, "GIT_WORK_TREE="+gitDir).withoutHooks()
}

// with returns a runner with more environment variables.
func (g gitRunner) with(env ...string) gitRunner { return gitRunner{g.With(env...), g.flags} }

// withSettings returns a runner with more of git's settings, each given as KEY=VALUE.
func (g gitRunner) withSettings(settings ...string) gitRunner {
	g.flags = slices.Clone(g.flags)
	for _, setting := range settings {
		g.flags = append(g.flags, "-c", setting)
	}
	return g
}

// withoutHooks returns a runner that starts neither hooks nor a file monitor, which a repository inside a lane could name.
func (g gitRunner) withoutHooks() gitRunner { return g.withSettings(noHooks, noMonitor) }

// offline returns a runner that fetches nothing. A partial clone would fetch by a command that its own settings name.
func (g gitRunner) offline() gitRunner { return g.with("GIT_ALLOW_PROTOCOL=none") }

// onIndexCopy returns a runner that reads and writes a copy of an index, and leaves no file beside the original.
func (g gitRunner) onIndexCopy(index string) gitRunner {
	return g.with("GIT_INDEX_FILE="+index).withSettings("core.splitIndex=false", "core.safecrlf=false", "index.threads=1")
}

// run returns a command's output without its last newline.
func (g gitRunner) run(ctx context.Context, args ...string) (string, error) {
	return g.Run(ctx, slices.Concat(g.flags, args)...)
}

// pipe runs a command with this input and output, either of which may be nil.
func (g gitRunner) pipe(ctx context.Context, input io.Reader, output io.Writer, args ...string) error {
	return g.Pipe(ctx, input, output, slices.Concat(g.flags, args)...)
}

// stream runs a command whose output may be large or binary.
func (g gitRunner) stream(ctx context.Context, out io.Writer, args ...string) error {
	return g.pipe(ctx, nil, out, args...)
}

// paths runs a command that prints paths, each ended by NUL.
func (g gitRunner) paths(ctx context.Context, args ...string) ([]string, error) {
	out, err := g.run(ctx, args...)
	return git.Fields(out), err
}

// feedPaths runs a command that reads paths, each ended by NUL.
func (g gitRunner) feedPaths(ctx context.Context, paths []string, args ...string) error {
	return g.pipe(ctx, strings.NewReader(strings.Join(paths, "\x00")+"\x00"), nil, args...)
}

// stage puts the paths into the index as they are on disk, deletions included.
func (g gitRunner) stage(ctx context.Context, paths []string) error {
	return g.feedPaths(ctx, paths, "update-index", "--add", "--remove", "--replace", "-z", "--stdin")
}

// stagedFiles lists the files whose index entries differ from HEAD, unmerged ones included.
func (g gitRunner) stagedFiles(ctx context.Context) ([]string, error) {
	return g.paths(ctx, "diff-index", "--cached", "--name-only", "-z", "--ignore-submodules=none", "HEAD", "--")
}

// hasStaged reports whether anything is staged. An index that cannot be read counts as having something.
func (g gitRunner) hasStaged(ctx context.Context) bool {
	staged, err := g.stagedFiles(ctx)
	return err != nil || len(staged) > 0
}

// content returns a file as a checkout of the commit would write it, or of the index for "". It is nil if there is none.
func (g gitRunner) content(ctx context.Context, commit, file string) []byte {
	var out bytes.Buffer
	if g.stream(ctx, &out, "cat-file", "--filters", commit+":"+file) != nil {
		return nil
	}
	return out.Bytes()
}

// areUnrelated reports whether two commits share no history.
func (g gitRunner) areUnrelated(ctx context.Context, a, b string) bool {
	base, err := g.MergeBase(ctx, a, b)
	return base == "" && err == nil
}

// changedSince lists the files that head changed since it left base. An unrelated history, such as a website's, changed none.
func (g gitRunner) changedSince(ctx context.Context, base, head string) ([]string, error) {
	changed, err := g.paths(ctx, "diff", "--name-only", "-z", "--no-renames", base+"..."+head, "--")
	if err == nil || !g.areUnrelated(ctx, base, head) {
		return changed, err
	}
	if g.IsShallow() {
		return nil, fault.Refuse("this clone is too shallow to find where %s and %s parted", ShortCommit(base), ShortCommit(head)).
			WithHint("run `git fetch --unshallow`, and then the command again")
	}
	return nil, nil
}

// commitTree makes a commit that is on no branch. It needs no identity or key of the user's.
func (g gitRunner) commitTree(ctx context.Context, tree, message string, parents ...string) (string, error) {
	args := []string{"commit-tree", "--no-gpg-sign", "-m", message, tree}
	for _, parent := range parents {
		args = append(args, "-p", parent)
	}
	g = g.with("GIT_AUTHOR_NAME=handoff", "GIT_AUTHOR_EMAIL=handoff@localhost")
	g = g.with("GIT_COMMITTER_NAME=handoff", "GIT_COMMITTER_EMAIL=handoff@localhost")
	return g.run(ctx, args...)
}

// isNestedRepository reports whether a name in one of git's lists of files is another repository, which git ends with a slash.
func isNestedRepository(name string) bool { return strings.HasSuffix(name, "/") }

// gitRefusal turns a failure of git into a refusal in git's own words. It passes nil and other errors through.
func gitRefusal(err error, format string, args ...any) error {
	failed, ok := errors.AsType[*git.Error](err)
	if !ok {
		return err
	}
	cause := strings.TrimPrefix(strings.TrimPrefix(failed.Stderr, "fatal: "), "error: ")
	return fault.Refuse("%s: %s", fmt.Sprintf(format, args...), cause).WithHint("%s", fault.Of(err).Hint)
}
