package dashboard

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/work/overview"
	"handoff/internal/work/summary"
)

// tasksRule heads the tasks with how far their runs have come, and what they have used.
func (b board) tasksRule(focused bool, width int) string {
	var facts []string
	for _, run := range b.Runs {
		fact := fmt.Sprintf("%d of %d done", run.Done, run.Total)
		spent := spending(run.Spent, run.Budget)
		if b.manyScopes() {
			fact, spent = run.Scope+": "+fact, briefSpending(run.Spent, run.Budget)
		}
		if spent != "" {
			fact += ", " + spent
		}
		facts = append(facts, fact)
	}
	return ruleWith("Tasks", strings.Join(facts, " · "), focused, width)
}

// taskTable returns the heading and the tasks from..to. To fit, it gives up the client, and then the ends of names.
func (b board) taskTable(from, to, selected, width int) []string {
	layouts := []tableLayout{
		{wide: true, gap: "  ", nameRoom: 40, noteRoom: 36},
		{gap: "  ", nameRoom: 24, noteRoom: 24},
		{gap: " ", nameRoom: 14},
	}
	return fitTable(layouts, width, selected-from, func(layout tableLayout) [][]string { return b.taskCells(from, to, selected, layout) })
}

func (b board) taskCells(from, to, selected int, layout tableLayout) [][]string {
	many := b.manyScopes()
	rows := [][]string{headings("TASK", "STATE", "FOR", "CLIENT", "ROUND", "DIFF", "COST", "NOTE")}
	for i, t := range b.Tasks[from:to] {
		scope, client, round := "", "", ""
		if many {
			scope = t.Scope
		}
		if layout.wide {
			client = plain.Line(task.ClientName(t.Record.ActiveSeat().Client), 8)
		}
		if layout.wide && t.Rounds > 0 {
			round = fmt.Sprint(t.Rounds)
		}
		rows = append(rows, []string{
			nameCell(scope, t.Key, from+i == selected, layout.nameRoom), taskState(t.Record), plain.Age(time.Since(t.Updated)),
			client, round, changeSize(t.Added, t.Removed), cost(t.Record.Spent), taskNote(t.Record),
		})
	}
	return rows
}

// taskState has a shape and a word for each state, so that colour only helps.
func taskState(t *task.Task) string {
	look := summary.Span{Tone: summary.Green, Text: "●"}
	switch {
	case t.State == task.Ready, t.State == task.Waiting:
		look = summary.Span{Text: "○"}
	case t.NeedsPerson():
		look = summary.Span{Tone: urgent, Text: "▲"}
	case t.State == task.Done:
		look = summary.Span{Tone: accent, Text: "✓"}
	case t.State == task.Cancelled:
		look = summary.Span{Tone: faint, Text: "×"}
	}
	return signed(look, string(t.State))
}

// taskNote says what a task needs, or else what it is.
func taskNote(t *task.Task) string {
	title, why := plain.Line(t.Title, lineLength), plain.Line(t.Why.Text, lineLength)
	switch {
	case t.Reverted != "":
		return faint.Paint("reverted: ") + title
	case why == "" || !t.IsOpen():
		return title
	case t.NeedsPerson():
		return summary.Red.Paint(why)
	}
	return faint.Paint(why+": ") + title
}

// taskList draws the part of the tasks that fits a number of rows, between its rule and a line that counts them.
func (m *model) taskList(rows int) []string {
	selected := noSelection
	if m.focus == onTasks {
		selected = m.taskIndex()
	}
	from, to := window(len(m.Tasks), selected, rows)
	lines := append([]string{m.tasksRule(m.focus == onTasks, m.width)}, m.taskTable(from, to, selected, m.width)...)
	return append(lines, rangeLine(from, to, len(m.Tasks)))
}

// taskBody is the body while the person is among the tasks: the tasks, the agents if there is room, and the selected task.
func (m *model) taskBody(room int) []string {
	const listFrame, leastDetail = 3, 7
	lines := m.taskList(max(1, room-listFrame-leastDetail-room/8))
	if rows := min(len(m.Agents), (room-len(lines)-leastDetail-listFrame+1)*2/3); rows >= min(2, len(m.Agents)) && rows > 0 {
		lines = slices.Concat(lines, []string{rule("Agents", false, m.width)}, m.table(0, rows, noSelection, m.width))
		lines = append(lines, rangeLine(0, rows, len(m.Agents)))
	}
	return append(lines, m.taskPane(m.Tasks[m.taskIndex()], m.width, room-len(lines))...)
}

