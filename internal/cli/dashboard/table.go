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
	"handoff/internal/work/summary"
)

// Faint and bold text keep the terminal's own colour, so they suit any background. Yellow is hard to read on a light one, and is not for words.
const (
	faint  summary.Tone = "2"
	urgent summary.Tone = "1;31"
	accent summary.Tone = "36"
)

// fit cuts or pads painted text to a width.
func fit(text string, width int) string {
	text = ansi.Truncate(text, max(0, width), "…")
	return text + strings.Repeat(" ", max(0, width-ansi.StringWidth(text)))
}

// align pads cells into columns, leaving out those that are empty in every row from the first that counts.
func align(rows [][]string, first int, gap string) []string {
	lines := make([]string, len(rows))
	for column := 0; len(rows) > 0 && column < len(rows[0]); column++ {
		width, used := 0, false
		for i, row := range rows {
			width, used = max(width, ansi.StringWidth(row[column])), used || i >= first && row[column] != ""
		}
		for i, row := range rows {
			if used {
				lines[i] += fit(row[column], width) + gap
			}
		}
	}
	for i := range lines {
		lines[i] = strings.TrimRight(lines[i], " ")
	}
	return lines
}

// window returns the part of a list of n that has room, with the one at inside it.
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

func (b Board) manyScopes() bool {
	return slices.ContainsFunc(b.Agents, func(r Row) bool { return r.Scope != b.Agents[0].Scope })
}

// table returns the heading and the rows from..to. To fit, it gives up the gauge, the wide gaps, the note, and the ends of names.
func (b Board) table(from, to, selected, width int) (lines []string) {
	const marker, shortNote = 2, 16
	for _, try := range []struct {
		gauge          bool
		gap            string
		nameRoom, note int
	}{{true, "  ", 64, shortNote}, {false, "  ", 64, shortNote}, {false, " ", 24, 0}, {false, " ", 14, 0}, {false, " ", 9, 0}} {
		lines = align(b.cells(from, to, selected, try.nameRoom, try.gauge), 1, try.gap)
		needed := strings.Index(ansi.Strip(lines[0]), "NOTE") + try.note
		if needed < try.note { // there is no note
			needed = ansi.StringWidth(slices.MaxFunc(lines, func(x, y string) int { return ansi.StringWidth(x) - ansi.StringWidth(y) }))
		}
		if marker+needed <= width {
			break
		}
	}
	for i := range lines {
		lines[i] = marked(lines[i], i > 0 && from+i-1 == selected)
	}
	return lines
}

