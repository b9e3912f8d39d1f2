package brief

import (
	"strings"
	"unicode"
)

// Inert keeps Markdown from importing files. Claude Code and Gemini CLI read @PATH in an instruction file, and in
// any file that it imports, as an order to send that file to the model. Behind a backslash it is text, and renders the same.
// Code keeps its bytes, unless the text leaves in doubt where code begins and ends.
func Inert(markdown string) string {
	if !strings.Contains(markdown, "@") {
		return markdown
	}
	sure := hasPlainCode(markdown)
	var out strings.Builder
	var open fence
	for line := range strings.Lines(markdown) {
		inBlock := open != ""
		open.read(line)
		switch {
		case !sure:
			out.WriteString(escapeImports(line, false))
		case inBlock:
			out.WriteString(line)
		default:
			parts, _ := codeSpans(line)
			for i, part := range parts {
				out.WriteString(escapeImports(part, i%2 == 1))
			}
		}
	}
	return out.String()
}

// hasPlainCode reports whether every parser agrees on what is code: blocks start at the margin, and spans end on their line.
func hasPlainCode(markdown string) bool {
	var open fence
	for line := range strings.Lines(markdown) {
		inBlock := open != ""
		if open.read(line); inBlock {
			continue
		}
		if open != "" {
			if line[0] == ' ' {
				return false
			}
			continue
		}
		parts, paired := codeSpans(line)
		if !paired {
			return false
		}
		for i := 0; i < len(parts); i += 2 {
			if strings.Contains(parts[i], "<") || strings.Contains(parts[i], "~~~") || strings.HasSuffix(parts[i], `\`) {
				return false
			}
		}
	}
	return true
}

// codeSpans splits a line into prose and code in turns, beginning with prose. paired is false if a span does not end.
func codeSpans(line string) (parts []string, paired bool) {
	from, opening := 0, 0
	for at := 0; at < len(line); at++ {
		ticks := len(line[at:]) - len(strings.TrimLeft(line[at:], "`"))
		switch {
		case ticks == 0:
			continue
		case opening == 0:
			parts, from, opening = append(parts, line[from:at]), at, ticks
		case ticks == opening:
			parts, from, opening = append(parts, line[from:at+ticks]), at+ticks, 0
		}
		at += ticks - 1
	}
	return append(parts, line[from:]), opening == 0
}

// escapeImports leaves mail addresses alone. In code it escapes only an @ after a blank: Gemini CLI pairs the backticks
// of a whole file, so a stray one of the user's would turn our code into prose.
func escapeImports(text string, inCode bool) string {
	var out strings.Builder
	previous, backslashes, wordHasAt := '`', 0, false
	for at, r := range text {
		if r == '@' {
			next := text[at+1:]
			startsWord := unicode.IsSpace(previous) || previous == '\ufeff'
			address := isWordRune(previous) && !wordHasAt && strings.IndexFunc(next, isWordRune) == 0
			bare := next == "" || strings.IndexFunc(next, unicode.IsSpace) == 0
			imports := startsWord || !inCode && !address
			if imports && !bare && backslashes%2 == 0 {
				out.WriteByte('\\')
			}
			wordHasAt = true
		}
		if backslashes++; r != '\\' {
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

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }
