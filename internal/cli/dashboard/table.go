package dashboard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/work/digest"
	"handoff/internal/work/overview"
	"handoff/internal/work/summary"
)

// Faint and bold text keep the terminal's own colour, so they suit any background.
// Yellow is hard to read on a light one, and is not for words.
const (
	faint   summary.Tone = "2"
	urgent  summary.Tone = "1;31"
	accent  summary.Tone = "36"
	inverse summary.Tone = "7"
	badge   summary.Tone = "1;7;36"
)

// fit cuts or pads painted text to a width.
func fit(text string, width int) string {
	text = ansi.Truncate(text, max(0, width), "…")
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}

// align pads cells into columns. It leaves out a column that is empty in every row below the first headings rows.
func align(rows [][]string, headings int, gap string) []string {
	if len(rows) == 0 {
		return nil
	}
	lines := make([]string, len(rows))
	for column := range rows[0] {
		if !slices.ContainsFunc(rows[headings:], func(row []string) bool { return row[column] != "" }) {
			continue
		}
		width := 0
		for _, row := range rows {
			width = max(width, ansi.StringWidth(row[column]))
		}
		for i, row := range rows {
			lines[i] += fit(row[column], width) + gap
		}
	}
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return lines
}

// window returns the range of a list of n lines that fits the room and holds the line at.
func window(n, at, room int) (from, to int) {
	from = max(0, min(at-room/2, n-room))
	return from, min(n, from+max(0, room))
}

func marked(line string, selected bool) string {
	if selected {
		return summary.Cyan.Paint("> ") + line
	}
	return "  " + line
}

func (b board) manyScopes() bool {
	first := b.firstScope()
	return slices.ContainsFunc(b.Agents, func(r overview.Row) bool { return r.Scope != first }) ||
		slices.ContainsFunc(b.Tasks, func(t overview.TaskRow) bool { return t.Scope != first })
}

// firstScope returns the scope of the first agent, or else of the first task, or "".
func (b board) firstScope() string {
	switch {
	case len(b.Agents) > 0:
		return b.Agents[0].Scope
	case len(b.Tasks) > 0:
		return b.Tasks[0].Scope
	}
	return ""
}

func headings(words ...string) []string {
	for i := range words {
		words[i] = faint.Paint(words[i])
	}
	return words
}

// nameCell paints the name of a row, behind its scope unless that is empty.
func nameCell(scope, name string, selected bool, room int) string {
	tone := summary.Bold
	if selected {
		tone = summary.Cyan
	}
	if scope == "" {
		return tone.Paint(plain.Line(name, room))
	}
	return faint.Paint(plain.Line(scope, room*2/3)+"/") + tone.Paint(plain.Line(name, room))
}

// rangeLine ends a table. It says which rows are shown, and is empty if all are.
func rangeLine(from, to, total int) string {
	if to-from == total {
		return ""
	}
	return faint.Paint(fmt.Sprintf("  %d–%d of %d", from+1, to, total))
}

// tableLayout is one way to draw the table.
type tableLayout struct {
	wide     bool // it has what only a wide screen has room for
	gap      string
	nameRoom int
	noteRoom int // how much of the note has to show
}

// table returns the heading and the rows from..to. To fit, it gives up the gauge's bar, the wide gaps, the note,
// and the ends of names, in that order.
func (b board) table(from, to, selected, width int) []string {
	layouts := []tableLayout{
		{wide: true, gap: "  ", nameRoom: 64, noteRoom: 16},
		{gap: "  ", nameRoom: 64, noteRoom: 16},
		{gap: " ", nameRoom: 24},
		{gap: " ", nameRoom: 14},
		{gap: " ", nameRoom: 9},
	}
	return fitTable(layouts, width, selected-from, func(layout tableLayout) [][]string { return b.cells(from, to, selected, layout) })
}

