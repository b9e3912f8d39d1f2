// Package screen is a terminal's picture, as a client's screen rule reads it.
package screen

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Cell is one character and the attributes that tell a placeholder from a draft.
type Cell struct {
	Rune         rune
	Dim, Inverse bool
	Shaded       bool // it has a background colour of its own
}

// Row is a line of the screen.
type Row []Cell

// Screen is what a pane shows.
type Screen struct {
	Rows             []Row
	CursorX, CursorY int
	CursorVisible    bool
	Title            string
	TextOnly         bool // the terminal tells neither attributes nor the cursor, whose place is a guess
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
			pen.apply(strings.Split(text[1:end], ";"))
		}
		return text[end+1:]
	case strings.HasPrefix(text, "]"):
		if end := strings.IndexAny(text, "\a\x1b"); end >= 0 {
			return strings.TrimPrefix(strings.TrimPrefix(text[end:], "\a"), "\x1b\\")
		}
	}
	return text
}

func (pen *Cell) apply(codes []string) {
	for i := 0; i < len(codes); i++ {
		switch codes[i] {
		case "", "0":
			*pen = Cell{}
		case "2", "22":
			pen.Dim = codes[i] == "2"
		case "7", "27":
			pen.Inverse = codes[i] == "7"
		case "49":
			pen.Shaded = false
		case "38", "48", "58": // The numbers that follow belong to a colour.
			pen.Shaded = pen.Shaded || codes[i] == "48"
			if isRGB := i+1 < len(codes) && codes[i+1] == "2"; isRGB {
				i += 4 // 2;R;G;B
			} else {
				i += 2 // 5;INDEX
			}
		default:
			pen.Shaded = pen.Shaded || isBackground(codes[i])
		}
	}
}

// isBackground reports whether a single code sets a background colour.
func isBackground(code string) bool {
	n, _ := strconv.Atoi(code)
	basic, bright := n >= 40 && n <= 47, n >= 100 && n <= 107
	return basic || bright || strings.HasPrefix(code, "48:")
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

// Blank reports whether nothing shows in the row.
func (r Row) Blank() bool {
	return !slices.ContainsFunc(r, func(c Cell) bool { return !unicode.IsSpace(c.Rune) })
}

// HasPrefix reports whether the row begins with text.
func (r Row) HasPrefix(text string) bool { return strings.HasPrefix(r.String(), text) }

// IsRule reports whether the row is a horizontal rule, which may carry a title.
func (r Row) IsRule() bool { return r.HasPrefix("─") }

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

// Foot returns the last n rows that are not blank, as one line with single spaces and without the sides of boxes.
func (s Screen) Foot(n int) string {
	var words []string
	for y := len(s.Rows) - 1; y >= 0 && n > 0; y-- {
		found := strings.FieldsFunc(s.Rows[y].String(), func(r rune) bool { return unicode.IsSpace(r) || r == '│' || r == '┃' })
		if len(found) > 0 {
			words = append(found, words...)
			n--
		}
	}
	return strings.Join(words, " ")
}

// From returns the screen without its first n columns.
func (s Screen) From(n int) Screen {
	rows := make([]Row, len(s.Rows))
	for y, row := range s.Rows {
		rows[y] = row.From(n)
	}
	s.Rows, s.CursorX = rows, s.CursorX-n
	return s
}

// Box returns the rows around the cursor that lie between two horizontal rules, and the number of the first.
func (s Screen) Box() (rows []Row, top int) { return s.Between("─", "─") }

// Between is Box for edges that begin with other characters.
func (s Screen) Between(upper, lower string) (rows []Row, top int) {
	edge := func(y int) bool { return s.Row(y).HasPrefix(upper) || s.Row(y).HasPrefix(lower) }
	if s.CursorY < 0 || s.CursorY >= len(s.Rows) || edge(s.CursorY) {
		return nil, 0
	}
	top, bottom := s.CursorY, s.CursorY
	for top >= 0 && !edge(top) {
		top--
	}
	for bottom < len(s.Rows) && !edge(bottom) {
		bottom++
	}
	if !s.Row(top).HasPrefix(upper) || !s.Row(bottom).HasPrefix(lower) {
		return nil, 0
	}
	return s.Rows[top+1 : bottom], top + 1
}

// Join returns the text of rows without the first columns of each, which hold a prompt's mark or a box's side.
func Join(rows []Row, indent int) string {
	lines := make([]string, len(rows))
	for y, row := range rows {
		lines[y] = row.From(indent).String()
	}
	return strings.Join(lines, "\n")
}

// Squeeze removes all white space, so that text compares equal however it was wrapped.
func Squeeze(text string) string { return strings.Join(strings.Fields(text), "") }
