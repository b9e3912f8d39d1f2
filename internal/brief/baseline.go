package brief

import (
	"context"
	"strings"

	"handoff/internal/platform/fault"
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
// this branch left the integration branch. rev may be empty, and session nil.
func (p *Project) Span(ctx context.Context, rev string, session *Session) (Span, error) {
	span, err := p.spanStart(ctx, rev, session)
	if err != nil {
		return Span{}, err
	}
	now, err := p.Snapshot(ctx)
	if err != nil {
		return Span{}, err
	}
	span.To = now.Tree
	span.Notes = append(span.Notes, now.Notes...)
	if span.From != "" {
		return span, nil
	}
	// Only a session of handoff-cli has no tree. It is made after the snapshot, whose entries it needs.
	span.From, err = p.treeFromHashes(ctx, session)
	return span, err
}

func (p *Project) spanStart(ctx context.Context, rev string, session *Session) (Span, error) {
	if rev != "" {
		return p.sinceRev(ctx, rev)
	}
	if session == nil {
		return p.sinceFork(ctx)
	}
	beganBeforeFirstCommit := session.Commit == "" && session.Tree != ""
	return Span{From: session.Tree, Commit: session.Commit, FromStart: beganBeforeFirstCommit, Since: "the start of the session"}, nil
}

// checkRevision refuses what git would resolve, but what is not one revision.
func checkRevision(rev string) error {
	if strings.HasPrefix(rev, "^") || strings.Contains(rev, "..") {
		return fault.Refuse("%q is a range, and --since takes the one revision at which it starts", rev).
			WithHint("the changes always run up to the working tree")
	}
	if strings.Index(rev, ":") > 0 && !strings.Contains(rev, "{") {
		return fault.Refuse("%q names a path in a commit, and --since takes a revision", rev).
			WithHint("leave out the colon and what follows it")
	}
	return nil
}

// sinceRev starts at the merge base if rev has moved on, so that others' work does not show as undone.
func (p *Project) sinceRev(ctx context.Context, rev string) (Span, error) {
	if err := checkRevision(rev); err != nil {
		return Span{}, err
	}
	id, err := p.git.Resolve(ctx, rev)
	if err != nil {
		return Span{}, err
	}
	tree, _ := p.git.Resolve(ctx, id+"^{tree}")
	if id == "" || tree == "" {
		if !p.git.Tracked {
			return Span{}, fault.Refuse("--since needs git, and %s is in no repository", p.Root).
				WithHint("run `handoff init` to mark a starting point")
		}
		return Span{}, fault.Refuse("%q names no commit", rev).WithHint("pick one from `git log --oneline`")
	}
	commit, _ := p.git.Resolve(ctx, id+"^{commit}")
	if commit == "" {
		return Span{From: tree, Rev: short(tree), Since: quoted(rev)}, nil
	}
	since := quoted(rev)
	var notes []string
	fork, err := p.git.MergeBase(ctx, commit, "HEAD")
	switch {
	case err != nil:
		// HEAD may have no commit yet. The revision itself is then the start.
	case fork == "":
		notes = []string{p.noForkNote(since, "what only that has shows as undone")}
	case fork != commit:
		commit, since = fork, "the merge base with "+since
	}
	return Span{From: commit, Commit: commit, Rev: short(commit), Since: since + " (" + short(commit) + ")", Notes: notes}, nil
}

// sinceFork starts where this branch left the integration branch, or else at the last commit.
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
	branches, err := p.integrationBranches(ctx)
	if err != nil {
		return Span{}, err
	}
	fork, branch, err := p.newestFork(ctx, head, branches)
	if err != nil {
		return Span{}, err
	}
	if fork != "" {
		return Span{From: fork, Commit: fork, Since: "the merge base with " + quoted(branch) + " (" + short(fork) + ")"}, nil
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

// replacePrunedStart moves the start of a span if git has pruned part of its first tree, and reports whether it did.
func (p *Project) replacePrunedStart(ctx context.Context, span *Span) bool {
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

// short abbreviates a git id.
func short(id string) string { return id[:min(len(id), 10)] }
