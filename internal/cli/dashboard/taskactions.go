package dashboard

import (
	"strings"

	tea "charm.land/bubbletea/v2"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/op"
	"handoff/internal/platform/plain"
	"handoff/internal/work/overview"
	"handoff/internal/work/tasks"
)

// historyLength is how many of a task's last events and messages its history shows.
const historyLength = 500

// actOnTask does what a key means for a task.
func (m *model) actOnTask(key string, t overview.TaskRow) tea.Cmd {
	switch key {
	case "d":
		m.notice.Text = "Working…"
		return func() tea.Msg { return m.readDiff(t) }
	case "t":
		return func() tea.Msg { return m.readHistory(t) }
	case "a", "x":
		m.askVerdict(t, key == "a")
	case "r":
		m.askRetry(t)
	case "c":
		m.askCancel(t)
	case "s":
		m.answer(t)
	case "h":
		return m.act(key, overview.Row{AgentStatus: delivery.AgentStatus{Scope: t.Scope}})
	case "enter":
		if agent := m.agentOf(t); agent != nil {
			return m.act(key, *agent)
		}
		return func() tea.Msg { return m.readHistory(t) }
	}
	return nil
}

func (m *model) readDiff(t overview.TaskRow) tea.Msg {
	patch, err := op.Run(m.ctx, m.entry.InScope(t.Scope), op.DiffTask, t.ID)
	if err != nil {
		return outcome{err: err}
	}
	return diffDocument(t, patch)
}

func (m *model) readHistory(t overview.TaskRow) tea.Msg {
	log, err := op.Run(m.ctx, m.entry.InScope(t.Scope), op.Log, overview.LogOptions{Task: t.ID, Events: true, Limit: historyLength})
	if err != nil {
		return outcome{err: err}
	}
	return historyDocument(t, log)
}

// askVerdict opens the prompt for an approval or a rejection. An approval holds only for the tree that t has.
func (m *model) askVerdict(t overview.TaskRow, approve bool) {
	if !t.Record.AwaitsVerdict() {
		m.notice.Text = "No hand-back of " + t.Key + " awaits a verdict."
		return
	}
	entry := m.entry.InScope(t.Scope)
	if approve {
		m.prompt = &prompt{label: "Approve " + t.Key + "? [y/N]", confirm: true, submit: func(*prompt) outcome {
			changed, err := op.Run(m.ctx, entry, op.ApproveTask, tasks.ApproveOptions{Name: t.ID, Tree: t.Record.Checked.Tree})
			return decided(t.Key+" is approved.", changed, err, nil)
		}}
		return
	}
	m.prompt = &prompt{label: "Reject " + t.Key + ", because:", needsText: true, submit: func(p *prompt) outcome {
		changed, err := op.Run(m.ctx, entry, op.RejectTask, tasks.RejectOptions{Name: t.ID, Text: string(p.text)})
		return decided(t.Key+" goes back to its worker.", changed, err, p)
	}}
}

func (m *model) askRetry(t overview.TaskRow) {
	if t.State != task.Stuck && t.State != task.Cancelled {
		m.notice.Text = t.Key + " is neither stuck nor cancelled."
		return
	}
	m.prompt = &prompt{label: "Retry " + t.Key + ", with any advice:", submit: func(p *prompt) outcome {
		options := tasks.RetryOptions{Name: t.ID, Advice: strings.TrimSpace(string(p.text))}
		changed, err := op.Run(m.ctx, m.entry.InScope(t.Scope), op.RetryTask, options)
		return decided(t.Key+" is tried again.", changed, err, p)
	}}
}

func (m *model) askCancel(t overview.TaskRow) {
	if !t.Record.IsOpen() {
		m.notice.Text = t.Key + " has ended already."
		return
	}
	m.prompt = &prompt{label: "Cancel " + t.Key + "? Its work is kept. [y/N]", confirm: true, submit: func(*prompt) outcome {
		changed, err := op.Run(m.ctx, m.entry.InScope(t.Scope), op.CancelTask, t.ID)
		return decided(t.Key+" is cancelled.", changed, err, nil)
	}}
}

// decided returns the outcome of a decision on a task. If it failed, typed opens again.
func decided(text string, changed tasks.Changed, err error, typed *prompt) outcome {
	if err != nil {
		return outcome{err: err, unsent: typed}
	}
	return outcome{text: plain.Line(text+" "+strings.Join(changed.Remarks, " "), 2*lineLength), decided: true}
}

// answer opens the prompt for the answer to a task's question or, if it has none, for a note to its agent.
func (m *model) answer(t overview.TaskRow) {
	agent := m.agentOf(t)
	switch {
	case t.Question != "":
		m.compose(t.Record.ActiveSeat().Name, t.Scope, delivery.Draft{ReplyTo: t.Question}, mail.TypeAnswer)
	case agent == nil:
		m.notice.Text = "No agent works on " + t.Key + " now."
	case agent.State == team.Blocked:
		m.notice.Text = "A dialog is open in its pane, which only you can answer there: Enter jumps to it."
	default:
		m.compose(agent.Name, t.Scope, delivery.Draft{To: agent.Name}, mail.TypeNote, mail.TypeQuestion)
	}
}
