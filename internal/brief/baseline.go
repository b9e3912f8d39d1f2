package brief

import (
	"context"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
)

// Span is the two trees that a brief compares.
type Span struct {
	From, To string
	// Commit is where the listed commits start, if that is known. FromStart says that all commits count.
	Commit    string
	FromStart bool
	// Since names From for the reader.
	Since string
	// Rev is what `diff --since` needs to see the same span, if it needs anything.
	Rev   string
	Notes []string
}

// Span runs up to the working tree: from rev, else from the session's baseline, else from where
// this branch left the integration branch. rev and s may be empty.
func (p *Project) Span(ctx context.Context, rev string, s *Session) (span Span, err error) {
	switch {
	case rev != "":
		span, err = p.sinceRev(ctx, rev)
	case s != nil:
		span = Span{From: s.Tree, Commit: s.Commit, FromStart: s.Commit == "" && s.Tree != "", Since: "the start of the session"}
	default:
		span, err = p.sinceFork(ctx)
	}
	if err != nil {
		return span, err
	}
	now, err := p.Snapshot(ctx)
	if err != nil {
		return span, err
	}
	span.To, span.Notes = now.Tree, append(span.Notes, now.Notes...)
	if span.From == "" {
		span.From, err = p.oldBaseline(ctx, s)
	}
	return span, err
}

// sinceRev starts at the fork if rev has moved on, so that others' work does not show as undone.
func (p *Project) sinceRev(ctx context.Context, rev string) (Span, error) {
	if strings.HasPrefix(rev, "^") || strings.Contains(rev, "..") {
		return Span{}, fault.Refuse("%q is a range, and --since takes the one revision at which it starts", rev).WithHint("the changes always run up to the working tree")
	}
	if strings.Index(rev, ":") > 0 && !strings.Contains(rev, "{") {
		return Span{}, fault.Refuse("%q names a path in a commit, and --since takes a revision", rev).WithHint("leave out the colon and what follows it")
	}
	id, err := p.git.Resolve(ctx, rev)
	if err != nil {
		return Span{}, err
	}
	tree, _ := p.git.Resolve(ctx, id+"^{tree}")
	if id == "" || tree == "" {
		if !p.git.Tracked {
			return Span{}, fault.Refuse("--since needs git, and %s is in no repository", p.Root).WithHint("run `handoff init` to mark a starting point")
		}
		return Span{}, fault.Refuse("%q names no commit", rev).WithHint("pick one from `git log --oneline`")
	}
	span := Span{From: tree, Rev: short(tree), Since: quoted(rev)}
	commit, _ := p.git.Resolve(ctx, id+"^{commit}")
	if commit == "" {
		return span, nil
	}
	fork, err := p.git.MergeBase(ctx, commit, "HEAD")
	if fork == "" && err == nil {
		span.Notes = append(span.Notes, p.noForkNote(quoted(rev), "what only that has shows as undone"))
	} else if fork != "" && fork != commit {
		commit, span.Since = fork, "the merge base with "+span.Since
	}
	span.From, span.Commit, span.Rev = commit, commit, short(commit)
	span.Since += " (" + short(commit) + ")"
	return span, nil
}

func (p *Project) sinceFork(ctx context.Context) (Span, error) {
	head, err := p.head(ctx)
	if err != nil {
		return Span{}, err
	}
	if head == "" {
		if err := p.refuseHome(); err != nil {
			return Span{}, err
		}
		empty, err := p.git.Tree(ctx, nil)
		return Span{From: empty, Since: "an empty folder, as there is no commit and no session"}, err
	}
	branches, err := p.integration(ctx)
	if err != nil {
		return Span{}, err
	}
	if fork, branch, err := p.newestFork(ctx, head, branches); fork != "" || err != nil {
		return Span{From: fork, Commit: fork, Since: "the merge base with " + quoted(branch) + " (" + short(fork) + ")"}, err
	}
	span := Span{From: head, Commit: head, Since: "the last commit"}
	if len(branches) > 0 {
		span.Notes = []string{p.noForkNote(quoted(branches[0]), "committed work is not shown")}
	} else if p.git.IsShallow() {
		span.Notes = []string{"This shallow clone has no integration branch, so committed work is not shown. Fetch that branch, or give --since."}
	}
	return span, nil
}

// noForkNote tells the reader that git cannot find where HEAD left a branch, and what follows from that.
func (p *Project) noForkNote(branch, effect string) string {
	if p.git.IsShallow() {
		return "This clone is too shallow to find the merge base with " + branch + ", so " + effect + ". Run `git fetch --unshallow`."
	}
	return "There is no merge base with " + branch + ", so " + effect + "."
}

// SkipLargeFiles makes later snapshots quick, at the price that the content of large files cannot be read from them.
// It suits a caller that only counts the changes.
func (p *Project) SkipLargeFiles() { p.git.SkipLargeFiles() }

// refuseHome keeps a snapshot from copying every file that the user has.
func (p *Project) refuseHome() error {
	if home, _ := os.UserHomeDir(); !p.git.Tracked && (p.Root == files.Real(home) || p.Root == filepath.Dir(p.Root)) {
		return fault.Refuse("%s is no project's folder", p.Root).Coded("E101").WithHint("change to one, or name it with --dir")
	}
	return nil
}

// fallBack mends a span whose first tree git has pruned in part. It reports whether that was the trouble.
func (p *Project) fallBack(ctx context.Context, span *Span) bool {
	if ctx.Err() != nil || p.git.IsReadable(ctx, span.From+"^{tree}") {
		return false
	}
	next := Span{From: span.Commit, Commit: span.Commit, Since: "commit " + short(span.Commit)}
	if span.Commit == "" || !p.git.IsReadable(ctx, span.Commit+"^{tree}") {
		var err error
		if next, err = p.sinceFork(ctx); err != nil {
			return false
		}
	}
	span.From, span.Commit, span.Since = next.From, next.Commit, next.Since
	span.Notes = append(span.Notes, "Git has pruned part of the baseline, so these are the changes since "+next.Since+".")
	return true
}

// head returns "" before the first commit and without git.
func (p *Project) head(ctx context.Context) (string, error) {
	if !p.git.Tracked {
		return "", nil
	}
	return p.git.Resolve(ctx, "HEAD")
}

func short(id string) string { return id[:min(len(id), 10)] }
