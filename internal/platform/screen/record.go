package screen

import (
	"fmt"
	"strings"
)

const recordHead = "cursor x=%d y=%d visible=%t"

// Record returns the screen as text that ParseRecord reads and `cat` shows: the cursor, the title, and then the rows.
// Of colours it keeps only what the screen rules read.
func (s Screen) Record() string {
	var text strings.Builder
	fmt.Fprintf(&text, recordHead+"\ntitle %s", s.CursorX, s.CursorY, s.CursorVisible, strings.Join(strings.Fields(s.Title), " "))
	for _, row := range s.Rows {
		text.WriteByte('\n')
		style := Cell{}.style()
		for _, cell := range row {
			if cell.style() != style {
				style = cell.style()
				text.WriteString(style)
			}
			text.WriteRune(cell.Rune)
		}
		if plain := (Cell{}).style(); style != plain {
			text.WriteString(plain)
		}
	}
	return text.String() + "\n"
}

// style returns the escape sequence that sets the cell's attributes and no others.
func (c Cell) style() string {
	codes := "0"
	if c.Dim {
		codes += ";2"
	}
	if c.Inverse {
		codes += ";7"
	}
	if c.Shaded {
		codes += ";100"
	}
	return "\x1b[" + codes + "m"
}

// ParseRecord reads what Record wrote.
func ParseRecord(record string) (Screen, error) {
	var s Screen
	cursor, rest, _ := strings.Cut(record, "\n")
	if _, err := fmt.Sscanf(cursor, recordHead, &s.CursorX, &s.CursorY, &s.CursorVisible); err != nil {
		return s, fmt.Errorf("read the cursor of a recorded screen: %w", err)
	}
	title, rows, _ := strings.Cut(rest, "\n")
	s.Title, s.Rows = strings.TrimPrefix(title, "title "), Parse(strings.TrimSuffix(rows, "\n"))
	return s, nil
}
