package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/brief"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/rounds"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/home"
)

// listBytes bounds the list of files, so that a hand-back with a short report is handed over in one piece.
const listBytes = 3500

// facts is what handoff itself finds in the author's lane.
type facts struct {
	dir, head, tree string
	state           string // This describes head for the reviewer.
	dirty           bool   // The tree is not that of head.
	hides           bool   // Untrusted settings leave files out of a plain `handoff diff`.
	files           []brief.File
	span            brief.Span
}

// openForReview opens a lane as its reviewer is to see it. Only a person's settings may leave files out.
// hides reports whether other settings would have.
func openForReview(ctx context.Context, h home.Home, dir string) (p *brief.Project, hides bool, err error) {
	if p, err = brief.Open(ctx, h, dir); err != nil {
		return nil, false, err
	}
	trusted := p.Config.TrustedExcludes(h)
	hides = !slices.Equal(trusted, p.Config.ExcludePatterns)
	p.Config.ExcludePatterns = trusted
	p.LaneBase = func(ctx context.Context) string { return lane.BaseAt(ctx, h, dir) }
	return p, hides, nil
}

// gatherFacts keeps the working tree, so that the next hand-back can be compared with it, and lists what the author has changed.
func gatherFacts(ctx context.Context, req *delivery.Request, dir string) (*facts, error) {
	p, hides, err := openForReview(ctx, req.Home, dir)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	snapshot, err := p.KeepSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	f := &facts{dir: dir, tree: snapshot.Tree, state: "none", hides: hides}
	w, inGit := git.Find(dir)
	integration := ""
	if inGit {
		if err := f.readHead(ctx, w.Repo()); err != nil {
			return nil, err
		}
		integration = integrationBranch(ctx, req.Home, dir)
	}
	judged, err := rounds.LastJudged(req.DB, req.Scope, req.Name(), dir)
	if err != nil {
		return nil, err
	}
	if judged != nil {
		f.span = brief.Span{From: judged.Tree, Commit: judged.Head, Rev: short(judged.Tree), Since: "the last verdict", Notes: snapshot.Notes}
	} else {
		onIntegration := integration != "" && w.Position().Branch == integration
		if f.span, err = f.firstSpan(ctx, req, p, onIntegration); err != nil {
			return nil, err
		}
	}
	if integration != "" && f.head != "" {
		if err := f.skipWorkOfOthers(ctx, p, w, integration); err != nil {
			return nil, err
		}
	}
	if err := f.listChanges(ctx, p); err != nil {
		return nil, err
	}
	return f, nil
}

func (f *facts) listChanges(ctx context.Context, p *brief.Project) error {
	f.span.To = f.tree
	wantedFrom := f.span.From
	files, err := p.Changes(ctx, &f.span, brief.ChangeOptions{Lines: true})
	if err != nil {
		return err
	}
	f.files = files
	if f.span.From != wantedFrom { // Changes picks another start if git has pruned the wanted one.
		f.span.Rev = short(f.span.From)
	}
	return nil
}

func (f *facts) readHead(ctx context.Context, repo git.Repo) error {
	head, err := repo.Resolve(ctx, "HEAD")
	if head == "" { // With no error, the repository has no commit yet.
		return err
	}
	out, err := repo.Run(ctx, "log", "-1", "--no-show-signature", "--format=%T %s", head, "--")
	if err != nil {
		return err
	}
	tree, subject, _ := strings.Cut(out, " ")
	f.head, f.dirty = head, tree != f.tree
	f.state = head + " " + plain.Line(brief.CleanLine(subject), 100)
	if f.dirty {
		f.state += " (and uncommitted changes)"
	}
	return nil
}

// firstSpan starts where a brief would. The fork says nothing of commits that are on the integration branch already,
// so on that branch, and in a lane with nothing else to show, it starts where the implementer did.
func (f *facts) firstSpan(ctx context.Context, req *delivery.Request, p *brief.Project, onIntegration bool) (brief.Span, error) {
	session, err := p.Session()
	if err != nil {
		return brief.Span{}, err
	}
	span, err := p.Span(ctx, "", session)
	if err != nil || f.head == "" || session != nil {
		return span, err
	}
	allLanded := span.From == f.head && !f.dirty
	if !onIntegration && !allLanded {
		return span, nil
	}
	log, err := readImplementerLog(req.DB, req.Scope, req.Now())
	if err != nil || log.base == "" {
		return span, err
	}
	earlier, err := p.Span(ctx, log.base, nil)
	if err != nil {
		return span, nil // That commit is gone.
	}
	earlier.Since = "commit " + short(earlier.From)
	return earlier, nil
}

func (f *facts) render(gate string) string {
	var b strings.Builder
	fmt.Fprintf(&b, "Commit: %s\nTree: %s\nGate: %s\n", f.state, f.tree, gate)
	fmt.Fprintf(&b, "Changed since %s: %s\n", f.span.Since, brief.Count(f.files))
	room := listBytes
	for i, file := range f.files {
		line := plain.Text(file.Line())
		if len(line) > listBytes/5 {
			line = plain.Line(line, listBytes/5)
		}
		room -= len(line)
		if room < 0 {
			fmt.Fprintf(&b, "  and %d more\n", len(f.files)-i)
			break
		}
		fmt.Fprintf(&b, "  %s\n", line)
	}
	for _, note := range f.span.Notes {
		fmt.Fprintf(&b, "Note: %s\n", note)
	}
	fmt.Fprintf(&b, "Read it: cd %s; handoff diff", plain.Shell(f.dir))
	if f.span.Rev != "" {
		b.WriteString(" --since " + f.span.Rev)
	}
	if f.hides {
		b.WriteString(" --all")
	}
	return b.String()
}

// treeAt returns the working tree's id, or "" if it cannot be had.
func treeAt(ctx context.Context, h home.Home, dir string) string {
	p, _, err := openForReview(ctx, h, dir)
	if err != nil {
		return ""
	}
	defer p.Close()
	snapshot, _ := p.Snapshot(ctx)
	return snapshot.Tree
}

func short(id string) string { return id[:min(len(id), 10)] }