func (b Board) cells(from, to, selected, nameRoom int, gauge bool) [][]string {
	many := b.manyScopes()
	rows := [][]string{{"AGENT", "STATE", "FOR", "CLIENT", "LANE", "GIT", "ISSUE", "CTX", "MAIL", "NOTE"}}
	for i := range rows[0] {
		rows[0][i] = faint.Paint(rows[0][i])
	}
	for i, r := range b.Agents[from:to] {
		name := plain.Line(r.Name, nameRoom)
		if from+i == selected {
			name = summary.Cyan.Paint(name)
		} else {
			name = summary.Bold.Paint(name)
		}
		if many {
			name = faint.Paint(plain.Line(r.Scope, nameRoom*2/3)+"/") + name
		}
		issue := ""
		if r.Issue != "" {
			issue = summary.Orange.Paint("#" + plain.Line(r.Issue, 12))
		}
		rows = append(rows, []string{name, state(r.State), plain.Age(time.Since(r.Since.Time)), plain.Line(r.Client, 8),
			summary.Magenta.Paint(plain.Line(r.Lane, nameRoom)), r.distance(), issue, r.gauge(gauge), r.unread(), r.note()})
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

func signed(sign summary.Span, word string) string {
	if sign.Tone == summary.Yellow {
		return sign.Tone.Paint(sign.Text) + " " + plain.Line(word, 10)
	}
	return sign.Tone.Paint(sign.Text + " " + plain.Line(word, 10))
}

func (s Standing) distance() string {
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

func (r Row) gauge(bar bool) string {
	if r.Context == nil || r.State == team.Gone {
		return ""
	}
	const cells = 8
	tone, full := summary.ContextTone(*r.Context, r.hint), max(0, min(cells, (*r.Context*cells+50)/100))
	if !bar {
		return tone.Paint(fmt.Sprintf("%2d%%", *r.Context))
	}
	return tone.Paint(strings.Repeat("━", full)) + faint.Paint(strings.Repeat("─", cells-full)) + tone.Paint(fmt.Sprintf(" %2d%%", *r.Context))
}

func (r Row) unread() string {
	switch {
	case r.Stale > 0:
		return urgent.Paint(fmt.Sprint(r.Unread, "!"))
	case r.Unread > 0:
		return summary.Bold.Paint(fmt.Sprint(r.Unread))
	}
	return ""
}

// notes says what is worth knowing of an agent, most urgent first: briefly, and in full.
func (r Row) notes() (brief summary.Line, full []string) {
	add := func(has bool, tone summary.Tone, short, long string) {
		if has {
			brief, full = append(brief, summary.Span{Tone: tone, Text: short}), append(full, tone.Paint(plain.Line(cmp.Or(long, short), previewLength)))
		}
	}
	add(r.State == team.Blocked, summary.Red, "dialog open", "a dialog waits for you: Enter jumps there")
	add(r.Asks, summary.Bold, "wrote to you", "it wrote to you: t opens the thread")
	limit := "usage limit"
	if resets := r.agent.Limit.Resets; resets.After(time.Now()) {
		limit = "limit until " + plain.FutureTime(resets, time.Now())
	}
	add(r.State == team.Limited, summary.Bold, limit, "")
	add(r.Stale > 0, summary.Red, "stale mail", fmt.Sprint(r.Stale, " stale"))
	add(r.State == team.Gone && r.Unread+r.Owes > 0, summary.Red, "work waits", "`handoff restore "+r.Name+"` brings it back")
	for _, other := range slices.Sorted(maps.Keys(r.Conflicts)) {
		add(true, summary.Red, "conflicts with "+plain.Line(other, 64), "conflicts with "+other+" in "+strings.Join(r.Conflicts[other], ", "))
	}
	add(r.Context != nil && *r.Context >= r.hint && r.State != team.Gone, summary.Bold, "time to hand off", "its context is nearly full: n hands off")
	add(r.Held != "" && r.State != team.Blocked, faint, "mail held", "mail is held: "+r.Held)
	add(r.Job, summary.Green, "a job runs", "a job runs in its background")
	add(r.Owes > 0, faint, fmt.Sprint("owes ", r.Owes), fmt.Sprint("requests to answer: ", r.Owes))
	if r.Problem != "" {
		full = append(full, faint.Paint(plain.Line(r.Problem, previewLength)))
	}
	return brief, full
}

func (r Row) note() string {
	brief, _ := r.notes()
	return brief[:min(1, len(brief))].Painted()
}

// receipt shows how far a message has come.
func receipt(l *mail.Message) string {
	if awaitsPerson(l) {
		return summary.Yellow.Paint("● ") + summary.Bold.Paint(" for you")
	}
	look := map[mail.State]summary.Span{
		mail.Queued: {Tone: summary.Yellow, Text: "· "}, mail.Sent: {Text: "✓ "}, mail.Delivered: {Text: "✓✓"},
		mail.Read: {Tone: accent, Text: "✓✓"}, mail.Done: {Tone: summary.Green, Text: "✓✓"}, mail.Dead: {Tone: urgent, Text: "× "},
	}[l.State]
	return signed(look, string(l.State))
}

func (b Board) route(l *mail.Message, room int) string {
	route := plain.Line(l.From, room) + faint.Paint(" → ") + plain.Line(l.To, room)
	if b.manyScopes() {
		return faint.Paint(plain.Line(l.Scope, room)+"/") + route
	}
	return route
}

func (b Board) letters(from, to, selected int) []string {
	var rows [][]string
	for _, l := range b.Mail[from:to] {
		rows = append(rows, []string{faint.Paint(plain.Age(time.Since(l.Created.Time))), b.route(l, 14), receipt(l), faint.Paint(plain.Line(l.Type, 10)+": ") + l.Body})
	}
	lines := align(rows, 0, "  ")
	for i := range lines {
		lines[i] = marked(lines[i], from+i == selected)
	}
	return lines
}
