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

// mostMerges bounds how many of an author's merges are searched for conflicts.
const mostMerges = 5

// commit is one that a worktree has gained since the start of a span.
type commit struct {
	id, tree string
	parents  []string
	own      bool // it was made in this worktree, or is not on the integration branch
}

func (c commit) isMerge() bool { return len(c.parents) > 1 }

func (c commit) byOthers() bool { return !c.own && !c.isMerge() }

// keepOwn moves the start of the span past the work of others that the author has merged, pulled or rebased onto.
// integration is the branch where work lands.
func (f *facts) keepOwn(ctx context.Context, p *brief.Project, w git.Worktree, integration string) error {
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
	f.span.Notes = append(f.span.Notes, resolutions(ctx, w.Repo(), gained)...)
	if !slices.ContainsFunc(gained, commit.byOthers) {
		return nil
	}
	since := f.span.Since
	moveTo := func(id, tree, name string) {
		f.span.From, f.span.Commit, f.span.Rev, f.span.Since = id, id, short(tree), name
		f.span.Notes = append(f.span.Notes, "Work of others has come in since "+since+". It is left out, and this is all that the author has changed beside it.")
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
// mixed counts the commits of others if it does not hold all of them. A commit of the tree judged is no new work.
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
	held, others, missed := map[string]bool{base.id: true}, 0, false
	for _, c := range slices.Backward(gained) {
		for _, parent := range c.parents {
			held[parent] = held[parent] || held[c.id]
		}
		if c.byOthers() {
			others++
			missed = missed || !held[c.id]
		}
	}
	if missed {
		return commit{}, others
	}
	return base, 0
}

// gainedSince lists the commits that a worktree has and start lacks, parents first, with those of an uncommitted merge.
func gainedSince(ctx context.Context, w git.Worktree, start, integration string) ([]commit, error) {
	repo, span := w.Repo(), []string{"--ignore-missing", "HEAD", "MERGE_HEAD", "^" + start}
	log, err := repo.Run(ctx, slices.Concat([]string{"log", "--topo-order", "--reverse", "--no-show-signature", "--format=%H %T %P"}, span, []string{"--"})...)
	if err != nil || log == "" {
		return nil, err
	}
	unlanded, err := repo.Run(ctx, slices.Concat([]string{"rev-list"}, span,
		[]string{"^refs/heads/" + integration, "^refs/remotes/origin/" + integration, "--"})...)
	if err != nil {
		return nil, err
	}
	moves, err := movesOf(ctx, repo, "HEAD")
	if err != nil {
		return nil, err
	}
	own := map[string]bool{}
	for _, id := range strings.Fields(unlanded) {
		own[id] = true
	}
	for _, m := range moves {
		own[m.to] = own[m.to] || m.commits()
	}
	// Without a reflog, nothing tells the author's commits on the integration branch from others'.
	unknown := len(moves) == 0 && w.Position().Branch == integration
	var gained []commit
	for line := range strings.Lines(log) {
		if words := strings.Fields(line); len(words) >= 2 {
			gained = append(gained, commit{id: words[0], tree: words[1], parents: words[2:], own: own[words[0]] || unknown})
		}
	}
	return gained, nil
}

// resolutions names the files in which the author's merges differ from what git makes by itself.
// Git can tell that from version 2.36 on.
func resolutions(ctx context.Context, repo git.Repo, gained []commit) (notes []string) {
	merges := slices.DeleteFunc(slices.Clone(gained), func(c commit) bool { return !c.own || !c.isMerge() })
	for _, c := range merges[max(0, len(merges)-mostMerges):] {
		out, _ := repo.Run(ctx, "show", "--remerge-diff", "--no-show-signature", "--format=", "--name-only", "-z", c.id, "--")
		if paths := git.Fields(out); len(paths) > 0 {
			notes = append(notes, "In the merge "+short(c.id)+" the author resolved conflicts, or edited by hand, in: "+brief.CleanLine(lane.Abbreviate(paths)))
		}
	}
	return notes
}
