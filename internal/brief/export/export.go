// Package export joins a project's changes and its decisions into a brief, and puts it where it is read.
package export

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"handoff/internal/brief"
	"handoff/internal/brief/decision"
	"handoff/internal/core/lane"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/project"
)

// CheckDir refuses a path that is not a folder. An empty one stands for the current folder.
func CheckDir(dir string) error {
	if info, err := os.Stat(cmp.Or(dir, ".")); err != nil || !info.IsDir() {
		return fault.Refuse("%s is not a folder", dir).Coded("E201").WithHint("name the project's folder, or one inside it")
	}
	return nil
}

// Open opens the project that holds dir. Close it after use.
func Open(ctx context.Context, dir string) (*brief.Project, error) {
	if err := CheckDir(dir); err != nil {
		return nil, err
	}
	p, err := brief.Open(ctx, project.Root(dir))
	if err != nil {
		return nil, err
	}
	p.LaneBase = func(ctx context.Context) string { return lane.BaseAt(ctx, p.Root) }
	return p, nil
}

// Options is what to export. The zero Request writes a plain HANDOFF.md.
type Options struct {
	Message string
	Since   string
	Format  brief.Format
	// Output is a path, or Stdout. By default it is the format's file in the root.
	Output string
	// Compress overrides the setting. A Budget, in tokens, implies it.
	Compress *bool
	Budget   *int
	Query    string
	// To names the reader, and leaves out what that reader has been sent.
	To                        string
	NoDiff, Decisions, Memory bool
}

// Result is what was exported.
type Result struct {
	Text      string       `json:"-"`
	Path      string       `json:"path"`
	Changes   brief.Counts `json:"changes"`
	Total     int          `json:"total"`
	Shown     int          `json:"shown"`
	Decisions int          `json:"decisions"`
	Tokens    int          `json:"tokens_used,omitempty"`
	Budget    int          `json:"token_budget,omitempty"`
	Keywords  []string     `json:"keywords,omitempty"`
	Delta     *brief.Delta `json:"delta,omitempty"`
	// Remarks are for whoever ran the export.
	Remarks []string `json:"remarks,omitempty"`
}

// Limits, in bytes.
const (
	MaxMessage   = 1 << 20
	largestBrief = 10 << 20
)

// Run builds a brief, writes it, and notes that it did.
func Run(ctx context.Context, p *brief.Project, req Options) (*Result, error) {
	if err := files.CheckUTF8(files.Text([]byte(req.Message))); err != nil {
		return nil, fault.Refuse("the summary: %w", err).WithHint("convert it, as with `iconv -f ENCODING -t UTF-8`")
	}
	layout, err := req.layout(p)
	if err != nil {
		return nil, err
	}
	res := &Result{Budget: layout.Budget, Keywords: brief.Keywords(req.Query)}
	detail := brief.ChangeOptions{Lines: true, Keywords: res.Keywords}
	if !req.NoDiff {
		detail.HunkBytes = layout.HunkBytes()
	}
	var reader *brief.Recipient
	if req.To != "" {
		if reader, err = p.Recipient(req.To); err != nil {
			return nil, err
		}
		detail.Skip = reader.Has(detail.HunkBytes > 0)
	}
	b, err := gather(ctx, p, req, detail)
	if err != nil {
		return nil, err
	}
	if req.Memory && layout.Format == brief.Markdown {
		b.Memory, res.Remarks = p.Memory(ctx)
	}
	res.Remarks = append(res.Remarks, b.Span.Notes...)
	if reader != nil {
		reader.Address(b)
	} else if len(b.Files) == 0 && b.Git != nil && req.Since == "" {
		res.Remarks = append(res.Remarks, "Nothing has changed since "+b.Span.Since+". `--since REV` starts earlier.")
	}
	shown, err := b.Render(layout)
	if err != nil {
		return nil, err
	}
	if len(shown.Text) > largestBrief {
		return nil, fault.Refuse("the brief would be over 10 MiB").Coded("E205").WithHint("add --compress")
	}
	res.Text, res.Tokens, res.Delta = shown.Text, shown.Tokens, b.Delta
	res.Changes, res.Total, res.Shown, res.Decisions = brief.Count(b.Files), len(b.Files), len(shown.Files), len(shown.Decisions)
	if err := write(ctx, p, req.Output, layout.Format, res); err != nil {
		return nil, err
	}
	// The brief is out, so what fails from here on is only a remark.
	watched, _ := brief.Markdown.FileName()
	res.remark(p.RecordExport(b, files.Real(res.Path) == files.Real(filepath.Join(p.Root, watched))))
	if reader != nil {
		res.remark(p.RecordSent(reader, shown))
	}
	if layout.Format == brief.Markdown {
		res.remark(publish(p, b, shown.Text))
	}
	res.suggest(p.Root, b.Git)
	return res, nil
}

