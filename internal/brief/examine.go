package brief

import (
	"bytes"
	"context"
	"unicode/utf8"

	"handoff/internal/brief/outline"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
)

// examine fills in all that needs the file's content, but for the text of its hunks.
func (p *Project) examine(ctx context.Context, f *File, before, after git.Blob, d ChangeOptions) error {
	f.Facts = modeFacts(f.pair, before, after)
	f.Generated = f.Generated || generatedText(after.Data)
	edits, err := p.edits(ctx, f, before, after)
	if err != nil {
		return err
	}
	for _, e := range edits {
		f.Added, f.Removed = f.Added+e.Added, f.Removed+e.Removed
	}
	if len(edits) > 0 && f.noteEncoding(before.Data, after.Data) {
		edits = nil
	}
	if f.Generated {
		f.Tier, f.Facts = Low, append(f.Facts, "generated")
	} else if len(edits) > 0 {
		for _, change := range outline.Changed(f.pair.New.Path, before.Data, after.Data) {
			f.Symbols = append(f.Symbols, Symbol{name(change.Name), change.Kind})
		}
	}
	if len(d.Keywords) > 0 {
		f.raise(d.Keywords, editedText(edits, before.Data, after.Data))
	}
	if d.Uncut || !f.Generated && f.Type != Deleted {
		f.groups = group(edits, p.contextLines())
		f.HunkCount = len(f.groups)
	}
	return nil
}

// edits returns no edits for what has no lines to compare.
func (p *Project) edits(ctx context.Context, f *File, before, after git.Blob) ([]git.Edit, error) {
	unknown := bytes.HasPrefix(before.Data, []byte(unknownContent))
	f.Binary = after.Binary || before.Binary && !unknown
	switch {
	case f.Binary, !f.pair.Old.Regular() && !f.pair.New.Regular():
		return nil, nil
	case unknown:
		f.Facts = append(f.Facts, "earlier content was not kept")
		return nil, nil
	case max(before.Size, after.Size) > largestFile:
		f.Facts = append(f.Facts, "too large to show: "+plain.Count(max(before.Size, after.Size), "byte"))
		for _, e := range f.pair.Edits {
			f.Added, f.Removed = f.Added+e.Added, f.Removed+e.Removed
		}
		return nil, nil
	case bytes.Equal(before.Data, after.Data):
		return nil, nil
	case !f.pair.Old.Regular() || !f.pair.New.Regular():
		return []git.Edit{{Removed: lineCount(before.Data), Added: lineCount(after.Data)}}, nil
	case f.pair.Edits != nil:
		return f.pair.Edits, nil
	}
	// A brief was taken out, or .gitattributes calls this text binary.
	from, err := p.git.Store(ctx, "", before.Data)
	if err != nil {
		return nil, err
	}
	to, err := p.git.Store(ctx, "", after.Data)
	if err != nil {
		return nil, err
	}
	return p.git.DiffBlobs(ctx, from, to)
}

func modeFacts(pair git.Pair, before, after git.Blob) (facts []string) {
	describe := func(e git.Entry, b git.Blob) string {
		switch e.Mode {
		case git.ModeLink:
			return "symlink to " + quoted(string(b.Data))
		case git.ModeSubmodule:
			return "submodule at " + short(e.ID)
		}
		return "file"
	}
	was, is := describe(pair.Old, before), describe(pair.New, after)
	switch {
	case pair.Old.Regular() && pair.New.Regular() && pair.Old.Mode != pair.New.Mode:
		return []string{"mode " + pair.Old.Mode + " to " + pair.New.Mode}
	case pair.Old.Mode == "" && pair.New.Mode == git.ModeExecutable:
		return []string{"executable"}
	case was == "file" && is == "file":
		return nil
	case pair.New.Mode == "":
		return []string{was}
	case pair.Old.Mode == "" || was == is:
		return []string{is}
	}
	return []string{"was a " + was + ", now a " + is}
}

// noteEncoding reports whether the line endings are all that changed.
func (f *File) noteEncoding(before, after []byte) bool {
	if !utf8.Valid(before) || !utf8.Valid(after) {
		f.Facts = append(f.Facts, "not UTF-8, so some bytes are shown as escapes")
	}
	crlf, lf := []byte("\r\n"), []byte("\n")
	was, is := bytes.Contains(before, crlf), bytes.Contains(after, crlf)
	if !was && !is || len(before) == 0 || len(after) == 0 {
		return false
	}
	fact := "line endings changed"
	if was != is {
		fact += either(is, " to CRLF", " to LF")
	}
	only := bytes.Equal(bytes.ReplaceAll(before, crlf, lf), bytes.ReplaceAll(after, crlf, lf))
	if only {
		f.Facts = append(f.Facts, "only "+fact)
	} else if was != is {
		f.Facts = append(f.Facts, fact)
	}
	return only
}
