package screen

import "strings"

// footerRows is how many rows a client may draw under its input line.
const footerRows = 8

// FromText makes a screen of the last rows of plain text, for a terminal that tells no more. The cursor is taken to stand
// at the end of an input line between two rules, and without one to be hidden at the end of the text.
func FromText(text string, height int) Screen {
	lines := strings.Split(strings.TrimRight(text, " \r\n"), "\n")
	lines = lines[max(0, len(lines)-max(1, height)):]
	var rules []int
	for y := range lines {
		lines[y] = strings.TrimRight(lines[y], " \r")
		if strings.HasPrefix(lines[y], "─") {
			rules = append(rules, y)
		}
	}
	s := Screen{Rows: Parse(strings.Join(lines, "\n")), CursorY: len(lines) - 1, TextOnly: true}
	if len(rules) >= 2 {
		top, bottom := rules[len(rules)-2], rules[len(rules)-1]
		if bottom > top+1 && len(lines)-bottom <= footerRows {
			s.CursorY, s.CursorVisible = bottom-1, true
		}
	}
	s.CursorX = max(2, len(s.Row(s.CursorY))) // The space behind a prompt's mark was trimmed.
	return s
}

// WithCursor returns the screen with a visible cursor at another place, for a rule that can guess it better.
func (s Screen) WithCursor(x, y int) Screen {
	s.CursorX, s.CursorY, s.CursorVisible = x, y, true
	return s
}

// LastRow returns the number of the last row that matches, or -1.
func (s Screen) LastRow(matches func(Row) bool) int {
	y := len(s.Rows) - 1
	for y >= 0 && !matches(s.Rows[y]) {
		y--
	}
	return y
}
