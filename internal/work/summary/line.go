package summary

import (
	"strings"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/terminal/tmux"
)

// Tone is a colour or style, as the parameters of its escape sequence.
type Tone string

// All tones but Orange use the terminal's own colours, which suit its background.
const (
	Plain   Tone = ""
	Bold    Tone = "1"
	Alarm   Tone = "1;7;31"
	Red     Tone = "31"
	Green   Tone = "32"
	Yellow  Tone = "33"
	Arrow   Tone = "1;33"
	Magenta Tone = "35"
	Cyan    Tone = "1;36"
	Grey    Tone = "90"
	Orange  Tone = "38;5;208"
)

// Paint wraps text in the tone's escape sequences.
func (t Tone) Paint(text string) string {
	if t == Plain || text == "" {
		return text
	}
	return "\x1b[" + string(t) + "m" + text + "\x1b[0m"
}

// Span is text in one tone. It has no control characters.
type Span struct {
	Tone Tone
	Text string
}

// Line is a row of spans, which are shown with spaces between them.
type Line []Span

func (l Line) join(write func(Span) string) string {
	parts := make([]string, len(l))
	for i, span := range l {
		parts[i] = write(span)
	}
	return strings.Join(parts, " ")
}

// String returns the bare text.
func (l Line) String() string { return l.join(func(s Span) string { return s.Text }) }

// Painted returns the text for a terminal.
func (l Line) Painted() string { return l.join(func(s Span) string { return s.Tone.Paint(s.Text) }) }

// Border returns the text for a tmux border.
func (l Line) Border() string {
	styles := map[Tone]string{Bold: "bold", Alarm: "fg=red,bold,reverse", Red: "fg=red", Green: "fg=green", Yellow: "fg=yellow",
		Arrow: "fg=yellow,bold", Magenta: "fg=magenta", Cyan: "fg=cyan", Grey: "fg=brightblack", Orange: "fg=colour208"}
	return l.join(func(s Span) string { return tmux.Styled(styles[s.Tone], s.Text) })
}

// Width counts the line's columns.
func (l Line) Width() int { return ansi.StringWidth(l.String()) }
