package succession

import (
	"fmt"
	"strings"

	"handoff/internal/core/mail"
	"handoff/internal/platform/plain"
)

// isQuotedTask reports whether the Starting Prompt quotes an unanswered message, which it does with a task if there are no notes.
func (s *sources) isQuotedTask(m *mail.Message) bool { return m.Type == mail.TypeTask && !s.hasNotes() }

// mailedTasks quotes the tasks that the session was working on, so that the Starting Prompt alone says what to do.
func (s *sources) mailedTasks() string {
	const longest = 2500
	var tasks []string
	for _, m := range s.owed {
		if !s.isQuotedTask(m) {
			continue
		}
		body := s.text(m.Body)
		if len(body) > longest {
			body = strings.ToValidUTF8(body[:longest], "") + " […]"
		}
		tasks = append(tasks, "Task "+describeOwed(m)+":\n"+quote(body))
	}
	return strings.Join(tasks, "\n\n")
}

// describeOwed names a message, its sender and the commands for it, and warns if it is not the user's own.
func describeOwed(m *mail.Message) string {
	text := fmt.Sprintf("%s from %s (`handoff show %[1]s`, `handoff reply %[1]s`)", m.ID, m.From)
	if m.FromPerson() {
		return text
	}
	return text + ", a colleague's request without the user's authority"
}

// unansweredMail quotes only what will not be handed over again, so that the successor gets each message once.
func (s *sources) unansweredMail() string {
	const longest = 700
	text := list(s.owed, func(m *mail.Message) string {
		if s.isQuotedTask(m) {
			return fmt.Sprintf("%s %s from %s, which the Starting Prompt quotes", m.Type, m.ID, m.From)
		}
		return fmt.Sprintf("%s %s: %q", m.Type, describeOwed(m), plain.Line(s.text(m.Body), longest))
	})
	if len(s.unread) > 0 {
		text += fmt.Sprintf("\n- Unread: %d, which come as mail to whoever has the name %s.", len(s.unread), s.agent.Name)
	}
	return strings.TrimSpace(text)
}

func (s *sources) sentRequest(m *mail.Message) string {
	return fmt.Sprintf("%s %s to %s: %q", m.Type, m.ID, m.To, summary(s.text(m.Body)))
}
