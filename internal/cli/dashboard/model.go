// Package dashboard draws the screens: `handoff top` from what package overview gathers, and a bare `handoff` from its
// digest. It turns the keys of top into operations.
package dashboard

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"
	"time"

	tea "charm.land/bubbletea/v2"
	"golang.org/x/term"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/op"
	"handoff/internal/platform/plain"
	"handoff/internal/work/overview"
	"handoff/internal/work/summary"
)

// lineLength is how many characters are kept of a reason or an error.
const lineLength = 200

// focus is the list that the keys act on.
type focus int

const (
	onAgents focus = iota
	onMail
	onTasks
)

// model is the board, and where the person is in it.
type model struct {
	ctx           context.Context
	entry         *op.Entry
	callerName    string // the name to which the caller's mail is addressed
	width, height int

	board
	loaded bool
	// The selection follows a task, an agent or a message, wherever that moves on the board.
	selectedAgent team.Key
	selectedMail  string
	selectedTask  string
	focus         focus

	preview  previewMsg
	thread   []*mail.Message // shown in place of the board while it is set
	document *document       // likewise
	help     bool
	scroll   int
	prompt   *prompt
	notice   summary.Span // shown until the next key

	working int  // how many answers to prompts are still being carried out
	leaving bool // top ends once they are done
}

// The messages that reach Update, beside those of Bubble Tea.
type (
	// boardMsg is a new board, or why there is none.
	boardMsg struct {
		board overview.Board
		err   error
	}
	// tickMsg comes once a second.
	tickMsg struct{}
	// previewMsg is an agent's screen.
	previewMsg struct {
		agent     team.Key
		lines     []string
		at        time.Time
		unchanged bool // it was the same the time before
	}
	// threadMsg is a thread to show or, with isUpdate, a newer state of the one that is shown.
	threadMsg struct {
		thread   []*mail.Message
		isUpdate bool
	}
	// outcome is how an action ended.
	outcome struct {
		text    string
		err     error
		unsent  *prompt // opened again, so that what was typed is not lost
		decided bool    // a task was decided on, so its document has done its job
	}
	// promptOutcome is the outcome of an answer to a prompt.
	promptOutcome outcome
)

// Run shows the dashboard until the person leaves it. callerName is the name to which the entry's caller gets mail.
func Run(ctx context.Context, entry *op.Entry, callerName string, options ...tea.ProgramOption) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	options = append(options, tea.WithContext(ctx), tea.WithFPS(20))
	program := tea.NewProgram(&model{ctx: ctx, entry: entry, callerName: callerName}, options...)
	show := func(b overview.Board, err error) { program.Send(boardMsg{b, err}) }
	go func() {
		if _, err := op.Run(ctx, entry, op.WatchOverview, show); err != nil {
			show(overview.Board{}, err)
		}
	}()
	_, err := program.Run()
	if ctx.Err() != nil || errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}

func tick() tea.Cmd { return tea.Tick(time.Second, func(time.Time) tea.Msg { return tickMsg{} }) }

func (m *model) Init() tea.Cmd { return tick() }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case boardMsg:
		return m, m.showBoard(msg)
	case tickMsg:
		return m, tea.Batch(tick(), m.refreshPreview(), m.checkSize())
	case previewMsg:
		msg.unchanged = msg.agent == m.preview.agent && slices.Equal(msg.lines, m.preview.lines)
		m.preview = msg
	case threadMsg:
		m.showThread(msg)
	case *document:
		m.document, m.scroll, m.notice = msg, 0, summary.Span{}
	case promptOutcome:
		m.working--
		m.leaving = m.leaving && msg.err == nil // The person has to see a failure.
		if m.leaving && m.working == 0 {
			return m, tea.Quit
		}
		m.showOutcome(outcome(msg))
	case outcome:
		m.showOutcome(msg)
	case tea.PasteMsg:
		if m.prompt != nil && !m.prompt.confirm {
			m.prompt.insert(msg.Content)
		}
	case tea.KeyPressMsg:
		m.notice = summary.Span{}
		cmd := m.press(msg)
		return m, tea.Batch(cmd, m.refreshPreview())
	}
	return m, nil
}

// checkSize makes up for a resize that Bubble Tea has missed: it reads the size some time before it listens for changes.
func (m *model) checkSize() tea.Cmd {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width*height == 0 {
		return nil
	}
	if width == m.width && height == m.height {
		return nil
	}
	return tea.RequestWindowSize
}

