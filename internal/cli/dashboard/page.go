package dashboard

import (
	"slices"
	"strings"

	"github.com/charmbracelet/x/ansi"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/work/summary"
)

// mostShown is how many bytes of a body a thread shows.
const mostShown = 20_000

func (m *model) pageRoom() int {
	footer, _ := m.footer()
	return m.height - len(m.header()) - len(footer)
}

func (m *model) showsPage() bool { return m.help || m.thread != nil || m.document != nil }

// page returns the help, the open document or the open thread, whole, or nil.
func (m *model) page() []string {
	if m.help {
		return help(m.width)
	}
	if m.document != nil {
		return m.document.page(m.width)
	}
	var lines []string
	for _, message := range m.thread {
		heading := []string{
			faint.Paint(message.Created.Local().Format("Jan 2 15:04")), m.route(message, 64),
			summary.Bold.Paint(plain.Line(message.Type, 20)), receipt(message), faint.Paint(plain.Line(message.ID, 40)),
		}
		lines = append(lines, " "+strings.Join(heading, "  "))
		for line := range strings.SplitSeq(ansi.Wrap(shownBody(message), max(1, m.width-4), ""), "\n") {
			lines = append(lines, faint.Paint(" │ ")+line)
		}
		lines = append(lines, "")
	}
	return lines
}

// shownBody returns a message's text as a thread shows it: bounded, with no control character, and with why it is held.
func shownBody(message *mail.Message) string {
	body := strings.ToValidUTF8(message.Body[:min(len(message.Body), mostShown)], "")
	if len(message.Body) > mostShown {
		body += "… (`handoff show " + message.ID + "` prints it whole)"
	}
	if message.Held != "" {
		body += "\n(held: " + message.Held + ")"
	}
	return strings.ReplaceAll(plain.Text(strings.TrimRight(body, "\n")), "\t", "    ")
}

func help(width int) []string {
	var rows [][]string
	for _, key := range [][2]string{
		{"↑ ↓ j k", "Select; also PgUp, PgDn, g and G"},
		{"Tab", "Go between the tasks, the agents and the mail"},
		{"Enter", "Jump to the agent's pane, or open the message's thread"},
		{"s", "Send the agent a note, task or question; in a thread, reply"},
		{"t", "Open the agent's latest thread"},
		{"h  r", "Halt the agent's team, or resume it"},
		{"n", "Hand off: a fresh session takes over the agent's work and pane"},
		{"q", "Go back, or quit"},
		{"d  t", "On a task: show its diff, or its history"},
		{"a  x", "On a task: approve it, or reject it with what to change"},
		{"r  c  s", "On a task: retry it, cancel it, or answer its agent"},
	} {
		rows = append(rows, []string{"  " + summary.Cyan.Paint(key[0]), key[1]})
	}
	return slices.Concat([]string{rule("Keys", false, width)}, align(rows, 0, "   "), []string{"", rule("Signs", false, width),
		"  " + state(team.Blocked) + " by a dialog   " + state(team.Limited) + " by a usage limit   " + state(team.Gone) + ": no session",
		"  GIT   ↑ ahead of and ↓ behind the integration branch; ! would conflict",
		"  CTX   how full the agent's context is",
		"  MAIL  unread messages; ! some are stale",
		"  Mail goes: queued, sent to the client, delivered to the session,",
		"  read by the model, done. It is dead after three failed hand-overs."})
}
