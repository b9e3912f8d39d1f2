package brief

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"handoff/internal/platform/markdown"
)

// Inert keeps Markdown from importing files. Claude Code and Gemini CLI read @PATH in an instruction file, and in
// any file that it imports, as an order to send that file to the model. Behind a backslash it is text, and renders the same.
// Code keeps its bytes, unless the text leaves in doubt where code begins and ends.
func Inert(text string) string {
	if !strings.Contains(text, "@") {
		return text
	}
	var out strings.Builder
	for line := range parse(text).Lines() {
		escaped, certain := escapeOutsideCode(line)
		if !certain {
			return escapeEveryLine(text)
		}
		out.WriteString(escaped)
	}
	return out.String()
}

// escapeOutsideCode escapes the imports of a line. It is certain only if every client's parser would agree on what is code,
// that is, if a block starts at the margin and a span ends on its line.
func escapeOutsideCode(line markdown.Line) (escaped string, certain bool) {
	switch {
	case line.Block.Kind == markdown.Unparsed:
		return "", false
	case line.Block.Kind == markdown.FencedCode && line.StartsBlock():
		return escapeImports(line.Text, true), strings.HasPrefix(line.Text, line.Block.Fence)
	case line.Block.Kind == markdown.FencedCode:
		return line.Text, true
	}
	var out strings.Builder
	at := 0
	for _, span := range markdown.CodeSpans(line.Text) {
		prose := line.Text[at:span.Start]
		if mayHideCode(prose) {
			return "", false
		}
		out.WriteString(escapeImports(prose, false))
		out.WriteString(escapeImports(line.Text[span.Start:span.End], true))
		at = span.End
	}
	out.WriteString(escapeImports(line.Text[at:], false))
	return out.String(), !mayHideCode(line.Text[at:])
}

// mayHideCode reports whether prose holds a mark after which parsers disagree on what is code.
func mayHideCode(prose string) bool {
	return strings.ContainsAny(prose, "`<") || strings.Contains(prose, "~~~") || strings.HasSuffix(prose, `\`)
}

func escapeEveryLine(text string) string {
	var out strings.Builder
	for line := range strings.Lines(text) {
		out.WriteString(escapeImports(line, false))
	}
	return out.String()
}

// escapeImports puts a backslash before each @ that a client would read as an import.
func escapeImports(text string, inCode bool) string {
	var out strings.Builder
	previous := '`' // The text may follow a code span, so its first character need not start a word.
	backslashes, wordHasAt := 0, false
	for at, r := range text {
		if r == '@' {
			alreadyEscaped := backslashes%2 == 1
			if !alreadyEscaped && isImport(previous, text[at+1:], wordHasAt, inCode) {
				out.WriteByte('\\')
			}
			wordHasAt = true
		}
		if r == '\\' {
			backslashes++
		} else {
			backslashes = 0
		}
		if unicode.IsSpace(r) {
			wordHasAt = false
		}
		out.WriteRune(r)
		previous = r
	}
	return out.String()
}

// isImport judges an @ by the character before it and the text after it. A mail address is no import. In code only an @ after
// a blank counts: Gemini CLI pairs the backticks of a whole file, so a stray one of the user's would turn our code into prose.
func isImport(previous rune, rest string, wordHasAt, inCode bool) bool {
	next, _ := utf8.DecodeRuneInString(rest)
	if rest == "" || unicode.IsSpace(next) {
		return false
	}
	if unicode.IsSpace(previous) || previous == '\ufeff' {
		return true
	}
	isAddress := isWordRune(previous) && !wordHasAt && isWordRune(next)
	return !inCode && !isAddress
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
