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

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/terminal/terminals"
	"handoff/internal/work/summary"
)

// model is the board and where the person is in it.
type model struct {
	ctx           context.Context
	desk          *delivery.Request
	width, height int

	Board
	loaded bool
	agent  team.Key // the selection follows an agent or a message, wherever it moves
	letter string
	inMail bool

	preview previewed
	thread  []*mail.Message // shown in place of the board while it is set
	help    bool
	scroll  int
	prompt  *prompt
	notice  summary.Span // until the next key

	working int  // answers to prompts that are still being carried out
	leaving bool // once they are
}

// What reaches Update, beside keys.
type (
	read struct {
		Board
		err error
	}
	ticked    struct{}
	previewed struct {
		agent team.Key
		lines []string
		at    time.Time
		still bool // it was the same the time before
	}
	opened struct {
		thread []*mail.Message
		again  bool
	}
	// outcome is how an action ended.
	outcome struct {
		text   string
		err    error
		unsent *prompt
	}
	// answered is the outcome of a prompt.
	answered outcome
)

// Run shows the dashboard until the person leaves it.
func Run(ctx context.Context, d *delivery.Request) error {
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	program := tea.NewProgram(&model{ctx: ctx, desk: d}, tea.WithContext(ctx), tea.WithFPS(20))
	go followBoard(ctx, d, func(b Board, err error) { program.Send(read{b, err}) })
	_, err := program.Run()
	if ctx.Err() != nil || errors.Is(err, tea.ErrInterrupted) {
		return nil
	}
	return err
}

func tick() tea.Cmd { return tea.Tick(time.Second, func(time.Time) tea.Msg { return ticked{} }) }

func (m *model) Init() tea.Cmd { return tick() }

func (m *model) Update(msg tea.Msg) (tea.Model, tea.Cmd) {
	switch msg := msg.(type) {
	case tea.WindowSizeMsg:
		m.width, m.height = msg.Width, msg.Height
	case read:
		return m, m.show(msg)
	case ticked:
		return m, tea.Batch(tick(), m.look(), m.resized())
	case previewed:
		msg.still = msg.agent == m.preview.agent && slices.Equal(msg.lines, m.preview.lines)
		m.preview = msg
	case opened:
		if !msg.again {
			m.thread, m.scroll = msg.thread, 0
		} else if m.thread != nil && m.thread[0].Thread == msg.thread[0].Thread {
			m.thread = msg.thread
		}
	case answered:
		m.working, m.leaving = m.working-1, m.leaving && msg.err == nil
		if m.leaving && m.working == 0 {
			return m, tea.Quit
		}
		return m.Update(outcome(msg))
	case outcome:
		if m.notice = (summary.Span{Tone: summary.Green, Text: msg.text}); msg.err != nil {
			m.notice = complaint(msg.err)
		}
		if msg.err != nil && m.prompt == nil {
			m.prompt = msg.unsent
		}
	case tea.PasteMsg:
		if m.prompt != nil && !m.prompt.confirm {
			m.prompt.insert(msg.Content)
		}
	case tea.KeyPressMsg:
		m.notice = summary.Span{}
		cmd := m.press(msg)
		return m, tea.Batch(cmd, m.look())
	}
	return m, nil
}

// resized makes up for a resize that Bubble Tea has missed: it reads the size some time before it listens for changes.
func (m *model) resized() tea.Cmd {
	if width, height, err := term.GetSize(int(os.Stdout.Fd())); err != nil || width*height == 0 || width == m.width && height == m.height {
		return nil
	}
	return tea.RequestWindowSize
}

func (m *model) show(r read) tea.Cmd {
	if r.err != nil {
		m.notice = complaint(r.err)
		return nil
	}
	newMail := !slices.Equal(m.Mail, r.Mail)
	m.Board, m.loaded = r.Board, true
	if row := m.selected(); row != nil {
		m.agent = row.agent.Key()
	}
	if m.thread != nil && newMail {
		return m.open(m.thread[0], true)
	}
	return m.look()
}

func (m *model) agentAt() int {
	return max(0, slices.IndexFunc(m.Agents, func(r Row) bool { return r.agent.Key() == m.agent }))
}

func (m *model) letterAt() int {
	return max(0, slices.IndexFunc(m.Mail, func(l *mail.Message) bool { return l.ID == m.letter }))
}

func (m *model) selected() *Row {
	if len(m.Agents) == 0 {
		return nil
	}
	return &m.Agents[m.agentAt()]
}

// look reads the selected pane: at once for a new selection, and less often while it stands still.
func (m *model) look() tea.Cmd {
	row, pause := m.selected(), time.Second/2
	if row == nil || m.thread != nil || m.help {
		return nil
	}
	a := row.agent
	if m.preview.still && row.State != team.Busy && m.preview.at.After(a.Since) {
		pause = 5 * time.Second / 2
	}
	if m.preview.agent == a.Key() && time.Since(m.preview.at) < pause {
		return nil
	}
	return func() tea.Msg {
		lines := []string{"It has no pane on this machine that handoff knows."}
		if terminal := terminals.Of(a.Pane, a.Session.Env); terminal != nil {
			view, err := terminal.Look(m.ctx, a.Pane)
			if lines = condense(view.String()); err != nil {
				lines = []string{"No preview: " + plain.Line(err.Error(), previewLength) + "."}
			}
		}
		return previewed{agent: a.Key(), lines: lines, at: time.Now()}
	}
}

// condense keeps the lines of a screen that say something, since a preview has only a few.
func condense(screen string) (lines []string) {
	for line := range strings.SplitSeq(plain.Text(screen), "\n") {
		if strings.Trim(line, " \u00a0─━╌═-╭╮╰╯│▀▄") != "" {
			lines = append(lines, strings.TrimRight(strings.ReplaceAll(line, "\t", "    "), " "))
		}
	}
	return lines
}
