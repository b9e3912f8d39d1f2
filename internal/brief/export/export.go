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
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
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
func Open(ctx context.Context, h home.Home, dir string) (*brief.Project, error) {
	if err := CheckDir(dir); err != nil {
		return nil, err
	}
	p, err := brief.Open(ctx, h, project.Root(dir))
	if err != nil {
		return nil, err
	}
	p.LaneBase = func(ctx context.Context) string { return lane.BaseAt(ctx, h, p.Root) }
	return p, nil
}

// Options is what to export. The zero value writes a plain HANDOFF.md.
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

// These limits are in bytes.
const (
	MaxMessage   = 1 << 20
	largestBrief = 10 << 20
)

// Run builds a brief, writes it, and notes that it did.
func Run(ctx context.Context, p *brief.Project, options Options) (*Result, error) {
	if err := files.CheckUTF8(files.Text([]byte(options.Message))); err != nil {
		return nil, fault.Refuse("the summary: %w", err).WithHint("convert it, as with `iconv -f ENCODING -t UTF-8`")
	}
	layout, err := options.layout(p.Config)
	if err != nil {
		return nil, err
	}
	e := &exporter{project: p, options: options, layout: layout}
	e.result = &Result{Budget: layout.Budget, Keywords: brief.Keywords(options.Query)}
	if options.To != "" {
		if e.recipient, err = p.Recipient(options.To); err != nil {
			return nil, err
		}
	}
	b, err := e.gather(ctx)
	if err != nil {
		return nil, err
	}
	shown, err := e.render(b)
	if err != nil {
		return nil, err
	}
	if err := e.write(ctx); err != nil {
		return nil, err
	}
	e.record(b, shown)
	return e.result, nil
}

// layout joins the options with the project's settings.
func (o Options) layout(settings *config.Config) (brief.Layout, error) {
	layout := brief.Layout{Format: cmp.Or(o.Format, brief.Markdown), MaxDiffLines: settings.MaxDiffLines}
	if _, err := layout.Format.FileName(); err != nil {
		return brief.Layout{}, err
	}
	compress := settings.Compression.Enabled
	if o.Compress != nil {
		compress = *o.Compress
	}
	switch {
	case o.Budget != nil:
		layout.Budget = *o.Budget
	case compress:
		layout.Budget = settings.Compression.TokenBudget
	default:
		return layout, nil
	}
	if layout.Budget <= 0 {
		return brief.Layout{}, fault.Refuse("a budget of %d tokens holds nothing", layout.Budget).WithHint("use --token-budget 500 or more")
	}
	threshold, err := brief.ParseTier(settings.Compression.PriorityThreshold)
	if err != nil {
		return brief.Layout{}, err
	}
	layout.Threshold = threshold
	return layout, nil
}

// exporter is one run of an export. Each step adds to its result.
type exporter struct {
	project   *brief.Project
	options   Options
	layout    brief.Layout
	recipient *brief.Recipient // nil unless the brief is for one agent
	result    *Result
}

func (e *exporter) remark(remarks ...string) { e.result.Remarks = append(e.result.Remarks, remarks...) }

// gather reads all that the brief could show.
func (e *exporter) gather(ctx context.Context) (*brief.Brief, error) {
	b, err := e.gatherChanges(ctx)
	if err != nil {
		return nil, err
	}
	if e.options.Decisions {
		decisions, notes := Decisions(e.project.Root)
		b.Decisions = decisions
		b.Span.Notes = append(b.Span.Notes, notes...)
	}
	if e.options.Memory && e.layout.Format == brief.Markdown {
		memory, problems := e.project.Memory(ctx)
		b.Memory = memory
		e.remark(problems...)
	}
	e.remark(b.Span.Notes...)
	if e.recipient != nil {
		e.recipient.MakeDelta(b)
	} else if len(b.Files) == 0 && b.Git != nil && e.options.Since == "" {
		e.remark("Nothing has changed since " + b.Span.Since + ". `--since REV` starts earlier.")
	}
	return b, nil
}

func (e *exporter) gatherChanges(ctx context.Context) (*brief.Brief, error) {
	p := e.project
	session, err := p.Session()
	if err != nil {
		return nil, err
	}
	span, err := p.Span(ctx, e.options.Since, session)
	if err != nil {
		return nil, err
	}
	if session == nil {
		session = p.NewSession()
	}
	session.WorkingDir = filepath.ToSlash(p.Root) // The project may have moved since init.
	b := &brief.Brief{Session: *session, Time: time.Now(), Message: brief.Clean(e.options.Message), Span: span}

	wanted := brief.ChangeOptions{Lines: true, Keywords: e.result.Keywords}
	if !e.options.NoDiff {
		wanted.HunkBytes = e.layout.HunkBytes()
	}
	if e.recipient != nil {
		wanted.Skip = e.recipient.SkipFilter(wanted.HunkBytes > 0)
	}
	if b.Files, err = p.Changes(ctx, &b.Span, wanted); err != nil {
		return nil, err
	}
	if b.Git, err = p.State(ctx, b.Span); err != nil {
		return nil, err
	}
	return b, nil
}

func (e *exporter) render(b *brief.Brief) (brief.Rendering, error) {
	shown, err := b.Render(e.layout)
	if err != nil {
		return brief.Rendering{}, err
	}
	if len(shown.Text) > largestBrief {
		return brief.Rendering{}, fault.Refuse("the brief would be over 10 MiB").Coded("E205").WithHint("add --compress")
	}
	e.result.Text = shown.Text
	e.result.Tokens = shown.Tokens
	e.result.Delta = b.Delta
	e.result.Changes = brief.Count(b.Files)
	e.result.Total = len(b.Files)
	e.result.Shown = len(shown.Files)
	e.result.Decisions = len(shown.Decisions)
	return shown, nil
}

// record notes the export wherever later commands look for it. The brief is already out, so a failure is only a remark.
func (e *exporter) record(b *brief.Brief, shown brief.Rendering) {
	p := e.project
	watchedFile, _ := brief.Markdown.FileName()
	isWatched := files.Real(e.result.Path) == files.Real(filepath.Join(p.Root, watchedFile))
	if err := p.RecordExport(b, isWatched); err != nil {
		e.remark(err.Error())
	}
	if e.recipient != nil {
		if err := p.RecordSent(e.recipient, shown); err != nil {
			e.remark(err.Error())
		}
	}
	if e.layout.Format == brief.Markdown {
		if err := publish(p, b, shown.Text); err != nil {
			e.remark(err.Error())
		}
	}
	if b.Git != nil {
		e.suggestDecisions(b.Git.Commits)
	}
}

func (e *exporter) suggestDecisions(commits []brief.Commit) {
	var sources []decision.Source
	for _, c := range commits {
		sources = append(sources, decision.Source{Origin: "commit " + c.ID[:7], Text: c.Message})
	}
	added, err := decision.Suggest(e.project.Root, sources)
	if err != nil {
		e.remark(err.Error())
	} else if added > 0 {
		e.remark(fmt.Sprintf("Decisions suggested by commit messages: %d. See `handoff decisions review`.", added))
	}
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
