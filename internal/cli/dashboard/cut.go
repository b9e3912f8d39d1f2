package dashboard

import (
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/work/digest"
)

// columns measures painted text. Terminals disagree on emoji that are made of several characters, so it takes the wider view.
func columns(text string) int { return max(ansi.StringWidth(text), ansi.StringWidthWc(text)) }

// cutEnd cuts painted text to a width.
func cutEnd(text string, width int) string {
	cut := text
	for room := width; columns(cut) > max(0, width); room-- {
		cut = ansi.Truncate(text, max(0, room), "…")
	}
	return cut
}

func padded(text string, width int) string {
	return text + strings.Repeat(" ", max(0, width-columns(text)))
}

// tailStart returns the index from which the end of a plain text fits a width. It is that of a word, if one begins nearby.
func tailStart(text string, width int) int {
	if columns(text) <= width {
		return 0
	}
	start := len(text)
	for start > 0 {
		_, size := utf8.DecodeLastRuneInString(text[:start])
		if columns(text[start-size:]) > width {
			break
		}
		start -= size
	}
	const longWord = 16
	if space := strings.IndexByte(text[start-1:], ' '); space >= 0 && space <= longWord {
		return start + space
	}
	return start
}

// ending cuts the start off a plain text to fit a width. If that would lose its last question, what follows the question goes first.
func ending(text string, width int) string {
	if columns(text) <= width {
		return text
	}
	text = upToQuestion(text)
	if columns(text) <= width {
		return text
	}
	return "…" + text[tailStart(text, width-1):]
}

// upToQuestion drops what follows a text's last question.
func upToQuestion(text string) string {
	end := digest.QuestionEnd(text)
	if end == 0 || end == len(text) {
		return text
	}
	return text[:end] + " …"
}

// endingInTwo is ending for two lines. The second is empty if all of the text fits the first with a column to spare.
func endingInTwo(text string, firstWidth, secondWidth int) (first, second string) {
	if columns(text) < firstWidth {
		return text, ""
	}
	// Breaking at a space wastes part of a line, so the text is cut until its rest fits.
	for room := firstWidth + secondWidth; ; room-- {
		kept := ending(text, room)
		if columns(kept) < firstWidth {
			return kept, ""
		}
		first, _, _ = strings.Cut(ansi.Wrap(kept, firstWidth-1, ""), "\n")
		second = strings.TrimSpace(strings.TrimPrefix(kept, first))
		if columns(first) <= firstWidth && columns(second) <= secondWidth {
			return first, second
		}
	}
}

// commandLines paints a command whole. One that is too long for its indent moves left, and then goes on in the next line
// behind a backslash, so that a shell still takes it.
func commandLines(command string, indent, width int) []string {
	if spare := width - columns(command); spare >= 0 {
		return []string{strings.Repeat(" ", min(indent, spare)) + accent.Paint(command)}
	}
	var lines []string
	for columns(command) > width {
		head, next := splitCommand(command, width)
		lines, command = append(lines, accent.Paint(head)), next
	}
	return append(lines, accent.Paint(command))
}

// splitCommand returns the first line of a command that is too long, and the rest.
func splitCommand(command string, width int) (head, rest string) {
	const longestEnd = len(`'\`)
	end, quoted, endQuoted, lastSpace := 0, false, false, 0
	for i, r := range command {
		if columns(command[:i]) > width-longestEnd {
			break
		}
		isEscaped := !quoted && i > 0 && command[i-1] == '\\'
		if !isEscaped {
			end, endQuoted = i, quoted
		}
		if r == '\'' && !isEscaped {
			quoted = !quoted
		}
		if r == ' ' && !quoted && !isEscaped {
			lastSpace = i
		}
	}
	switch {
	case lastSpace > 0:
		return command[:lastSpace] + ` \`, command[lastSpace+1:]
	case endQuoted: // In quotes a backslash would be text, so they are closed and opened again.
		return command[:end] + `'\`, "'" + command[end:]
	}
	return command[:end] + `\`, command[end:]
}
