package dashboard

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/work/overview"
	"handoff/internal/work/summary"
)

const (
	noAgents = "  No agents yet. Start some with `handoff start impl=claude audit=codex`."
	// sideBySide is the width from which the mail and the preview stand next to each other.
	sideBySide = 150
	// noSelection is the index of the selected line in a list that has none.
	noSelection = -1
)

func (m *model) View() tea.View {
	view := tea.View{AltScreen: true}
	if m.width < 1 || m.height < 2 {
		return view
	}
	footer, cursor := m.footer()
	lines := m.header()
	if page := m.page(); page != nil {
		lines = append(lines, page[min(m.scroll, len(page)):]...)
	} else if m.loaded {
		lines = append(lines, m.body(m.height-len(lines)-len(footer))...)
	}
	lines = append(box(lines, m.width, m.height-len(footer)), box(footer, m.width, len(footer))...)
	view.SetContent(strings.Join(lines, "\n"))
	if m.prompt != nil {
		view.Cursor = tea.NewCursor(cursor, m.height-2)
	}
	return view
}

// board adds the ways of drawing to an overview.
type board struct{ overview.Board }

// Text draws a board without colour, for a pipe. A width of zero is the usual one.
func Text(from overview.Board, width int) string {
	b := board{from}
	width = cmp.Or(max(0, width), 120)
	lines := b.header()
	if len(b.Tasks) > 0 {
		lines = slices.Concat(lines, []string{b.tasksRule(false, width)}, b.taskTable(0, len(b.Tasks), noSelection, width))
	}
	switch {
	case len(b.Agents) > 0 && len(b.Tasks) > 0:
		lines = slices.Concat(lines, []string{"", rule("Agents", false, width)}, b.table(0, len(b.Agents), noSelection, width))
	case len(b.Agents) > 0:
		lines = append(lines, b.table(0, len(b.Agents), noSelection, width)...)
	case len(b.Tasks) == 0:
		lines = append(lines, noAgents)
	}
	if len(b.Mail) > 0 {
		lines = slices.Concat(lines, []string{"", rule("Mail", false, width)}, b.mailLines(0, min(10, len(b.Mail)), noSelection))
	}
	for i, line := range lines {
		lines[i] = ansi.Truncate(ansi.Strip(line), width, "…")
	}
	return strings.Join(lines, "\n")
}

// box cuts or fills lines to a size.
func box(lines []string, width, height int) []string {
	out := make([]string, max(0, height))
	for i := range min(len(lines), len(out)) {
		out[i] = ansi.Truncate(lines[i], width, "…")
	}
	return out
}

// rule draws the line that heads a part of the screen.
func rule(title string, focused bool, width int) string { return ruleWith(title, "", focused, width) }

// ruleWith is a rule with a remark behind its title.
func ruleWith(title, remark string, focused bool, width int) string {
	tone := summary.Bold
	if focused {
		tone = summary.Cyan
	}
	title = tone.Paint(title)
	if remark != "" {
		title = cutEnd(title+faint.Paint(" · ")+remark, width-3)
	}
	return faint.Paint("─ ") + title + faint.Paint(" "+strings.Repeat("─", max(0, width-ansi.StringWidth(title)-3)))
}

// header returns the title line, the alarms, and an empty line.
func (b board) header() []string { return slices.Concat([]string{b.title()}, b.alarms(), []string{""}) }

func (b board) title() string {
	needy, busy := b.tasksInNeed(), 0
	for _, r := range b.Agents {
		if r.NeedsPerson() {
			needy++
		}
		if r.State == team.Busy {
			busy++
		}
	}
	parts := []string{plain.Count(len(b.Agents), "agent")}
	if b.firstScope() != "" && !b.manyScopes() {
		parts = append([]string{summary.Bold.Paint(b.firstScope())}, parts...)
	}
	count := func(n int, tone summary.Tone, what string) {
		if n > 0 {
			parts = append(parts, tone.Paint(fmt.Sprint(n, " ", what)))
		}
	}
	count(busy, summary.Green, "busy")
	count(needy, urgent, "waiting on you")
	count(b.Unread, summary.Bold, "unread")
	return badge.Paint(" handoff ") + "  " + strings.Join(parts, faint.Paint(" · "))
}

