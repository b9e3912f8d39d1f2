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