func (m *model) showBoard(msg boardMsg) tea.Cmd {
	if msg.err != nil {
		m.notice = errorNotice(msg.err)
		return nil
	}
	mailChanged := !slices.Equal(m.Mail, msg.board.Mail)
	isFirst := !m.loaded
	m.Board, m.loaded = msg.board, true
	m.settleFocus(isFirst)
	if row := m.selected(); row != nil {
		m.selectedAgent = row.Record.Key()
	}
	if m.thread != nil && mailChanged {
		return m.openThread(m.thread[0], true)
	}
	return m.refreshPreview()
}

// settleFocus begins at the tasks if a run has any, and never stays on a list that has emptied.
func (m *model) settleFocus(isFirstBoard bool) {
	isOfARun := func(t overview.TaskRow) bool { return t.Record.IsOpen() && !t.Record.Borrowed }
	switch {
	case len(m.Tasks) == 0:
		if m.focus == onTasks {
			m.focus = onAgents
		}
		return
	case isFirstBoard && slices.ContainsFunc(m.Tasks, isOfARun):
		m.focus = onTasks
	case m.focus == onAgents && len(m.Agents) == 0:
		m.focus = onTasks
	}
	if m.focus == onTasks {
		m.selectedTask = m.Tasks[m.taskIndex()].ID
	}
}

func (m *model) showThread(msg threadMsg) {
	if !msg.isUpdate {
		m.thread, m.scroll = msg.thread, 0
		return
	}
	// The person may have left the thread while it was being read again.
	if m.thread != nil && m.thread[0].Thread == msg.thread[0].Thread {
		m.thread = msg.thread
	}
}

func (m *model) showOutcome(o outcome) {
	if o.decided {
		m.document = nil
	}
	if o.err == nil {
		m.notice = summary.Span{Tone: summary.Green, Text: o.text}
		return
	}
	m.notice = errorNotice(o.err)
	if m.prompt == nil {
		m.prompt = o.unsent
	}
}

func (m *model) agentIndex() int {
	return max(0, slices.IndexFunc(m.Agents, func(r overview.Row) bool { return r.Record.Key() == m.selectedAgent }))
}

func (m *model) taskIndex() int {
	return max(0, slices.IndexFunc(m.Tasks, func(t overview.TaskRow) bool { return t.ID == m.selectedTask }))
}

func (m *model) mailIndex() int {
	return max(0, slices.IndexFunc(m.Mail, func(message *mail.Message) bool { return message.ID == m.selectedMail }))
}

// selected returns the selected agent's row, or nil if there are no agents.
func (m *model) selected() *overview.Row {
	if len(m.Agents) == 0 {
		return nil
	}
	return &m.Agents[m.agentIndex()]
}

// refreshPreview reads the selected pane: at once for a new selection, and less often while it stands still.
func (m *model) refreshPreview() tea.Cmd {
	row := m.selected()
	if m.focus == onTasks {
		row = m.agentOf(m.Tasks[m.taskIndex()])
	}
	if row == nil || m.showsPage() {
		return nil
	}
	agent := row.Record
	pause := 500 * time.Millisecond
	if m.preview.unchanged && row.State != team.Busy && m.preview.at.After(agent.Since) {
		pause = 2500 * time.Millisecond
	}
	if m.preview.agent == agent.Key() && time.Since(m.preview.at) < pause {
		return nil
	}
	return func() tea.Msg {
		lines := m.previewLines(agent)
		return previewMsg{agent: agent.Key(), lines: lines, at: time.Now()}
	}
}

func (m *model) previewLines(agent team.Agent) []string {
	preview, err := op.Run(m.ctx, m.entry, op.PreviewAgent, agent)
	switch {
	case err != nil:
		return []string{"No preview: " + plain.Line(err.Error(), lineLength) + "."}
	case !preview.HasPane:
		return []string{"It has no pane on this machine that handoff knows."}
	}
	return condense(preview.Screen)
}

// condense keeps the lines of a screen that say something, since a preview has room for only a few.
func condense(screen string) []string {
	var lines []string
	for line := range strings.SplitSeq(plain.Text(screen), "\n") {
		if strings.Trim(line, " \u00a0─━╌═-╭╮╰╯│▀▄") != "" {
			lines = append(lines, strings.TrimRight(strings.ReplaceAll(line, "\t", "    "), " "))
		}
	}
	return lines
}
