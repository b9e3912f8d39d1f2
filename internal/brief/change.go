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
	groups    [][]git.Edit // the edits of each hunk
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
func Count(files []File) Counts {
	var c Counts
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
func (p *Project) Changes(ctx context.Context, span *Span, options ChangeOptions) ([]File, error) {
	files, err := p.changes(ctx, span, options)
	if err != nil && p.replacePrunedStart(ctx, span) {
		return p.changes(ctx, span, options)
	}
	return files, err
}

func (p *Project) changes(ctx context.Context, span *Span, options ChangeOptions) ([]File, error) {
	p.step("Comparing files", 0, 0)
	listed, err := p.list(ctx, span, options)
	if err != nil {
		return nil, err
	}
	files := []File{}
	err = p.read(ctx, "Reading changes", listed, func(f *File, before, after git.Blob) error {
		if onlyBriefChanged := f.stripBriefs(&before, &after); onlyBriefChanged {
			return nil
		}
		if options.Skip != nil && options.Skip(*f) {
			return nil
		}
		if options.Lines {
			if err := p.examine(ctx, f, before, after, options); err != nil {
				return err
			}
		}
		files = append(files, *f)
		return nil
	})
	if err != nil {
		return nil, err
	}
	slices.SortFunc(files, func(a, b File) int { return cmp.Or(byPriority(&a, &b), cmp.Compare(a.Path, b.Path)) })
	return files, p.prepareHunks(ctx, files, options)
}

// read calls each for every file, with its content before and after the change.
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

// list returns the files that differ in the span and are neither excluded nor handoff's own. It reads no content.
func (p *Project) list(ctx context.Context, span *Span, options ChangeOptions) ([]*File, error) {
	pairs, err := p.git.DiffTrees(ctx, span.From, span.To, options.Lines)
	if err != nil {
		return nil, err
	}
	entries := make([]git.Entry, len(pairs))
	for i, pair := range pairs {
		entries[i] = pair.New
		if pair.New.Mode == "" {
			entries[i] = pair.Old
		}
	}
	excluded, err := p.git.Matching(ctx, entries, p.Config.ExcludePatterns)
	if err != nil {
		return nil, err
	}
	var files []*File
	for _, pair := range pairs {
		isOurs := strings.Contains("/"+pair.New.Path, "/.handoff/")
		if !excluded[pair.New.Path] && !isOurs && options.picks(pair) {
			files = append(files, newFile(pair))
		}
	}
	return files, nil
}

// picks reports whether Only lets a file through, by its old path or its new one.
func (o ChangeOptions) picks(pair git.Pair) bool {
	return o.Only == nil || o.Only(pair.New.Path) || o.Only(pair.Old.Path)
}

func newFile(pair git.Pair) *File {
	path := pair.New.Path
	f := &File{Path: name(path), Type: Modified, Tier: tierOf(path), Generated: isGeneratedPath(path), pair: pair}
	switch {
	case pair.Old.Mode == "":
		f.Type = Added
	case pair.New.Mode == "":
		f.Type = Deleted
	case pair.Old.Path != path:
		f.Type, f.OldPath = Renamed, name(pair.Old.Path)
	}
	return f
}

// stripBriefs takes earlier briefs out of both sides, and reports whether nothing else has changed.
func (f *File) stripBriefs(before, after *git.Blob) (onlyBriefChanged bool) {
	isDeletedBrief := f.Type == Deleted && project.IsBrief(before.Data)
	if isDeletedBrief || project.IsBrief(after.Data) {
		return true
	}
	stripped := false
	for _, blob := range []*git.Blob{before, after} {
		var rest []byte
		if !project.IsBrief(blob.Data) {
			rest = withoutSection(blob.Data)
		}
		if len(rest) != len(blob.Data) {
			blob.Data, blob.Size = rest, len(rest)
			f.pair.Edits = nil // Git's edits refer to the lines before the stripping.
			stripped = true
		}
	}
	return stripped && f.Type != Renamed && bytes.Equal(bytes.TrimSpace(before.Data), bytes.TrimSpace(after.Data))
}

// Version changes whenever the file's change does.
func (f File) Version() string {
	return digest(strings.NewReader(fmt.Sprint(f.pair.Old, f.pair.New)))[:16]
}

// CurrentChanges lists what has changed up to the working tree: since rev if it is given, else as Span says.
func (p *Project) CurrentChanges(ctx context.Context, rev string, options ChangeOptions) ([]File, Span, error) {
	session, err := p.Session()
	if err != nil {
		return nil, Span{}, err
	}
	span, err := p.Span(ctx, rev, session)
	if err != nil {
		return nil, span, err
	}
	files, err := p.Changes(ctx, &span, options)
	return files, span, err
}
