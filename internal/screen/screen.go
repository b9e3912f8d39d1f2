// Package screen is a terminal's picture, as a client's screen rule reads it.
package screen

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Cell is one character and the attributes that tell a placeholder from a draft.
type Cell struct {
	Rune         rune
	Dim, Inverse bool
}

// Row is a line of the screen.
type Row []Cell

// Screen is what a pane shows.
type Screen struct {
	Rows             []Row
	CursorX, CursorY int
	CursorVisible    bool
	Title            string
}

// Parse reads text with escape sequences. Attributes carry over from one row to the next.
func Parse(text string) []Row {
	rows := []Row{nil}
	var pen Cell
	for text != "" {
		r, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		switch {
		case r == '\n':
			rows = append(rows, nil)
		case r == '\x1b':
			text = pen.escape(text)
		case r == '\t' || !unicode.IsControl(r):
			pen.Rune = r
			rows[len(rows)-1] = append(rows[len(rows)-1], pen)
		}
	}
	return rows
}

// escape applies the sequence at the start of text, whose ESC is already read, and returns the rest.
func (pen *Cell) escape(text string) string {
	switch {
	case strings.HasPrefix(text, "["):
		end := strings.IndexFunc(text[1:], func(r rune) bool { return r >= '@' && r <= '~' }) + 1
		if end > 0 && text[end] == 'm' {
			pen.style(strings.Split(text[1:end], ";"))
		}
		return text[end+1:]
	case strings.HasPrefix(text, "]"):
		if end := strings.IndexAny(text, "\a\x1b"); end >= 0 {
			return strings.TrimPrefix(strings.TrimPrefix(text[end:], "\a"), "\x1b\\")
		}
	}
	return text
}

func (pen *Cell) style(codes []string) {
	for i := 0; i < len(codes); i++ {
		switch codes[i] {
		case "", "0":
			*pen = Cell{}
		case "2", "22":
			pen.Dim = codes[i] == "2"
		case "7", "27":
			pen.Inverse = codes[i] == "7"
		case "38", "48", "58": // a colour, whose numbers are no attributes
			if i++; i < len(codes) && codes[i] == "2" {
				i += 2
			}
			i++
		}
	}
}

func (r Row) String() string {
	var text strings.Builder
	for _, cell := range r {
		text.WriteRune(cell.Rune)
	}
	return text.String()
}

// From returns the row without its first n characters.
func (r Row) From(n int) Row { return r[min(n, len(r)):] }

// Faint reports whether every character that shows is dim.
func (r Row) Faint() bool {
	return !slices.ContainsFunc(r, func(c Cell) bool { return !c.Dim && !unicode.IsSpace(c.Rune) })
}

// Row returns row y, which is empty off the screen.
func (s Screen) Row(y int) Row {
	if y < 0 || y >= len(s.Rows) {
		return nil
	}
	return s.Rows[y]
}

// Text returns rows from, up to but not including to, without attributes.
func (s Screen) Text(from, to int) string {
	var lines []string
	for y := max(from, 0); y < min(to, len(s.Rows)); y++ {
		lines = append(lines, s.Rows[y].String())
	}
	return strings.Join(lines, "\n")
}

func (s Screen) String() string { return s.Text(0, len(s.Rows)) }

// Box returns the rows around the cursor that lie between two horizontal rules, and the number of the first.
func (s Screen) Box() (rows []Row, top int) {
	rule := func(y int) bool { return strings.HasPrefix(s.Row(y).String(), "─") }
	if s.CursorY < 0 || s.CursorY >= len(s.Rows) || rule(s.CursorY) {
		return nil, 0
	}
	top, bottom := s.CursorY, s.CursorY
	for top >= 0 && !rule(top) {
		top--
	}
	for bottom < len(s.Rows) && !rule(bottom) {
		bottom++
	}
	if top < 0 || bottom == len(s.Rows) {
		return nil, 0
	}
	return s.Rows[top+1 : bottom], top + 1
}

// Squeeze removes all white space, so that text compares equal however it was wrapped.
func Squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
