package succession

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"handoff/internal/brief"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/lineage"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// relocate copies a document whose lane is gone. The copy is for the lane that the user names, or else the one that work is merged into.
func relocate(
	ctx context.Context, r *delivery.Request, options WriteOptions, known *lineage.Document, file *documentFile,
) (*Handoff, error) {
	target, err := replacementLane(ctx, r, options, known)
	if err != nil {
		return nil, err
	}
	h := &Handoff{Record: known.Record, Remarks: []string{}, from: target.Dir, dryRun: options.DryRun}
	h.ID, h.Created = mail.NewID(), r.Now()
	h.Path = documentPath(r.Home, h.Scope, h.ID)
	h.Lane, h.Dir, h.Branch, h.Commit = target.Name, target.Dir, target.Branch, target.Head
	if h.predecessor, err = authorAt(ctx, r, known, target.Dir); err != nil {
		return nil, err
	}
	news := describeMove(ctx, known.Record, target)
	h.remark("%s", news)
	// The opening is the line that names the document, and the paragraph that says where the work is.
	rest := strings.SplitN(file.Text[brief.StartingPrompt]+"\n\n\n\n", "\n\n", 3)[2]
	h.Prompt = strings.TrimSpace(fmt.Sprintf("%s\n\n%s What follows was written in the old lane.\n\n%s", h.heading(), news, rest))
	h.Text = strings.Replace(file.text, file.Text[brief.StartingPrompt], h.Prompt, 1) + "\n"
	if options.DryRun {
		return h, nil
	}
	return h, h.save(r.DB, known.Intent)
}

// replacementLane returns the lane in which the work of a lost lane goes on.
func replacementLane(ctx context.Context, r *delivery.Request, options WriteOptions, known *lineage.Document) (lane.Lane, error) {
	scope, err := team.GetScope(r.DB, known.Scope)
	if err != nil {
		return lane.Lane{}, fmt.Errorf("find the project of the document %s: %w", known.ID, err)
	}
	if _, inGit := git.Find(scope.Root); scope.Root == "" || !inGit {
		return lane.Lane{}, fault.Refuse("the document %s was written in %s, which is gone", known.ID, known.Dir).
			WithHint("bring that folder back, or write a new document with `handoff next`")
	}
	repo, err := lane.Open(ctx, r.Home, scope.Root)
	if err != nil {
		return lane.Lane{}, err
	}
	if options.Lane != "" {
		return repo.Find(options.Lane)
	}
	// The lane itself may only have moved.
	if same, err := repo.Find(known.Lane); err == nil && !same.Missing {
		return same, nil
	}
	integration, err := repo.Integration(ctx)
	if err != nil {
		return lane.Lane{}, err
	}
	for _, l := range repo.Lanes {
		if l.Branch == integration.Name && !l.Missing {
			return l, nil
		}
	}
	return repo.Find(lane.Main)
}

// describeMove says that a document's lane is gone, and whether its work is in the lane that takes its place.
func describeMove(ctx context.Context, old lineage.Record, target lane.Lane) string {
	text := fmt.Sprintf("The lane %s in %s is gone, so the work goes on in the lane %s: %s, branch %s.",
		old.Lane, brief.Code(old.Dir), target.Name, brief.Code(target.Dir), brief.Code(cmp.Or(target.Branch, "none")))
	if old.Commit == "" {
		return text
	}
	if shared, _ := (git.Repo{Dir: target.Dir}).MergeBase(ctx, old.Commit, "HEAD"); strings.HasPrefix(shared, old.Commit) {
		return text + fmt.Sprintf(" That has the old lane's commit %s.", lane.ShortCommit(old.Commit))
	}
	return text + fmt.Sprintf(" The old lane's commit %s is not in that history: check whether its work has landed.",
		lane.ShortCommit(old.Commit))
}

// authorAt returns the session that wrote a document, as it would be in dir. Its agent may have been removed since.
func authorAt(ctx context.Context, r *delivery.Request, known *lineage.Document, dir string) (*predecessor, error) {
	a, err := team.Get(r.DB, known.Scope, known.Agent)
	if err != nil {
		return nil, fmt.Errorf("find the agent %s: %w", known.Agent, err)
	}
	p := &predecessor{client: known.Client, session: known.Author, env: withHome(r.Env), history: &history{}, dir: files.Real(dir)}
	if a != nil {
		if p.agent, err = r.ObserveSettled(ctx, a); err != nil {
			return nil, err
		}
		p.takeAgent(r)
	}
	p.read()
	return p, nil
}
