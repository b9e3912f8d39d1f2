package screen

import (
	"slices"
	"strings"
	"unicode/utf8"
)

// wrappedRows is the most rows over which a wrapped secret is still found.
const wrappedRows = 8

// place is where a character stands. A line break stands nowhere.
type place struct{ y, x int }

var nowhere = place{-1, -1}

// Mask returns the screen with a star for each character that redact replaces by mark. The layout stays as it was.
// Each row is also read joined to those below it, since a secret may have been wrapped.
func (s Screen) Mask(redact func(string) string, mark string) Screen {
	masked := s
	masked.Title, masked.Rows = redact(s.Title), make([]Row, len(s.Rows))
	for y, row := range s.Rows {
		masked.Rows[y] = slices.Clone(row)
	}
	hide := func(text string, places []place) {
		for i, secret := range replaced(text, redact(text), mark) {
			if at := places[i]; secret && at != nowhere {
				masked.Rows[at.y][at.x].Rune = '*'
			}
		}
	}
	hide(s.join(0, len(s.Rows), "\n"))
	for y := range s.Rows {
		hide(s.join(y, min(y+wrappedRows, len(s.Rows)), ""))
	}
	return masked
}

// join returns rows as one text, without their margins and the sides of boxes, and the place of each of its characters.
func (s Screen) join(from, to int, separator string) (string, []place) {
	const margin = " \u00a0│┃"
	var text strings.Builder
	var places []place
	for y := from; y < to; y++ {
		row := s.Rows[y].String()
		words := strings.TrimLeft(row, margin)
		x := utf8.RuneCountInString(row[:len(row)-len(words)])
		for _, r := range strings.TrimRight(words, margin) {
			text.WriteRune(r)
			places = append(places, place{y, x})
			x++
		}
		text.WriteString(separator)
		for range separator {
			places = append(places, nowhere)
		}
	}
	return text.String(), places
}

// replaced reports for each character of text whether a mark stands in its place in clean.
func replaced(text, clean, mark string) []bool {
	var flags []bool
	add := func(part string, flag bool) {
		flags = append(flags, slices.Repeat([]bool{flag}, utf8.RuneCountInString(part))...)
	}
	parts := strings.Split(clean, mark)
	for i, kept := range parts {
		at := strings.Index(text, kept)
		if i == len(parts)-1 {
			at = strings.LastIndex(text, kept)
		}
		if at < 0 {
			break
		}
		add(text[:at], true)
		add(kept, false)
		text = text[at+len(kept):]
	}
	add(text, true)
	return flags
}