// fitTable draws a table in the first layout that fits, or else in the last. selectedRow counts from the row below the heading.
func fitTable(layouts []tableLayout, width, selectedRow int, cells func(tableLayout) [][]string) []string {
	const markerWidth = 2
	var lines []string
	for _, layout := range layouts {
		lines = align(cells(layout), 1, layout.gap)
		if markerWidth+neededWidth(lines, layout.noteRoom) <= width {
			break
		}
	}
	for i := range lines {
		lines[i] = marked(lines[i], i > 0 && i-1 == selectedRow)
	}
	return lines
}

// neededWidth returns how wide a table is if its notes, the last column, are cut to noteRoom.
func neededWidth(lines []string, noteRoom int) int {
	if noteAt := strings.Index(ansi.Strip(lines[0]), "NOTE"); noteAt >= 0 {
		return noteAt + noteRoom
	}
	widest := 0
	for _, line := range lines {
		widest = max(widest, ansi.StringWidth(line))
	}
	return widest
}

func (b board) cells(from, to, selected int, layout tableLayout) [][]string {
	many, nameRoom := b.manyScopes(), layout.nameRoom
	rows := [][]string{headings("AGENT", "STATE", "FOR", "CLIENT", "LANE", "GIT", "ISSUE", "CTX", "MAIL", "NOTE")}
	for i, r := range b.Agents[from:to] {
		scope := ""
		if many {
			scope = r.Scope
		}
		name := nameCell(scope, r.Name, from+i == selected, nameRoom)
		issue := ""
		if r.Issue != "" {
			issue = summary.Orange.Paint("#" + plain.Line(r.Issue, 12))
		}
		rows = append(rows, []string{name, state(r.State), plain.Age(time.Since(r.Since.Time)), plain.Line(r.Client, 8),
			summary.Magenta.Paint(plain.Line(r.Lane, nameRoom)), distance(r.Standing), issue, gauge(r, layout.wide), unread(r), note(r)})
	}
	return rows
}

// state has a shape and a word for each state, so that colour only helps.
func state(s team.State) string {
	look, known := map[team.State]summary.Span{
		team.Blocked: {Tone: urgent, Text: "▲"}, team.Limited: {Tone: summary.Yellow, Text: "◆"}, team.Busy: {Tone: summary.Green, Text: "●"},
		team.Idle: {Text: "○"}, team.Gone: {Tone: faint, Text: "×"},
	}[s]
	if !known {
		look = summary.Span{Tone: faint, Text: "·"}
	}
	return signed(look, string(s))
}

// signed puts a coloured sign before a word, which takes the colour too unless that is yellow.
func signed(sign summary.Span, word string) string {
	if sign.Tone == summary.Yellow {
		return sign.Tone.Paint(sign.Text) + " " + plain.Line(word, 10)
	}
	return sign.Tone.Paint(sign.Text + " " + plain.Line(word, 10))
}

// distance shows how far a lane is ahead and behind, and whether it conflicts.
func distance(s overview.Standing) string {
	var parts []string
	if s.Ahead > 0 {
		parts = append(parts, summary.Green.Paint(fmt.Sprint("↑", s.Ahead)))
	}
	if s.Behind > 0 {
		parts = append(parts, summary.Yellow.Paint(fmt.Sprint("↓", s.Behind)))
	}
	if len(s.Conflicts) > 0 {
		parts = append(parts, urgent.Paint("!"))
	}
	return strings.Join(parts, " ")
}

// gauge shows how full an agent's context is.
func gauge(r overview.Row, bar bool) string {
	if r.Context == nil || r.State == team.Gone {
		return ""
	}
	const cells = 8
	tone, full := summary.ContextTone(*r.Context, r.HintPercent), max(0, min(cells, (*r.Context*cells+50)/100))
	if !bar {
		return tone.Paint(fmt.Sprintf("%2d%%", *r.Context))
	}
	return tone.Paint(strings.Repeat("━", full)) + faint.Paint(strings.Repeat("─", cells-full)) + tone.Paint(fmt.Sprintf(" %2d%%", *r.Context))
}

