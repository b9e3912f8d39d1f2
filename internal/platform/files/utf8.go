package files

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

// CheckUTF8 names the first line of a decoded text that is not UTF-8. No other encoding is guessed, since the same bytes
// are other letters in each.
func CheckUTF8(text string) error {
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return fmt.Errorf("line %d is not UTF-8 text; save it as UTF-8", number)
		}
	}
	return nil
}

// Escaped spells out as \xNN each byte that is not UTF-8, for a text that must be shown and cannot be refused.
func Escaped(text string) string {
	if utf8.ValidString(text) {
		return text
	}
	var out strings.Builder
	for at := 0; at < len(text); {
		r, size := utf8.DecodeRuneInString(text[at:])
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&out, `\x%02x`, text[at])
		} else {
			out.WriteString(text[at : at+size])
		}
		at += size
	}
	return out.String()
}
