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
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/work/overview"
	"handoff/internal/work/summary"
)

// act does what a key means for an agent.
func (m *model) act(key string, row overview.Row) tea.Cmd {
	_, halted := m.Halts[row.Scope]
	needsPane := key == "enter" || key == "n"
	switch {
	case needsPane && mail.Host(row.Name) != "":
		m.notice.Text = row.Name + " is on another host; run `handoff top` there."
	case key == "enter":
		return func() tea.Msg { return m.jump(row) }
	case key == "s":
		m.compose(row.Name, row.Scope, delivery.Draft{To: row.Name}, mail.TypeNote, mail.TypeTask, mail.TypeQuestion)
	case key == "t":
		return m.openLatestThread(row)
	case key == "h" && halted:
		m.notice.Text = row.Scope + " is halted already; r resumes it."
	case key == "h":
		m.prompt = &prompt{label: "Halt " + row.Scope + ", because:", submit: func(p *prompt) outcome { return m.halt(row.Scope, string(p.text)) }}
	case key == "r" && halted:
		return func() tea.Msg { return m.resume(row.Scope) }
	case key == "r":
		m.notice.Text = row.Scope + " is not halted."
	case key == "n":
		m.prompt = &prompt{
			label:   "Hand " + row.Name + "'s work to a fresh session in its pane? [y/N]",
			confirm: true,
			submit:  func(*prompt) outcome { return m.handOff(row) },
		}
	}
	return nil
}

func (m *model) jump(row overview.Row) outcome {
	visible, err := op.Run(m.ctx, m.entry, op.JumpToAgent, row.Record)
	switch {
	case err != nil:
		return outcome{err: err}
	case visible:
		return outcome{text: "Jumped to " + row.Name + "."}
	}
	return outcome{text: "The pane of " + row.Name + " is selected; `handoff attach --scope " + row.Scope + "` shows it."}
}

func (m *model) halt(scope, reason string) outcome {
	_, err := op.Run(m.ctx, m.entry.InScope(scope), op.Halt, cmp.Or(strings.TrimSpace(reason), home.NoReason))
	return outcome{text: scope + " is halted.", err: err}
}

func (m *model) resume(scope string) outcome {
	_, err := op.Run(m.ctx, m.entry.InScope(scope), op.Resume, op.None{})
	return outcome{text: scope + " goes on.", err: err}
}

// compose opens the prompt for a message. The first of types is chosen to begin with.
func (m *model) compose(recipient, scope string, draft delivery.Draft, types ...string) {
	m.prompt = &prompt{label: "to " + recipient + ":", types: types, submit: func(p *prompt) outcome {
		draft.Body, draft.Type = string(p.text), p.types[0]
		sent, err := op.Run(m.ctx, m.entry.InScope(scope), op.Send, draft)
		switch {
		case err != nil:
			return outcome{err: err, unsent: p}
		case sent.Held != "":
			return outcome{text: "Queued for " + sent.To + ": " + plain.Line(sent.Held, lineLength) + "."}
		}
		return outcome{text: "Sent to " + sent.To + "."}
	}}
}

// reply answers the thread's last message to the caller.
func (m *model) reply() {
	for _, message := range slices.Backward(m.thread) {
		if team.Same(message.To, m.callerName) && !team.Same(message.From, team.System) {
			m.compose(plain.Line(message.From, 64), message.Scope, delivery.Draft{ReplyTo: message.ID}, mail.TypeAnswer, mail.TypeQuestion)
			return
		}
	}
	m.notice.Text = "Nothing in this thread is addressed to you."
}

func (m *model) openLatestThread(row overview.Row) tea.Cmd {
	message := latestMessage(m.Mail, row.Scope, row.Name)
	if message == nil {
		m.notice.Text = row.Name + " has no recent mail; `handoff log` has all."
		return nil
	}
	return m.openThread(message, false)
}

// latestMessage returns an agent's newest message that waits for the person, else its newest of any kind, else nil.
func latestMessage(newestFirst []*mail.Message, scope, agent string) *mail.Message {
	var newest *mail.Message
	for _, message := range newestFirst {
		if message.Scope != scope {
			continue
		}
		if message.From == agent && awaitsPerson(message) {
			return message
		}
		if message.From == agent || message.To == agent {
			newest = cmp.Or(newest, message)
		}
	}
	return newest
}

func awaitsPerson(message *mail.Message) bool {
	isOpen := message.State == mail.Queued || message.Owed
	return isOpen && team.Same(message.To, team.User)
}

func (m *model) openThread(message *mail.Message, isUpdate bool) tea.Cmd {
	return func() tea.Msg {
		thread, err := op.Run(m.ctx, m.entry, op.OpenThread, *message)
		if err != nil || len(thread) == 0 {
			return outcome{err: err}
		}
		return threadMsg{thread: thread, isUpdate: isUpdate}
	}
}

// handOff runs `handoff next` as a process of its own in the agent's directory, so that it goes on if top is left.
func (m *model) handOff(row overview.Row) outcome {
	self, err := proc.Self()
	if err != nil {
		return outcome{err: err}
	}
	out, err := proc.Output(context.WithoutCancel(m.ctx), row.Dir, os.Environ(), self, "next", row.Name, "--scope", row.Scope, "--replace")
	if err == nil {
		return outcome{text: row.Name + " goes on in a fresh session."}
	}
	if said := strings.TrimPrefix(out, "error: "); said != "" {
		return outcome{err: errors.New(said)}
	}
	return outcome{err: err}
}

func errorNotice(err error) summary.Span {
	text := err.Error()
	if hint := fault.Of(err).Hint; hint != "" {
		text += "; " + hint
	}
	return summary.Span{Tone: summary.Red, Text: plain.Line(text, 2*lineLength)}
}
