package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/brief"
	"handoff/internal/core/lane"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
)

// maxSearchedMerges bounds how many of an author's merges are searched for conflicts.
const maxSearchedMerges = 5

// commit is one that a worktree has gained since the start of a span.
type commit struct {
	id, tree string
	parents  []string
	own      bool // It was made in this worktree, or is not on the integration branch.
}

func (c commit) isMerge() bool { return len(c.parents) > 1 }

func (c commit) isByOthers() bool { return !c.own && !c.isMerge() }

// skipWorkOfOthers moves the start of the span past the work of others that the author has merged, pulled or rebased onto.
// integration is the branch where work lands.
func (f *facts) skipWorkOfOthers(ctx context.Context, p *brief.Project, w git.Worktree, integration string) error {
	if f.span.Commit == "" {
		return nil
	}
	if id, err := w.Repo().Resolve(ctx, f.span.Commit+"^{commit}"); id == "" {
		return err // Git has pruned it, and the list of changes says so.
	}
	gained, err := gainedSince(ctx, w, f.span.Commit, integration)
	if err != nil {
		return fmt.Errorf("list the commits since %s: %w", f.span.Since, err)
	}
	f.span.Notes = append(f.span.Notes, conflictNotes(ctx, w.Repo(), gained)...)
	if !slices.ContainsFunc(gained, commit.isByOthers) {
		return nil
	}
	since := f.span.Since
	moveTo := func(id, tree, name string) {
		f.span.From, f.span.Commit, f.span.Rev, f.span.Since = id, id, short(tree), name
		f.span.Notes = append(f.span.Notes,
			"Work of others has come in since "+since+". It is left out, and this is all that the author has changed beside it.")
	}

	fork, err := p.Span(ctx, "", nil)
	if err != nil {
		return err
	}
	forkTree, err := w.Repo().Resolve(ctx, fork.From+"^{tree}")
	if err != nil {
		return err
	}
	if w.Position().Branch != integration && forkTree != f.tree {
		moveTo(fork.From, forkTree, fork.Since)
		return nil
	}
	// The author's work is on the integration branch already, so the fork would hide it.
	base, mixed := lastOfOthers(gained, f.span.From)
	if mixed > 0 {
		f.span.Notes = append(f.span.Notes, "The changes include "+plain.Count(mixed, "commit")+" of others, which came on top of the author's.")
	} else {
		moveTo(base.id, base.tree, "commit "+short(base.id))
	}
	return nil
}

// lastOfOthers returns the newest of these commits, which come parents first, that holds none of the author's new work.
// A commit whose tree has been judged is no new work. If that base would lack some of the others' commits, their work
// cannot be left out, and mixed is their number.
func lastOfOthers(gained []commit, judged string) (base commit, mixed int) {
	holdsOwn := map[string]bool{}
	for _, c := range gained {
		inherited := slices.ContainsFunc(c.parents, func(id string) bool { return holdsOwn[id] })
		if c.tree != judged {
			holdsOwn[c.id] = c.own || inherited
		}
		if !holdsOwn[c.id] {
			base = c
		}
	}
	inBase := map[string]bool{base.id: true}
	others, missed := 0, false
	for _, c := range slices.Backward(gained) {
		for _, parent := range c.parents {
			inBase[parent] = inBase[parent] || inBase[c.id]
		}
		if c.isByOthers() {
			others++
			missed = missed || !inBase[c.id]
		}
	}
	if missed {
		return commit{}, others
	}
	return base, 0
}

// gainedSince lists the commits that a worktree has and start lacks, parents first, with those of an uncommitted merge.
func gainedSince(ctx context.Context, w git.Worktree, start, integration string) ([]commit, error) {
	repo := w.Repo()
	span := []string{"--ignore-missing", "HEAD", "MERGE_HEAD", "^" + start}
	logCommand := []string{"log", "--topo-order", "--reverse", "--no-show-signature", "--format=%H %T %P"}
	log, err := repo.Run(ctx, slices.Concat(logCommand, span, []string{"--"})...)
	if err != nil || log == "" {
		return nil, err
	}
	unlanded, err := repo.Run(ctx, slices.Concat([]string{"rev-list"}, span,
		[]string{"^refs/heads/" + integration, "^refs/remotes/origin/" + integration, "--"})...)
	if err != nil {
		return nil, err
	}
	reflog, err := readReflog(ctx, repo, "HEAD")
	if err != nil {
		return nil, err
	}
	own := map[string]bool{}
	for _, id := range strings.Fields(unlanded) {
		own[id] = true
	}
	for _, m := range reflog {
		own[m.to] = own[m.to] || m.madeCommit()
	}
	// Without a reflog, nothing tells the author's commits on the integration branch from others'.
	unknown := len(reflog) == 0 && w.Position().Branch == integration
	var gained []commit
	for line := range strings.Lines(log) {
		if words := strings.Fields(line); len(words) >= 2 {
			gained = append(gained, commit{id: words[0], tree: words[1], parents: words[2:], own: own[words[0]] || unknown})
		}
	}
	return gained, nil
}

// conflictNotes names the files in which the author's merges differ from what git makes by itself.
// Git can tell that from version 2.36 on.
func conflictNotes(ctx context.Context, repo git.Repo, gained []commit) []string {
	var notes []string
	merges := slices.DeleteFunc(slices.Clone(gained), func(c commit) bool { return !c.own || !c.isMerge() })
	for _, c := range merges[max(0, len(merges)-maxSearchedMerges):] {
		out, _ := repo.Run(ctx, "show", "--remerge-diff", "--no-show-signature", "--format=", "--name-only", "-z", c.id, "--")
		if paths := git.Fields(out); len(paths) > 0 {
			listed := brief.CleanLine(lane.Abbreviate(paths))
			notes = append(notes, "In the merge "+short(c.id)+" the author resolved conflicts, or edited by hand, in: "+listed)
		}
	}
	return notes
}
