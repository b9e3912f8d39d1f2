package brief

import "strings"

// section writes the short form that an agent loads at every start: no hunks, and decisions by title.
func (v *view) section() string {
	out := &strings.Builder{}
	title, filesTitle := "Handoff Context", "### Modified files"
	if v.Format == Claude {
		title, filesTitle = "Recent Session Context", "**Key files changed:**"
	}
	writeLine(out, "## %s\n", title)
	writeLine(out, "> Written by handoff at %s, %s into the session.\n", Timestamp(v.Time), Elapsed(v.Session.CreatedAt, v.Time))
	writeLine(out, "**Session:** %s\n**Changes:** %s", prefix(name(v.Session.ID), 8), Count(v.Files))
	v.writeState(out)
	if message := v.summary(); message != "" {
		writeLine(out, "\n%s%s", v.summaryLabel(message), closed(message))
	}
	writeLine(out, "\n%s\n", filesTitle)
	for _, f := range v.namedFiles() {
		writeLine(out, "- %s (%s)%s", code(f.Path), f.Type, after(": ", strings.Join(f.describe(v.symbols), "; ")))
	}
	v.writeFolds(out)
	if len(v.Files) == 0 {
		writeLine(out, "None")
	}
	if decisions := picked(v.Decisions, v.decisions); len(decisions) > 0 {
		writeLine(out, "\n**Decisions** (`handoff decisions show ID`):\n")
		for _, d := range decisions {
			writeLine(out, "- %s %s", quoted(d.ID), code(d.Title))
		}
	}
	out.WriteString(after("\n", v.omissionText()))
	return sectionBegin + "\n" + Inert(out.String()) + sectionEnd + "\n"
}

// summaryLabel returns what precedes the message. A message of several lines starts on a line of its own.
func (v *view) summaryLabel(message string) string {
	if v.Format != Claude {
		return ""
	}
	if strings.Contains(message, "\n") {
		return "**Summary:**\n\n"
	}
	return "**Summary:** "
}
