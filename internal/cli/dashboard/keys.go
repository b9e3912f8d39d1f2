package dashboard

import (
	"cmp"
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/terminal/terminals"
	"handoff/internal/work/summary"
	"handoff/internal/work/workspace"
)

func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	const far = 1 << 20
	step := map[string]int{"up": -1, "k": -1, "down": 1, "j": 1, "pgup": -m.height / 2, "pgdown": m.height / 2, "home": -far, "g": -far, "end": far, "G": far}[name]
	m.leaving = m.leaving && (name == "ctrl+c" || name == "q")
	switch {
	case name == "ctrl+c":
		return m.quit()
	case m.prompt != nil:
		return m.answer(key)
	case step != 0:
		m.move(step)
	case m.help:
		m.help = false
	case name == "?":
		m.help, m.scroll = true, 0
	case m.thread != nil && (name == "s" || name == "r"):
		m.reply()
	case m.thread != nil:
		if name == "esc" || name == "q" || name == "t" {
			m.thread = nil
		}
	case name == "q":
		return m.quit()
	case name == "tab" || name == "shift+tab":
		m.inMail, m.letter = !m.inMail && len(m.Mail) > 0, ""
	case name == "esc":
		m.inMail = false
	case m.inMail && len(m.Mail) > 0 && (name == "enter" || name == "t"):
		return m.open(m.Mail[m.letterAt()], false)
	case m.selected() != nil:
		return m.act(name, *m.selected())
	}
	return nil
}

// quit waits for a message that is not stored yet, or a hand-off that is under way, unless the person insists.
func (m *model) quit() tea.Cmd {
	if m.working == 0 || m.leaving {
		return tea.Quit
	}
	m.leaving, m.notice.Text = true, "Leaving when that is done; q again leaves now."
	return nil
}

func (m *model) move(step int) {
	switch {
	case m.help || m.thread != nil:
		m.scroll = max(0, min(m.scroll+step, len(m.page())-m.pageRoom()))
	case m.inMail && len(m.Mail) > 0:
		m.letter = m.Mail[max(0, min(m.letterAt()+step, len(m.Mail)-1))].ID
	case len(m.Agents) > 0:
		m.agent = m.Agents[max(0, min(m.agentAt()+step, len(m.Agents)-1))].agent.Key()
	}
}

// act does what a key means for an agent.
func (m *model) act(key string, row Row) tea.Cmd {
	_, halted := m.Halts[row.Scope]
	switch {
	case mail.Host(row.Name) != "" && (key == "enter" || key == "n"):
		m.notice.Text = row.Name + " is on another host; run `handoff top` there."
	case key == "enter":
		return func() tea.Msg { return m.jump(row) }
	case key == "s":
		m.compose("to "+row.Name, row.Scope, delivery.Draft{To: row.Name}, mail.TypeNote, mail.TypeTask, mail.TypeQuestion)
	case key == "t":
		return m.openLatest(row)
	case key == "h" && !halted:
		m.prompt = &prompt{label: "Halt " + row.Scope + ", because:", submit: func(p *prompt) outcome {
			_, err := m.in(row.Scope).Halt(m.ctx, cmp.Or(strings.TrimSpace(string(p.text)), home.NoReason))
			return outcome{text: row.Scope + " is halted.", err: err}
		}}
	case key == "h":
		m.notice.Text = row.Scope + " is halted already; r resumes it."
	case key == "r" && halted:
		return func() tea.Msg { return outcome{text: row.Scope + " goes on.", err: m.desk.Home.Resume(row.Scope)} }
	case key == "r":
		m.notice.Text = row.Scope + " is not halted."
	case key == "n":
		m.prompt = &prompt{label: "Hand " + row.Name + "'s work to a fresh session in its pane? [y/N]", confirm: true,
			submit: func(*prompt) outcome { return m.handOff(row) }}
	}
	return nil
}

// jump reads the agent again, since the board may still have the pane that a hand-off has just closed.
func (m *model) jump(row Row) outcome {
	a, err := team.Get(m.desk.DB, row.Scope, row.Name)
	if err != nil {
		return outcome{err: err}
	}
	a = cmp.Or(a, &row.agent)
	text := "Jumped to " + row.Name + "."
	if terminals.Here(os.Environ()).Server != a.Pane.Server {
		text = "The pane of " + row.Name + " is selected; `handoff attach --scope " + row.Scope + "` shows it."
	}
	return outcome{text: text, err: workspace.Focus(m.ctx, a)}
}

// in returns the person's desk in a scope.
func (m *model) in(scope string) *delivery.Request {
	return &delivery.Request{Service: m.desk.Service, Caller: m.desk.Caller, Scope: scope}
}

func (m *model) compose(label, scope string, draft delivery.Draft, types ...string) {
	m.prompt = &prompt{label: label + ":", types: types, submit: func(p *prompt) outcome {
		draft.Body, draft.Type = string(p.text), p.types[0]
		sent, err := m.in(scope).Send(m.ctx, draft)
		switch {
		case err != nil:
			return outcome{err: err, unsent: p}
		case sent.Held != "":
			return outcome{text: "Queued for " + sent.To + ": " + plain.Line(sent.Held, previewLength) + "."}
		}
		return outcome{text: "Sent to " + sent.To + "."}
	}}
}

// reply answers the thread's last message to the person.
func (m *model) reply() {
	for _, l := range slices.Backward(m.thread) {
		if team.Same(l.To, m.desk.Name()) && !team.Same(l.From, team.System) {
			m.compose("to "+plain.Line(l.From, 64), l.Scope, delivery.Draft{ReplyTo: l.ID}, mail.TypeAnswer, mail.TypeQuestion)
			return
		}
	}
	m.notice.Text = "Nothing in this thread is addressed to you."
}

// openLatest prefers what the agent is waiting to hear from the person.
func (m *model) openLatest(row Row) tea.Cmd {
	at := slices.IndexFunc(m.Mail, func(l *mail.Message) bool { return l.Scope == row.Scope && l.From == row.Name && awaitsPerson(l) })
	if at < 0 {
		at = slices.IndexFunc(m.Mail, func(l *mail.Message) bool { return l.Scope == row.Scope && (l.From == row.Name || l.To == row.Name) })
	}
	if at < 0 {
		m.notice.Text = row.Name + " has no recent mail; `handoff log` has all."
		return nil
	}
	return m.open(m.Mail[at], false)
}

func awaitsPerson(l *mail.Message) bool {
	return team.Same(l.To, team.User) && (l.State == mail.Queued || l.Owed)
}

func (m *model) open(l *mail.Message, again bool) tea.Cmd {
	return func() tea.Msg {
		thread, err := m.desk.OpenThread(l)
		if err != nil || len(thread) == 0 {
			return outcome{err: err}
		}
		return opened{thread, again}
	}
}

// handOff runs `next` as a process of its own, in the agent's directory.
func (m *model) handOff(row Row) outcome {
	self, err := proc.Self()
	if err != nil {
		return outcome{err: err}
	}
	out, err := proc.Output(context.WithoutCancel(m.ctx), row.Dir, os.Environ(), self, "next", row.Name, "--scope", row.Scope, "--replace")
	if err != nil {
		return outcome{err: errors.New(cmp.Or(strings.TrimPrefix(out, "error: "), err.Error()))}
	}
	return outcome{text: row.Name + " goes on in a fresh session."}
}

func complaint(err error) summary.Span {
	text := err.Error()
	if hint := fault.Of(err).Hint; hint != "" {
		text += "; " + hint
	}
	return summary.Span{Tone: summary.Red, Text: plain.Line(text, 2*previewLength)}
}