// alarms returns a line for each thing that holds up a whole team.
func (b board) alarms() []string {
	var lines []string
	if isLoaded := b.Agents != nil; isLoaded && !b.Armed {
		lines = append(lines, summary.Alarm.Paint(" OFF ")+" all mail is kept until `handoff on`")
	}
	if b.Relay != "" {
		lines = append(lines, summary.Alarm.Paint(" RELAY ")+" not connected: "+plain.Line(b.Relay, lineLength))
	}
	for _, untrusted := range b.Untrusted {
		lines = append(lines, summary.Alarm.Paint(" TRUST ")+" run `handoff trust`. "+untrusted)
	}
	for _, r := range b.Gates {
		tone := inverse
		if r.Quiet(time.Now()) {
			tone = summary.Alarm
		}
		lines = append(lines, tone.Paint(" GATE ")+" "+r.Describe(time.Now()))
	}
	for _, run := range b.Runs {
		isExplained := !b.Armed || b.Halts[run.Scope] != ""
		if run.Held != "" && !isExplained {
			lines = append(lines, summary.Alarm.Paint(" HELD ")+" "+summary.Bold.Paint(run.Scope+": ")+plain.Line(run.Held, lineLength))
		}
	}
	var halts []string
	for _, scope := range slices.Sorted(maps.Keys(b.Halts)) {
		room := max(12, lineLength/(2*len(b.Halts)*len(b.Halts))) // All the reasons share one line.
		halts = append(halts, summary.Bold.Paint(scope+": ")+plain.Line(b.Halts[scope], room))
	}
	if len(halts) > 0 {
		lines = append(lines, summary.Alarm.Paint(" HALT ")+" "+strings.Join(halts, faint.Paint(" · ")))
	}
	return lines
}

// body gives most of the room to the list that has the focus.
func (m *model) body(room int) []string {
	const leastForBoth = 16
	switch {
	case m.focus == onTasks:
		return m.taskBody(room)
	case len(m.Tasks) == 0, room < leastForBoth:
		return m.agentBody(room)
	}
	lines := append(m.taskList(room/4-3), rule("Agents", m.focus == onAgents, m.width))
	return append(lines, m.agentBody(room-len(lines))...)
}

// agentBody shares the room between the agents, the mail and the preview.
func (m *model) agentBody(room int) []string {
	lines, row := []string{noAgents, ""}, m.selected()
	if row != nil {
		from, to := window(len(m.Agents), m.agentIndex(), max(min(3, room-1), room/2-1))
		lines = append(m.table(from, to, m.agentIndex(), m.width), rangeLine(from, to, len(m.Agents)))
	}
	room -= len(lines)
	switch {
	case room < 2:
		return lines
	case row == nil || room < 6:
		return append(lines, m.mailbox(m.width, room)...)
	case m.width < sideBySide:
		gap := make([]string, min(1, room/14))
		room -= 2 * len(gap)
		mailRoom := min(room/2, 1+max(1, len(m.Mail)))
		return slices.Concat(lines, m.mailbox(m.width, mailRoom), gap, m.pane(*row, m.width, room-mailRoom))
	}
	left := m.width * 11 / 20
	pane := m.pane(*row, m.width-left-2, room)
	for i, line := range m.mailbox(left, room) {
		lines = append(lines, fit(line, left)+"  "+pane[i])
	}
	return lines
}

// mailbox draws the list of the latest mail.
func (m *model) mailbox(width, height int) []string {
	at, lines := noSelection, []string{rule("Mail", m.focus == onMail, width)}
	if m.focus == onMail {
		at = m.mailIndex()
	}
	if len(m.Mail) == 0 {
		lines = append(lines, faint.Paint("  None yet: s writes to the selected agent."))
	}
	from, to := window(len(m.Mail), at, height-1)
	return box(append(lines, m.mailLines(from, to, at)...), width, height)
}

