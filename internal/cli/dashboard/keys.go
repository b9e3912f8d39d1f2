package dashboard

import (
	"math"

	tea "charm.land/bubbletea/v2"
)

// press does what a key means in the view that is shown.
func (m *model) press(key tea.KeyPressMsg) tea.Cmd {
	name := key.String()
	if name != "ctrl+c" && name != "q" {
		m.leaving = false
	}
	step := m.stepOf(name)
	switch {
	case name == "ctrl+c":
		return m.quit()
	case m.prompt != nil:
		return m.pressInPrompt(key)
	case step != 0:
		m.move(step)
	case m.help:
		m.help = false
	case name == "?":
		m.help, m.scroll = true, 0
	case m.thread != nil:
		m.pressInThread(name)
	case m.document != nil:
		return m.pressInDocument(name)
	default:
		return m.pressOnBoard(name)
	}
	return nil
}

// stepOf returns how many lines a key moves down, or zero for a key that does not move.
func (m *model) stepOf(key string) int {
	const toTheEnd = math.MaxInt32 / 2
	switch key {
	case "up", "k":
		return -1
	case "down", "j":
		return 1
	case "pgup":
		return -m.height / 2
	case "pgdown":
		return m.height / 2
	case "home", "g":
		return -toTheEnd
	case "end", "G":
		return toTheEnd
	}
	return 0
}

func (m *model) pressInThread(key string) {
	switch key {
	case "s", "r":
		m.reply()
	case "esc", "q", "t":
		m.thread = nil
	}
}

func (m *model) pressInDocument(key string) tea.Cmd {
	switch key {
	case "esc", "q", "d", "t":
		m.document = nil
	case "space":
		m.move(m.pageRoom() - 1)
	case "a", "x", "r", "c", "s":
		return m.actOnTask(key, m.document.task)
	}
	return nil
}

// nextFocus goes one list on, or back, and passes over those that are empty.
func (m *model) nextFocus(step int) {
	lengths := []int{onAgents: len(m.Agents), onMail: len(m.Mail), onTasks: len(m.Tasks)}
	for range lengths {
		m.focus = focus((int(m.focus) + step + len(lengths)) % len(lengths))
		if lengths[m.focus] > 0 {
			break
		}
	}
	m.selectedMail = ""
	m.settleFocus(false)
}

func (m *model) pressOnBoard(key string) tea.Cmd {
	switch key {
	case "q":
		return m.quit()
	case "tab":
		m.nextFocus(1)
		return nil
	case "shift+tab":
		m.nextFocus(-1)
		return nil
	case "esc":
		if m.focus == onMail {
			m.nextFocus(-1)
		}
		return nil
	case "enter", "t":
		if m.focus == onMail && len(m.Mail) > 0 {
			return m.openThread(m.Mail[m.mailIndex()], false)
		}
	}
	if m.focus == onTasks {
		return m.actOnTask(key, m.Tasks[m.taskIndex()])
	}
	if row := m.selected(); row != nil {
		return m.act(key, *row)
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
	case m.showsPage():
		m.scroll = clamp(m.scroll+step, len(m.page())-m.pageRoom())
	case m.focus == onTasks:
		m.selectedTask = m.Tasks[clamp(m.taskIndex()+step, len(m.Tasks)-1)].ID
	case m.focus == onMail && len(m.Mail) > 0:
		m.selectedMail = m.Mail[clamp(m.mailIndex()+step, len(m.Mail)-1)].ID
	case len(m.Agents) > 0:
		m.selectedAgent = m.Agents[clamp(m.agentIndex()+step, len(m.Agents)-1)].Record.Key()
	}
}

// clamp keeps n at most highest, and above all not below zero.
func clamp(n, highest int) int { return max(0, min(n, highest)) }