// taskPane shows what there is to say of a task, and the end of its agent's screen.
func (m *model) taskPane(t overview.TaskRow, width, height int) []string {
	lines := []string{ruleWith(plain.Line(t.Key, 64), plain.Line(t.Title, lineLength), false, width)}
	for _, fact := range taskFacts(t) {
		wrapped := strings.Split(ansi.Wrap(fact.Text, max(1, width-2), ""), "\n")
		for _, line := range wrapped[:min(2, len(wrapped))] {
			lines = append(lines, "  "+fact.Tone.Paint(line))
		}
	}
	if agent := m.agentOf(t); agent != nil {
		lines = append(lines, m.previewOf(*agent, height-len(lines))...)
	}
	return box(lines, width, height)
}

// taskFacts says what is worth knowing of a task, most urgent first.
func taskFacts(row overview.TaskRow) summary.Line {
	t := row.Record
	var facts summary.Line
	add := func(tone summary.Tone, label, text string) {
		if text != "" {
			facts = append(facts, summary.Span{Tone: tone, Text: plain.Line(label+text, 2*lineLength)})
		}
	}
	if t.NeedsPerson() {
		add(summary.Red, "", t.Why.Text)
		add(accent, "", t.Why.Command)
	} else if t.IsOpen() {
		add(summary.Plain, "", t.Why.Text)
	}
	add(summary.Plain, "", t.Reverted)
	var figures []string
	if t.Worker.Client != "" {
		figures = append(figures, "by "+task.ClientName(t.Worker.Client))
	}
	if t.Rounds > 0 {
		figures = append(figures, plain.Count(t.Rounds, "round"))
	}
	if t.Approval.Reviewer != "" {
		figures = append(figures, "approved by "+t.Approval.Reviewer)
	}
	figures = append(figures, spending(t.Spent, task.Amount{}), t.PR, t.Commit[:min(7, len(t.Commit))])
	add(faint, "", strings.Join(slices.DeleteFunc(figures, func(figure string) bool { return figure == "" }), " · "))
	if !strings.Contains(t.Why.Text, t.Checked.Gate) {
		add(faint, "", t.Checked.Gate)
	}
	add(summary.Plain, "Report: ", t.Report)
	if t.Started.IsZero() && row.Body != t.Title {
		add(summary.Plain, "", row.Body)
	}
	return facts
}

// agentOf returns the row of the agent that has a task now, or else of its worker, or nil.
func (b board) agentOf(t overview.TaskRow) *overview.Row {
	if !t.Record.IsActive() {
		return nil // The name may be another task's by now.
	}
	named := func(name string) *overview.Row {
		i := slices.IndexFunc(b.Agents, func(r overview.Row) bool { return team.Same(r.Scope, t.Scope) && team.Same(r.Name, name) })
		if i < 0 {
			return nil
		}
		return &b.Agents[i]
	}
	return cmp.Or(named(t.Record.ActiveSeat().Name), named(t.Agent))
}

// tasksInNeed counts the tasks that need the person, other than through an agent that is counted itself.
func (b board) tasksInNeed() int {
	n := 0
	for _, t := range b.Tasks {
		if !t.Record.NeedsPerson() || t.State == task.Ready {
			continue
		}
		if agent := b.agentOf(t); agent == nil || !agent.NeedsPerson() {
			n++
		}
	}
	return n
}

// taskKeyHints lists the keys that do something for a task as it stands.
func taskKeyHints(row overview.TaskRow, hasAgent bool) []string {
	t := row.Record
	var hints []string
	add := func(applies bool, more ...string) {
		if applies {
			hints = append(hints, more...)
		}
	}
	add(row.Question != "", "s:answer")
	add(t.State == task.Stuck || t.State == task.Cancelled, "r:retry")
	add(t.AwaitsVerdict(), "a:approve", "x:reject")
	add(!t.Started.IsZero(), "d:diff")
	add(t.IsOpen(), "c:cancel")
	add(hasAgent, "enter:jump")
	add(hasAgent && row.Question == "", "s:send")
	return append(hints, "t:history", "tab:agents")
}
