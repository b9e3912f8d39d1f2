package brief

import (
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
)

// Clean readies other people's prose for a brief: no secrets, no escape codes, none of our markers.
func Clean(text string) string {
	text = files.Escaped(files.Text([]byte(text)))
	if strings.Contains(text, "\x1b[") {
		text = redact.Text(text) // The redactor knows a colour code only while it is whole.
	}
	text = redact.Text(plain.Text(text))
	return strings.TrimSpace(strings.ReplaceAll(text, markerStart, "&lt;"+markerStart[1:]))
}

// name returns a path or other name on one line, in Go's quotes if it has characters that do not print.
func name(s string) string {
	s = redact.Text(s)
	if !utf8.ValidString(s) || strings.ContainsFunc(s, isHidden) || strings.ContainsAny(s, "\t\u2028\u2029") {
		return strconv.Quote(s)
	}
	return s
}

// isHidden reports whether a character acts on a terminal or reorders text, and does not print.
func isHidden(r rune) bool {
	if r <= unicode.MaxLatin1 {
		return r != '\t' && unicode.IsControl(r)
	}
	return unicode.Is(unicode.Bidi_Control, r)
}

// visible spells out the characters of a line that would act on a terminal.
func visible(line string) string {
	if !strings.ContainsFunc(line, isHidden) {
		return line
	}
	var out strings.Builder
	for _, r := range line {
		if isHidden(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// quoted returns a name as a code span.
func quoted(s string) string { return code(name(s)) }

// code returns one line as a Markdown code span, whatever backticks it holds.
func code(s string) string {
	ticks := backticks(s, 1)
	if strings.Trim(s, "` ") != s {
		s = " " + s + " "
	}
	return ticks + s + ticks
}

// fenced returns text as a code block that nothing in it can close.
func fenced(language, text string) string {
	fence := backticks(text, 3)
	return fence + language + "\n" + strings.TrimSuffix(text, "\n") + "\n" + fence + "\n"
}

// backticks returns a run of at least so many backticks that is longer than any in s.
func backticks(s string, least int) string {
	run := 0
	for i := range len(s) {
		if s[i] == '`' {
			run++
		} else {
			run = 0
		}
		least = max(least, run+1)
	}
	return strings.Repeat("`", least)
}

// prefix returns at most n bytes of s, and whole characters only.
func prefix(s string, n int) string {
	for n < len(s) && n > 0 && !utf8.RuneStart(s[n]) {
		n--
	}
	return s[:min(n, len(s))]
}

// either returns a if the condition holds, and otherwise b.
func either(condition bool, a, b string) string {
	if condition {
		return a
	}
	return b
}

// CleanLine is Clean for a title or an error, which must stay on one line.
func CleanLine(text string) string { return plain.Line(Clean(text), 300) }

// after puts lead before text, unless text is empty.
func after(lead, text string) string {
	if text == "" {
		return ""
	}
	return lead + text
}
