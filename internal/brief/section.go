package brief

import (
	"bytes"
	"fmt"
	"slices"
	"strings"
)

// The lines around our section of CLAUDE.md or AGENTS.md.
const (
	markerStart  = "<!-- handoff:"
	sectionBegin = markerStart + "brief:begin -->"
	sectionEnd   = markerStart + "brief:end -->"
)

// findSection returns the bytes from the start of the first marker to the end of the second's line,
// or an empty range. Markers that are only quoted in a code block do not count.
func findSection(doc []byte) (from, to int, err error) {
	if !bytes.Contains(doc, []byte(markerStart)) {
		return 0, 0, nil
	}
	var open fence
	at, number, begun := len(doc)-len(bytes.TrimPrefix(doc, []byte("\ufeff"))), 0, 0
	for line := range strings.Lines(string(doc[at:])) {
		number++
		switch text := strings.TrimSpace(line); {
		case begun > 0 && text == sectionEnd:
			begun, to = 0, at+len(line)
		case open == "" && text == sectionBegin && begun == 0 && to == 0:
			begun, from = number, at
		case open == "" && (text == sectionBegin || text == sectionEnd):
			return 0, 0, fmt.Errorf("line %d: %s is out of place", number, text)
		case begun == 0:
			open.read(line)
		}
		at += len(line)
	}
	if begun > 0 {
		return 0, 0, fmt.Errorf("line %d: %s has no %s after it", begun, sectionBegin, sectionEnd)
	}
	return from, to, nil
}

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
		lead := strings.TrimPrefix(closed(string(doc)), string(doc))
		if lead == "" && !bytes.HasSuffix(doc, []byte("\n")) || lead != "" {
			lead += "\n"
		}
		section = lead + "\n" + section
	}
	if bytes.Contains(doc, []byte("\r\n")) {
		section = strings.ReplaceAll(section, "\n", "\r\n")
	}
	return slices.Concat(doc[:from], []byte(section), doc[to:]), nil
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
