package brief

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/platform/markdown"
)

// The lines around our section of CLAUDE.md or AGENTS.md.
const (
	markerStart  = "<!-- handoff:"
	sectionBegin = markerStart + "brief:begin -->"
	sectionEnd   = markerStart + "brief:end -->"
)

const byteOrderMark = "\ufeff"

// findSection returns the bytes from the start of the first marker to the end of the second's line,
// or an empty range. Markers that are only quoted in a code block do not count.
func findSection(doc []byte) (from, to int, err error) {
	if !bytes.Contains(doc, []byte(markerStart)) {
		return 0, 0, nil
	}
	text := string(doc)
	from, found := nextMarker(text, len(text)-len(strings.TrimPrefix(text, byteOrderMark)))
	if !found {
		return 0, 0, nil
	}
	if lineAt(text, from) != sectionBegin {
		return 0, 0, misplacedMarker(text, from)
	}
	// The section ends at its marker even if an edit has left a code block open in it.
	to = from
	for line := range strings.Lines(text[from:]) {
		to += len(line)
		if strings.TrimSpace(line) != sectionEnd {
			continue
		}
		if stray, found := nextMarker(text, to); found {
			return 0, 0, misplacedMarker(text, stray)
		}
		return from, to, nil
	}
	return 0, 0, fmt.Errorf("line %d: %s has no %s after it", lineNumber(text, from), sectionBegin, sectionEnd)
}

// nextMarker returns the offset of the first line at or after start that is a marker outside fenced code.
func nextMarker(text string, start int) (offset int, found bool) {
	for line := range parse(text[start:]).Lines() {
		content := strings.TrimSpace(line.Text)
		isMarker := content == sectionBegin || content == sectionEnd
		if isMarker && line.Block.Kind != markdown.FencedCode {
			return start + line.Start, true
		}
	}
	return 0, false
}

func misplacedMarker(text string, offset int) error {
	return fmt.Errorf("line %d: %s is out of place", lineNumber(text, offset), lineAt(text, offset))
}

// lineAt returns the line that starts at an offset, without the blanks around it.
func lineAt(text string, offset int) string {
	line, _, _ := strings.Cut(text[offset:], "\n")
	return strings.TrimSpace(line)
}

func lineNumber(text string, offset int) int { return 1 + strings.Count(text[:offset], "\n") }

// SectionOf returns our section of doc with its markers, or nothing.
func SectionOf(doc []byte) []byte {
	from, to, _ := findSection(doc)
	return doc[from:to]
}

// withoutSection also takes out the blank line that Splice puts before a section at the end.
func withoutSection(doc []byte) []byte {
	from, to, _ := findSection(doc)
	if to == 0 {
		return doc
	}
	for _, blank := range []string{"\n\n", "\n\r\n"} {
		if to == len(doc) && bytes.HasSuffix(doc[:from], []byte(blank)) {
			return doc[:from-len(blank)+1]
		}
	}
	return slices.Concat(doc[:from], doc[to:])
}

// Splice puts a rendered section in place of the one in doc, or after its end. No other byte changes.
func Splice(doc []byte, section string) ([]byte, error) {
	if i := bytes.IndexByte(doc, 0); i >= 0 {
		return nil, fmt.Errorf("line %d: the file is UTF-16 or binary, and agents read UTF-8", lineCount(doc[:i+1]))
	}
	from, to, err := findSection(doc)
	if err != nil {
		return nil, err
	}
	if to == 0 && len(doc) > 0 {
		from, to = len(doc), len(doc)
		section = separatorAfter(string(doc)) + section
	}
	if bytes.Contains(doc, []byte("\r\n")) {
		section = strings.ReplaceAll(section, "\n", "\r\n")
	}
	return slices.Concat(doc[:from], []byte(section), doc[to:]), nil
}

// separatorAfter returns what must follow a text so that a new block can start: the end of any open code block, and a blank line.
func separatorAfter(text string) string {
	if fence := openFence(strings.TrimPrefix(text, byteOrderMark)); fence != "" {
		return "\n" + fence + "\n\n"
	}
	if strings.HasSuffix(text, "\n") {
		return "\n"
	}
	return "\n\n"
}

// section writes the short form that an agent loads at every start: no hunks, and decisions by title.
func (v *view) section(format Format) string {
	var out strings.Builder
	say := func(format string, args ...any) { fmt.Fprintf(&out, format+"\n", args...) }
	title, list, lead := "Handoff Context", "### Modified files", ""
	if format == Claude {
		title, list, lead = "Recent Session Context", "**Key files changed:**", "**Summary:** "
	}
	say("## %s\n", title)
	say("> Written by handoff at %s, %s into the session.\n", Timestamp(v.Time), Elapsed(v.Session.CreatedAt, v.Time))
	say("**Session:** %s\n**Changes:** %s", prefix(name(v.Session.ID), 8), Count(v.Files))
	v.writeState(&out)
	if message := v.summary(); message != "" {
		if strings.Contains(message, "\n") && lead != "" {
			lead = "**Summary:**\n\n"
		}
		say("\n%s%s", lead, closed(message))
	}
	say("\n%s\n", list)
	for _, f := range v.namedFiles() {
		say("- %s (%s)%s", code(f.Path), f.Type, after(": ", strings.Join(f.about(v.symbols), "; ")))
	}
	if v.writeFolds(&out); len(v.Files) == 0 {
		say("None")
	}
	if decisions := picked(v.Decisions, v.decisions); len(decisions) > 0 {
		say("\n**Decisions** (`handoff decisions show ID`):\n")
		for _, d := range decisions {
			say("- %s %s", quoted(d.ID), code(d.Title))
		}
	}
	out.WriteString(after("\n", v.omissionText()))
	return sectionBegin + "\n" + Inert(out.String()) + sectionEnd + "\n"
}
