package dashboard

import (
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/work/summary"
)

// prompt is a question on the last line. What it is about was fixed when it opened, however the board moves.
type prompt struct {
	label     string
	types     []string // the types of mail to choose from; the first is the chosen one
	confirm   bool     // it takes y, and any other key is no
	needsText bool     // it cannot be submitted empty
	text      []rune
	cursor    int
	submit    func(*prompt) outcome
}

func (m *model) pressInPrompt(key tea.KeyPressMsg) tea.Cmd {
	p, name := m.prompt, key.String()
	switch {
	case p.isSubmittedBy(name):
		m.prompt, m.notice.Text = nil, "Working…"
		m.working++
		return func() tea.Msg { return promptOutcome(p.submit(p)) }
	case p.confirm, name == "esc":
		m.prompt = nil
	case name != "enter":
		p.edit(name, key.Text)
	}
	return nil
}

func (p *prompt) isSubmittedBy(key string) bool {
	if p.confirm {
		return strings.EqualFold(key, "y")
	}
	needsText := p.needsText || len(p.types) > 0
	lacksText := needsText && strings.TrimSpace(string(p.text)) == ""
	return key == "enter" && !lacksText
}

func (p *prompt) edit(key, typed string) {
	erase := func(from, to int) {
		from, to = max(0, from), min(to, len(p.text))
		p.text, p.cursor = slices.Delete(p.text, from, to), from
	}
	switch key {
	case "tab":
		if len(p.types) > 0 {
			p.types = slices.Concat(p.types[1:], p.types[:1])
		}
	case "left":
		p.cursor = max(0, p.cursor-1)
	case "right":
		p.cursor = min(len(p.text), p.cursor+1)
	case "home", "ctrl+a":
		p.cursor = 0
	case "end", "ctrl+e":
		p.cursor = len(p.text)
	case "backspace", "ctrl+h":
		erase(p.cursor-1, p.cursor)
	case "delete":
		erase(p.cursor, p.cursor+1)
	case "ctrl+u":
		erase(0, p.cursor)
	case "ctrl+w":
		before := strings.TrimRight(string(p.text[:p.cursor]), " ")
		erase(len([]rune(before[:strings.LastIndexByte(before, ' ')+1])), p.cursor)
	default:
		p.insert(typed)
	}
}

func (p *prompt) insert(text string) {
	added := []rune(plain.Text(files.Text([]byte(text))))
	p.text = slices.Insert(p.text, p.cursor, added...)
	p.cursor += len(added)
}

// line returns the prompt, scrolled so that the cursor shows, and the cursor's column.
func (p *prompt) line(width int) (string, int) {
	label := " " + p.label + " "
	if len(p.types) > 0 {
		label = " " + p.types[0] + label
	}
	shown := func(text []rune) string { return strings.NewReplacer("\n", "¶", "\t", " ").Replace(string(text)) }
	before := shown(p.text[max(0, p.cursor-width):p.cursor])
	room := max(1, width-ansi.StringWidth(label)-2)
	if over := ansi.StringWidth(before) - room; over > 0 {
		before = ansi.TruncateLeft(before, over+1, "…")
	}
	after := shown(p.text[p.cursor:min(len(p.text), p.cursor+width)])
	return summary.Bold.Paint(label) + before + after, min(width-1, ansi.StringWidth(label+before))
}
