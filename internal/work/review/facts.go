package review

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/brief"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/home"
)

// listBytes bounds the list of files, so that a hand-back with a short report is handed over in one piece.
const listBytes = 3500

// facts is what handoff itself finds in the author's lane.
type facts struct {
	dir, head, tree string
	state           string
	dirty           bool // the tree is not that of head
	hides           bool // untrusted settings leave files out of a plain `handoff diff`
	files           []brief.File
	span            brief.Span
}

// open opens a lane as its reviewer is to see it. Only a person's settings may leave files out.
// hides reports whether other settings would have.
func open(ctx context.Context, h home.Home, dir string) (p *brief.Project, hides bool, err error) {
	if p, err = brief.Open(ctx, dir); err != nil {
		return nil, false, err
	}
	trusted := p.Config.TrustedExcludes(h)
	hides = !slices.Equal(trusted, p.Config.ExcludePatterns)
	p.Config.ExcludePatterns = trusted
	p.LaneBase = func(ctx context.Context) string { return lane.BaseAt(ctx, dir) }
	return p, hides, nil
}

// gather keeps the working tree, so that the next hand-back can be compared with it, and lists what the author has changed.
func gather(ctx context.Context, d *delivery.Request, dir string) (*facts, error) {
	p, hides, err := open(ctx, d.Home, dir)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	now, err := p.KeepSnapshot(ctx)
	if err != nil {
		return nil, err
	}
	f := &facts{dir: dir, tree: now.Tree, state: "none", hides: hides}
	w, inGit := git.Find(dir)
	integration := ""
	if inGit {
		if err := f.readHead(ctx, w.Repo()); err != nil {
			return nil, err
		}
		integration = integrationAt(ctx, d.Home, dir)
	}
	judged, err := latest(d.DB, "scope = ? AND author = ? AND dir = ? AND verdict != '' AND tree != ''", d.Scope, d.Name(), dir)
	if judged != nil {
		f.span = brief.Span{From: judged.tree, Commit: judged.head, Rev: short(judged.tree), Since: "the last verdict", Notes: now.Notes}
	} else if err == nil {
		onIntegration := integration != "" && w.Position().Branch == integration
		f.span, err = f.firstSpan(ctx, d, p, onIntegration)
	}
	if err != nil {
		return nil, err
	}
	if integration != "" && f.head != "" {
		if err := f.keepOwn(ctx, p, w, integration); err != nil {
			return nil, err
		}
	}
	f.span.To = f.tree
	from := f.span.From
	if f.files, err = p.Changes(ctx, &f.span, brief.ChangeOptions{Lines: true}); f.span.From != from {
		f.span.Rev = short(f.span.From)
	}
	return f, err
}

func (f *facts) readHead(ctx context.Context, repo git.Repo) (err error) {
	if f.head, err = repo.Resolve(ctx, "HEAD"); f.head == "" {
		return err
	}
	out, err := repo.Run(ctx, "log", "-1", "--no-show-signature", "--format=%T %s", f.head, "--")
	tree, subject, _ := strings.Cut(out, " ")
	f.state = f.head + " " + plain.Line(brief.CleanLine(subject), 100)
	if f.dirty = tree != f.tree; f.dirty {
		f.state += " (and uncommitted changes)"
	}
	return err
}

// firstSpan starts where a brief would. The fork says nothing of commits that are on the integration branch already,
// so on that branch, and in a lane with nothing else to show, it starts where the implementer did.
func (f *facts) firstSpan(ctx context.Context, d *delivery.Request, p *brief.Project, onIntegration bool) (brief.Span, error) {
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
	w, err := watched(d.DB, d.Scope)
	if w.base == "" || err != nil {
		return span, err
	}
	if earlier, err := p.Span(ctx, w.base, nil); err == nil {
		earlier.Since = "commit " + short(earlier.From)
		return earlier, nil
	}
	return span, nil // that commit is gone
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
		if room -= len(line); room < 0 {
			fmt.Fprintf(&b, "  and %d more\n", len(f.files)-i)
			break
		}
		fmt.Fprintf(&b, "  %s\n", line)
	}
	for _, note := range f.span.Notes {
		fmt.Fprintf(&b, "Note: %s\n", note)
	}
	if fmt.Fprintf(&b, "Read it: cd %s; handoff diff", plain.Shell(f.dir)); f.span.Rev != "" {
		b.WriteString(" --since " + f.span.Rev)
	}
	if f.hides {
		b.WriteString(" --all")
	}
	return b.String()
}

// treeAt returns the working tree's id, or "" if it cannot be had.
func treeAt(ctx context.Context, h home.Home, dir string) string {
	p, _, err := open(ctx, h, dir)
	if err != nil {
		return ""
	}
	defer p.Close()
	now, _ := p.Snapshot(ctx)
	return now.Tree
}

func short(id string) string { return id[:min(len(id), 10)] }
