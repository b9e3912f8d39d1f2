// Package plain writes text for people, and keeps other people's text from acting on a terminal or in a shell.
package plain

import (
	"strconv"
	"strings"
	"unicode"
)

// Text removes control characters other than newline and tab, and the marks that reorder a line.
func Text(s string) string {
	return strings.Map(func(r rune) rune {
		if r == '\n' || r == '\t' {
			return r
		}
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			return -1
		}
		return r
	}, s)
}

// Line returns s as one line of at most limit characters, ending in an ellipsis if it was cut.
func Line(s string, limit int) string {
	if len(s) > 64*limit {
		s = strings.ToValidUTF8(s[:64*limit], "")
	}
	line := []rune(strings.Join(strings.Fields(Text(s)), " "))
	if len(line) > limit {
		return string(line[:limit-1]) + "…"
	}
	return string(line)
}

// Shell joins words into a command that a POSIX shell splits into the same words.
func Shell(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = word
		if word == "" || strings.ContainsFunc(word, needsQuoting) {
			quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(quoted, " ")
}

func needsQuoting(r rune) bool {
	return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-./:@+,=", r)
}

// Count writes a number with its noun: 1 file, 2 files, 3 branches, 4 entries.
func Count(n int, noun string) string {
	switch {
	case n == 1:
	case strings.HasSuffix(noun, "ch"), strings.HasSuffix(noun, "s"):
		noun += "es"
	case strings.HasSuffix(noun, "ry"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	default:
		noun += "s"
	}
	return strconv.Itoa(n) + " " + noun
}
