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
func (p *Project) examine(ctx context.Context, f *File, before, after git.Blob, options ChangeOptions) error {
	f.Facts = modeFacts(f.pair, before, after)
	f.Generated = f.Generated || isGeneratedText(after.Data)
	edits, err := p.edits(ctx, f, before, after)
	if err != nil {
		return err
	}
	f.countLines(edits)
	if len(edits) > 0 {
		facts, onlyLineEndings := encodingFacts(before.Data, after.Data)
		f.Facts = append(f.Facts, facts...)
		if onlyLineEndings {
			edits = nil
		}
	}
	if f.Generated {
		f.Tier = Low
		f.Facts = append(f.Facts, "generated")
	} else if len(edits) > 0 {
		for _, change := range outline.Changed(f.pair.New.Path, before.Data, after.Data) {
			f.Symbols = append(f.Symbols, Symbol{name(change.Name), change.Kind})
		}
	}
	if len(options.Keywords) > 0 {
		f.raise(options.Keywords, editedText(edits, before.Data, after.Data))
	}
	worthShowing := !f.Generated && f.Type != Deleted
	if worthShowing || options.Uncut {
		f.groups = groupEdits(edits, p.contextLines())
		f.HunkCount = len(f.groups)
	}
	return nil
}

func (f *File) countLines(edits []git.Edit) {
	for _, e := range edits {
		f.Added += e.Added
		f.Removed += e.Removed
	}
}

// edits returns the lines that changed. For a file that has no lines to compare it returns none, and notes why on the file.
func (p *Project) edits(ctx context.Context, f *File, before, after git.Blob) ([]git.Edit, error) {
	unknown := bytes.HasPrefix(before.Data, []byte(unknownContent))
	wasBinary := before.Binary && !unknown
	f.Binary = after.Binary || wasBinary
	switch {
	case f.Binary, !f.pair.Old.Regular() && !f.pair.New.Regular():
		return nil, nil
	case unknown:
		f.Facts = append(f.Facts, "earlier content was not kept")
		return nil, nil
	case max(before.Size, after.Size) > largestFile:
		f.Facts = append(f.Facts, "too large to show: "+plain.Count(max(before.Size, after.Size), "byte"))
		f.countLines(f.pair.Edits)
		return nil, nil
	case bytes.Equal(before.Data, after.Data):
		return nil, nil
	case !f.pair.Old.Regular() || !f.pair.New.Regular():
		return []git.Edit{{Removed: lineCount(before.Data), Added: lineCount(after.Data)}}, nil
	case f.pair.Edits != nil:
		return f.pair.Edits, nil
	}
	// Git gave no edits, because a brief was taken out or because .gitattributes calls this text binary.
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

// modeFacts describes an executable bit, a link or a submodule, none of which a diff's lines show.
func modeFacts(pair git.Pair, before, after git.Blob) []string {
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

// encodingFacts remarks on bytes that are not UTF-8 and on line endings, and reports whether those endings are all that changed.
func encodingFacts(before, after []byte) (facts []string, onlyLineEndings bool) {
	if !utf8.Valid(before) || !utf8.Valid(after) {
		facts = append(facts, "not UTF-8, so some bytes are shown as escapes")
	}
	if len(before) == 0 || len(after) == 0 {
		return facts, false
	}
	crlf, lf := []byte("\r\n"), []byte("\n")
	hadCRLF, hasCRLF := bytes.Contains(before, crlf), bytes.Contains(after, crlf)
	if !hadCRLF && !hasCRLF {
		return facts, false
	}
	fact := "line endings changed"
	if hadCRLF != hasCRLF {
		fact += either(hasCRLF, " to CRLF", " to LF")
	}
	if bytes.Equal(bytes.ReplaceAll(before, crlf, lf), bytes.ReplaceAll(after, crlf, lf)) {
		return append(facts, "only "+fact), true
	}
	if hadCRLF != hasCRLF {
		facts = append(facts, fact)
	}
	return facts, false
}
