package dashboard

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/store"
	"handoff/internal/work/overview"
)

// keys presses each character of a text, with a newline for Enter, and waits for what each sets off. It returns the screen.
func (m *model) keys(text string) string {
	for _, r := range text {
		key := tea.KeyPressMsg{Code: r, Text: string(r)}
		if r == '\n' {
			key = tea.KeyPressMsg{Code: tea.KeyEnter}
		}
		if cmd := m.press(key); cmd != nil {
			m.Update(cmd())
		}
	}
	return ansi.Strip(m.View().Content)
}

// on moves down the tasks to the one with a key.
func (m *model) on(key string) *model {
	m.keys("g" + strings.Repeat("j", slices.IndexFunc(m.Tasks, func(t overview.TaskRow) bool { return t.Key == key })))
	return m
}

func (s *stage) stored(key string) *task.Task {
	s.Helper()
	t, err := task.Find(s.DB, "shop", key)
	fixture.Must(s, err)
	return t
}

func (s *stage) change(key string, edit func(*task.Task)) {
	t := s.stored(key)
	edit(t)
	s.write(func(tx store.Q) error { return task.Save(tx, t) })
}

func TestThePersonDecidesOnTasksFromTop(t *testing.T) {
	s := newStage(t)
	question := s.morning()
	m := s.top(80)

	m.on("receipt").keys("an")
	if state := s.stored("receipt").State; state != task.InReview {
		t.Errorf("without a yes, it is %s", state)
	}
	wantAll(t, m.keys("ay"), `receipt is approved`)
	if got := s.stored("receipt"); got.State != task.Landing || !got.Approval.Person {
		t.Errorf("once approved, it is %s", got.State)
	}

	wantAll(t, m.on("form").keys("x\n"), `Reject form, because:`)
	m.keys("Validate the code\n")
	if got := s.stored("form"); got.Stage != task.StageWork || !slices.Equal(got.Findings, []string{"Validate the code"}) {
		t.Errorf("once rejected, it is at %s with %q", got.Stage, got.Findings)
	}

	m.on("old-export").keys("rSkip the header\n")
	if got := s.stored("old-export"); got.State == task.Stuck || got.Worker.Unsent[0].Text != "Skip the header" {
		t.Errorf("once retried, it is %s with %v", got.State, got.Worker.Unsent)
	}

	wantAll(t, m.on("help").keys("a"), `No hand-back of help awaits a verdict`)
	m.keys("cy")
	if state := s.stored("help").State; state != task.Cancelled {
		t.Errorf("once cancelled, it is %s", state)
	}

	m.on("coupon-tax").keys("sAfter\n")
	replies, err := mail.Replies(s.DB, question.ID)
	fixture.Must(t, err)
	if len(replies) != 1 || replies[0].To != "coupon-tax" || replies[0].Type != mail.TypeAnswer {
		t.Errorf("the replies are %+v", replies)
	}
	wantAll(t, m.keys("t"), `added\n +by user`, `user → coupon-tax +answer: After`)
}

func TestTopMarksARevertedTask(t *testing.T) {
	s := newStage(t)
	s.morning()
	s.change("table", func(t *task.Task) { t.Reverted = "reverted by 1a2b3c4" })
	wantAll(t, s.top(120).on("table").keys(""), `reverted: Add the coupon table`, `reverted by 1a2b3c4`)
}

func TestAnApprovalInADiffIsForThatDiff(t *testing.T) {
	s := newStage(t)
	s.morning()
	base := strings.TrimSpace(fixture.Git(t, s.root, "rev-parse", "HEAD"))
	fixture.Write(t, filepath.Join(s.root, "receipt.go"), "\tpackage \x1b[2Jreceipt "+strings.Repeat("x", 100)+" hidden\n")
	fixture.Commit(t, s.root, "Show the discount")
	s.change("receipt", func(receipt *task.Task) {
		receipt.Lane.Base = base
		receipt.Checked.Base, receipt.Checked.Commit = base, strings.TrimSpace(fixture.Git(t, s.root, "rev-parse", "HEAD"))
	})
	m := s.top(80)
	wantAll(t, m.on("receipt").keys("d"), `\+ +package \[2Jreceipt`, `x hidden`, `a approve +x reject`)

	s.change("receipt", func(receipt *task.Task) { receipt.Checked.Tree = "0therTree" })
	s.refresh(m)
	wantAll(t, m.keys("ay"), `has changed since you looked at it`)
	if s.stored("receipt").Approval.Person {
		t.Error("a tree that was not shown is approved")
	}
}

func TestEveryViewOfTasksFitsEverySize(t *testing.T) {
	s := newStage(t)
	s.morning()
	m := s.top(80)
	for _, show := range []func(){func() {}, func() { m.keys("t") }, func() { m.keys("q"); m.nextFocus(1) }, func() { m.Agents = nil; m.settleFocus(false) }} {
		show()
		for _, m.width = range []int{1, 7, 40, 80, 220} {
			for _, m.height = range []int{2, 3, 9, 19, 24, 70} {
				lines := strings.Split(m.View().Content, "\n")
				if len(lines) != m.height || slices.ContainsFunc(lines, func(line string) bool { return ansi.StringWidth(line) > m.width }) {
					t.Fatalf("at %dx%d:\n%s", m.width, m.height, strings.Join(lines, "\n"))
				}
			}
		}
	}
}
