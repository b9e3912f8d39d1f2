package review

import (
	"context"
	"fmt"
	"strings"

	"handoff/internal/brief"
	"handoff/internal/git"
	"handoff/internal/plain"
	"handoff/internal/store"
)

// listBytes bounds the list of files, so that a hand-back with a short report is handed over in one piece.
const listBytes = 3500

// facts is what handoff itself finds in the author's lane.
type facts struct {
	dir, head, tree string
	state           string
	files           []brief.File
	span            brief.Span
}

// gather keeps the working tree, so that the next hand-back can be compared with it, and lists what has changed.
func gather(ctx context.Context, q store.Q, scope, author, dir string) (*facts, error) {
	p, err := brief.Open(ctx, dir)
	if err != nil {
		return nil, err
	}
	defer p.Close()
	now, err := p.Keep(ctx)
	if err != nil {
		return nil, err
	}
	f := &facts{dir: dir, tree: now.Tree, state: "none"}
	if w, ok := git.Find(dir); ok {
		if err := f.readHead(ctx, w.Repo()); err != nil {
			return nil, err
		}
	}
	judged, err := latest(q, "scope = ? AND author = ? AND dir = ? AND verdict != ''", scope, author, dir)
	if judged != nil {
		f.span = brief.Span{From: judged.tree, Commit: judged.head, Rev: short(judged.tree), Since: "the last verdict", Notes: now.Notes}
	} else if err == nil {
		f.span, err = firstSpan(ctx, q, p, scope, f.head)
	}
	if err != nil {
		return nil, err
	}
	f.span.To = f.tree
	from := f.span.From
	if f.files, err = p.Changes(ctx, &f.span, brief.Detail{Lines: true}); f.span.From != from {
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
	if tree != f.tree {
		f.state += " (and uncommitted changes)"
	}
	return err
}

// firstSpan starts where a brief would. On the integration branch itself that is HEAD, which would hide
// every commit, so there it starts where the implementer did.
func firstSpan(ctx context.Context, q store.Q, p *brief.Project, scope, head string) (brief.Span, error) {
	session, err := p.Session()
	if err != nil {
		return brief.Span{}, err
	}
	span, err := p.Span(ctx, "", session)
	if err != nil || head == "" || span.From != head {
		return span, err
	}
	w, err := watched(q, scope)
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
	return b.String()
}

// treeAt returns the working tree's id, or "" if it cannot be had.
func treeAt(ctx context.Context, dir string) string {
	p, err := brief.Open(ctx, dir)
	if err != nil {
		return ""
	}
	defer p.Close()
	now, _ := p.Snapshot(ctx)
	return now.Tree
}

func short(id string) string { return id[:min(len(id), 10)] }