func unread(r overview.Row) string {
	switch {
	case r.Stale > 0:
		return urgent.Paint(fmt.Sprint(r.Unread, "!"))
	case r.Unread > 0:
		return summary.Bold.Paint(fmt.Sprint(r.Unread))
	}
	return ""
}

// notes says what is worth knowing of an agent, most urgent first: briefly, and in full.
func notes(r overview.Row) (brief summary.Line, full []string) {
	add := func(has bool, tone summary.Tone, short, long string) {
		if has {
			brief = append(brief, summary.Span{Tone: tone, Text: short})
			full = append(full, tone.Paint(plain.Line(cmp.Or(long, short), lineLength)))
		}
	}
	add(r.State == team.Blocked, summary.Red, "dialog open", "a dialog waits for you: Enter jumps there")
	add(r.Asks, summary.Bold, "wrote to you", "it wrote to you: t opens the thread")
	limit := "usage limit"
	if resets := r.Record.Limit.Resets; resets.After(time.Now()) {
		limit = "limit until " + plain.FutureTime(resets, time.Now())
	}
	add(r.State == team.Limited, summary.Bold, limit, "")
	add(r.Stale > 0, summary.Red, "stale mail", fmt.Sprint(r.Stale, " stale"))
	add(r.IsGoneWithWork(), summary.Red, "work waits", "`handoff restore "+r.Name+"` brings it back")
	for _, other := range slices.Sorted(maps.Keys(r.Conflicts)) {
		where := strings.Join(r.Conflicts[other], ", ")
		add(true, summary.Red, "conflicts with "+plain.Line(other, 64), "conflicts with "+other+" in "+where)
	}
	words := r.Record.Turn.LastWords
	add(r.State == team.Idle && digest.QuestionEnd(words) > 0, summary.Bold, "asks in its pane", "it asks: "+ending(words, lineLength/2))
	nearlyFull := r.Context != nil && *r.Context >= r.HintPercent && r.State != team.Gone
	add(nearlyFull, summary.Bold, "time to hand off", "its context is nearly full: n hands off")
	add(r.Held != "" && r.State != team.Blocked, faint, "mail held", "mail is held: "+r.Held)
	add(r.Job, summary.Green, "a job runs", "a job runs in its background")
	add(r.Owes > 0, faint, fmt.Sprint("owes ", r.Owes), fmt.Sprint("requests to answer: ", r.Owes))
	if r.Problem != "" {
		full = append(full, faint.Paint(plain.Line(r.Problem, lineLength)))
	}
	return brief, full
}

func note(r overview.Row) string {
	brief, _ := notes(r)
	return brief[:min(1, len(brief))].Painted()
}

// receipt shows how far a message has come.
func receipt(message *mail.Message) string {
	if awaitsPerson(message) {
		return summary.Yellow.Paint("● ") + summary.Bold.Paint(" for you")
	}
	look := map[mail.State]summary.Span{
		mail.Queued: {Tone: summary.Yellow, Text: "· "}, mail.Sent: {Text: "✓ "}, mail.Delivered: {Text: "✓✓"},
		mail.Read: {Tone: accent, Text: "✓✓"}, mail.Done: {Tone: summary.Green, Text: "✓✓"}, mail.Dead: {Tone: urgent, Text: "× "},
	}[message.State]
	return signed(look, string(message.State))
}

func (b board) route(message *mail.Message, room int) string {
	route := plain.Line(message.From, room) + faint.Paint(" → ") + plain.Line(message.To, room)
	if b.manyScopes() {
		return faint.Paint(plain.Line(message.Scope, room)+"/") + route
	}
	return route
}

func (b board) mailLines(from, to, selected int) []string {
	var rows [][]string
	for _, message := range b.Mail[from:to] {
		rows = append(rows, []string{
			faint.Paint(plain.Age(time.Since(message.Created.Time))),
			b.route(message, 14),
			receipt(message),
			faint.Paint(plain.Line(message.Type, 10)+": ") + message.Body,
		})
	}
	lines := align(rows, 0, "  ")
	for i := range lines {
		lines[i] = marked(lines[i], from+i == selected)
	}
	return lines
}