func (req Options) layout(p *brief.Project) (l brief.Layout, err error) {
	settings := p.Config.Compression
	l = brief.Layout{Format: cmp.Or(req.Format, brief.Markdown), MaxDiffLines: p.Config.MaxDiffLines}
	if _, err := l.Format.FileName(); err != nil {
		return l, err
	}
	if req.Budget == nil && !*cmp.Or(req.Compress, &settings.Enabled) {
		return l, nil
	}
	if l.Budget = *cmp.Or(req.Budget, &settings.TokenBudget); l.Budget <= 0 {
		return l, fault.Refuse("a budget of %d tokens holds nothing", l.Budget).WithHint("use --token-budget 500 or more")
	}
	l.Threshold, err = brief.ParseTier(settings.PriorityThreshold)
	return l, err
}

func gather(ctx context.Context, p *brief.Project, req Options, detail brief.ChangeOptions) (*brief.Brief, error) {
	session, err := p.Session()
	if err != nil {
		return nil, err
	}
	b := &brief.Brief{Message: brief.Clean(req.Message)}
	if b.Span, err = p.Span(ctx, req.Since, session); err != nil {
		return nil, err
	}
	fresh := p.NewSession()
	b.Session, b.Time = *cmp.Or(session, fresh), time.Now()
	b.Session.WorkingDir = fresh.WorkingDir // the project may have moved since init
	if b.Files, err = p.Changes(ctx, &b.Span, detail); err != nil {
		return nil, err
	}
	if b.Git, err = p.State(ctx, b.Span); err != nil {
		return nil, err
	}
	if req.Decisions {
		var notes []string
		b.Decisions, notes = Decisions(p.Root)
		b.Span.Notes = append(b.Span.Notes, notes...)
	}
	return b, nil
}

// Decisions returns the decisions that still stand, ready for a brief, and a note for each file that cannot be read.
func Decisions(root string) (active []brief.Decision, notes []string) {
	all, problems := decision.Load(root)
	for _, d := range all {
		if d.IsActive() {
			active = append(active, brief.Decision{ID: d.ID, Title: brief.CleanLine(d.Title), Markdown: brief.Clean(d.Markdown()), JSON: d})
		}
	}
	for _, problem := range problems {
		notes = append(notes, "A decision is left out: "+brief.CleanLine(problem.Error()))
	}
	return active, notes
}

func (res *Result) remark(err error) {
	if err != nil {
		res.Remarks = append(res.Remarks, err.Error())
	}
}

func (res *Result) suggest(root string, state *brief.State) {
	if state == nil || len(state.Commits) == 0 {
		return
	}
	var sources []decision.Source
	for _, c := range state.Commits {
		sources = append(sources, decision.Source{Origin: "commit " + c.ID[:7], Text: c.Message})
	}
	added, err := decision.Suggest(root, sources)
	if res.remark(err); added > 0 {
		res.Remarks = append(res.Remarks, fmt.Sprintf("Decisions suggested by commit messages: %d. See `handoff decisions review`.", added))
	}
}
