package brief

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/platform/git"
	"handoff/internal/storage/project"
)

// The types of a File.
const (
	Modified = "modified"
	Added    = "added"
	Deleted  = "deleted"
	Renamed  = "renamed"
)

// File is one changed file. Its text is cleared of secrets and safe to print.
type File struct {
	Path    string   `json:"path"`
	Type    string   `json:"type"`
	OldPath string   `json:"old_path,omitempty"`
	Added   int      `json:"lines_added"`
	Removed int      `json:"lines_removed"`
	Binary  bool     `json:"is_binary"`
	Facts   []string `json:"facts,omitempty"` // what lines cannot show, such as a new mode
	Symbols []Symbol `json:"symbols,omitempty"`
	// Hunks holds as many of the HunkCount hunks as were asked for.
	Hunks     []string `json:"hunks,omitempty"`
	HunkCount int      `json:"-"`
	Tier      Tier     `json:"-"`
	Generated bool     `json:"-"`

	relevance int
	pair      git.Pair
	groups    [][]git.Edit // one for each hunk
}

// Symbol is a function, method or type that was added, changed or removed.
type Symbol struct {
	Name string `json:"name"`
	Kind string `json:"kind"`
}

// Counts are the totals of a change set. A rename counts as modified.
type Counts struct {
	Modified int `json:"modified"`
	Added    int `json:"added"`
	Deleted  int `json:"deleted"`
}

func (c Counts) String() string {
	return fmt.Sprintf("%d modified, %d added, %d deleted", c.Modified, c.Added, c.Deleted)
}

// Count totals the files.
func Count(files []File) (c Counts) {
	for _, f := range files {
		switch f.Type {
		case Added:
			c.Added++
		case Deleted:
			c.Deleted++
		default:
			c.Modified++
		}
	}
	return c
}

// ChangeOptions says how much Changes finds out. The zero Detail gives paths and types only.
type ChangeOptions struct {
	// Lines adds line counts, facts and symbols.
	Lines bool
	// HunkBytes is about how much hunk text to prepare, for the files that matter most.
	HunkBytes int
	// Uncut adds the hunks of generated and deleted files, and shortens no line.
	Uncut bool
	// Keywords raise the files that mention them.
	Keywords []string
	// Only, if set, picks files by their path from the root.
	Only func(path string) bool
	// Skip, if set, drops files before their hunks are prepared.
	Skip func(File) bool
}

// largestFile is the size above which content is not read.
const largestFile = 16 << 20

// Changes lists what differs in the span, what matters most first. Earlier briefs and excluded files
// stay out. If git has pruned the span's start, the span is moved and gets a note.
func (p *Project) Changes(ctx context.Context, span *Span, d ChangeOptions) ([]File, error) {
	files, err := p.changes(ctx, span, d)
	if err != nil && p.fallBack(ctx, span) {
		return p.changes(ctx, span, d)
	}
	return files, err
}

func (p *Project) changes(ctx context.Context, span *Span, d ChangeOptions) ([]File, error) {
	p.step("Comparing files", 0, 0)
	listed, err := p.list(ctx, span, d)
	if err != nil {
		return nil, err
	}
	files := []File{}
	err = p.read(ctx, "Reading changes", listed, func(f *File, before, after git.Blob) (err error) {
		if f.onlyBrief(&before, &after) || d.Skip != nil && d.Skip(*f) {
			return nil
		}
		if d.Lines {
			err = p.examine(ctx, f, before, after, d)
		}
		files = append(files, *f)
		return err
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Or(byPriority(&a, &b), cmp.Compare(a.Path, b.Path)) })
	return files, p.prepareHunks(ctx, files, d)
}

// read hands over each file with its content before and after the change.
func (p *Project) read(ctx context.Context, step string, files []*File, each func(f *File, before, after git.Blob) error) error {
	pairs := make([]git.Pair, len(files))
	for i, f := range files {
		pairs[i] = f.pair
	}
	return p.git.ReadPairs(ctx, pairs, largestFile, func(i int, before, after git.Blob) error {
		p.step(step, i+1, len(files))
		return each(files[i], before, after)
	})
}

func (p *Project) list(ctx context.Context, span *Span, d ChangeOptions) (files []*File, err error) {
	pairs, err := p.git.DiffTrees(ctx, span.From, span.To, d.Lines)
	if err != nil {
		return nil, err
	}
	entries := make([]git.Entry, len(pairs))
	for i, pair := range pairs {
		if entries[i] = pair.New; pair.New.Mode == "" {
			entries[i] = pair.Old
		}
	}
	excluded, err := p.git.Matching(ctx, entries, p.Config.ExcludePatterns)
	for _, pair := range pairs {
		path := pair.New.Path
		if excluded[path] || strings.Contains("/"+path, "/.handoff/") || d.Only != nil && !d.Only(path) && !d.Only(pair.Old.Path) {
			continue
		}
		f := &File{Path: name(path), Type: Modified, Tier: tierOf(path), Generated: generatedPath(path), pair: pair}
		switch {
		case pair.Old.Mode == "":
			f.Type = Added
		case pair.New.Mode == "":
			f.Type = Deleted
		case pair.Old.Path != path:
			f.Type, f.OldPath = Renamed, name(pair.Old.Path)
		}
		files = append(files, f)
	}
	return files, err
}

// onlyBrief takes earlier briefs out of both sides, and reports whether nothing else has changed.
func (f *File) onlyBrief(before, after *git.Blob) bool {
	if project.IsBrief(after.Data) || f.Type == Deleted && project.IsBrief(before.Data) {
		return true
	}
	stripped := false
	for _, b := range []*git.Blob{before, after} {
		var rest []byte
		if !project.IsBrief(b.Data) {
			rest = withoutSection(b.Data)
		}
		if len(rest) != len(b.Data) {
			b.Data, b.Size, stripped, f.pair.Edits = rest, len(rest), true, nil
		}
	}
	return stripped && f.Type != Renamed && bytes.Equal(bytes.TrimSpace(before.Data), bytes.TrimSpace(after.Data))
}

// Version changes whenever the file's change does.
func (f File) Version() string {
	return digest(strings.NewReader(fmt.Sprint(f.pair.Old, f.pair.New)))[:16]
}

// CurrentChanges lists what has changed up to the working tree: since rev if it is given, else as Span says.
func (p *Project) CurrentChanges(ctx context.Context, rev string, d ChangeOptions) ([]File, Span, error) {
	session, err := p.Session()
	if err != nil {
		return nil, Span{}, err
	}
	span, err := p.Span(ctx, rev, session)
	if err != nil {
		return nil, span, err
	}
	files, err := p.Changes(ctx, &span, d)
	return files, span, err
}