// pane shows what there is to say of an agent, and the end of its screen.
func (m *model) pane(r overview.Row, width, height int) []string {
	title := slices.DeleteFunc([]string{r.Name, plain.Line(r.Pane, 12), r.Model}, func(part string) bool { return part == "" })
	lines := []string{rule(plain.Line(strings.Join(title, " · "), max(2, width-6)), false, width)}
	if _, notes := notes(r); len(notes) > 0 {
		wrapped := strings.Split(ansi.Wrap(strings.Join(notes, faint.Paint(" · ")), max(1, width-2), ""), "\n")
		for _, line := range wrapped[:min(2, len(wrapped))] {
			lines = append(lines, "  "+line)
		}
	}
	return box(append(lines, m.previewOf(r, height-len(lines))...), width, height)
}

// previewOf returns the last lines of an agent's screen, once they have been read.
func (m *model) previewOf(r overview.Row, height int) []string {
	if m.preview.agent != r.Record.Key() {
		return nil
	}
	var lines []string
	for _, line := range m.preview.lines[max(0, len(m.preview.lines)-max(0, height)):] {
		lines = append(lines, faint.Paint("  │ ")+line)
	}
	return lines
}

// footer returns the last lines and, while a prompt is open, the cursor's column.
func (m *model) footer() (lines []string, cursor int) {
	if m.notice.Text != "" {
		for line := range strings.SplitSeq(ansi.Wrap(m.notice.Text, max(1, m.width-2), ""), "\n") {
			lines = append(lines, " "+m.notice.Tone.Paint(line))
		}
		lines = lines[:min(len(lines), m.height/4)]
	}
	if m.prompt != nil {
		var line string
		line, cursor = m.prompt.line(m.width)
		lines = append(lines, line)
	}
	var hints []string
	for _, hint := range m.keyHints() {
		key, what, _ := strings.Cut(hint, ":")
		hints = append(hints, summary.Cyan.Paint(key)+" "+faint.Paint(what))
	}
	return append(lines, " "+strings.Join(hints, "  ")), cursor
}

// keyHints lists the keys of the view that is shown, each as KEY:MEANING.
func (m *model) keyHints() []string {
	switch {
	case m.prompt != nil && m.prompt.confirm:
		return []string{"y:yes", "n:no"}
	case m.prompt != nil && len(m.prompt.types) > 0:
		return []string{"enter:send", "tab:type", "esc:cancel"}
	case m.prompt != nil:
		return []string{"enter:go", "esc:cancel"}
	case m.help:
		return []string{"q:back"}
	case m.thread != nil:
		return []string{"↑↓:scroll", "s:reply", "q:back"}
	case m.document != nil && m.document.task.Record.AwaitsVerdict():
		return []string{"↑↓:scroll", "a:approve", "x:reject", "q:back"}
	case m.document != nil:
		return []string{"↑↓:scroll", "q:back"}
	case m.focus == onTasks:
		t := m.Tasks[m.taskIndex()]
		return fitHints(taskKeyHints(t, m.agentOf(t) != nil), m.width)
	case m.focus == onMail && len(m.Tasks) > 0:
		return []string{"enter:thread", "tab:tasks", "?:help", "q:quit"}
	case m.focus == onMail:
		return []string{"enter:thread", "tab:agents", "?:help", "q:quit"}
	}
	halt := "h:halt"
	if row := m.selected(); row != nil && m.Halts[row.Scope] != "" {
		halt = "r:resume"
	}
	return []string{"enter:jump", "s:send", "t:thread", halt, "n:hand off", "tab:mail", "?:help", "q:quit"}
}

// fitHints adds the keys that every list has, and drops the last of the others until they fit a line.
func fitHints(hints []string, width int) []string {
	for {
		all := slices.Concat(hints, []string{"?:help", "q:quit"})
		if len(hints) == 0 || 1+len(strings.Join(all, "  ")) <= width {
			return all
		}
		hints = hints[:len(hints)-1]
	}
}
