package dashboard

import (
	"path/filepath"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/op"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
	"handoff/internal/work/digest"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// stage is a real store and repository, whose scope shop has a run and no process.
type stage struct {
	*testing.T
	*delivery.Service
	root   string
	person *op.Entry
	run    *task.Run
}

func newStage(t *testing.T) *stage {
	fixture.Slow(t)
	fixture.Write(t, filepath.Join(fixture.Home(t), ".handoffrc"), `{"prices": {"staged": {"input": 3.6, "output": 15}}}`)
	h, err := home.Find()
	fixture.Must(t, err)
	service, err := delivery.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = service.DB.Close() })
	s := &stage{T: t, Service: service, root: filepath.Join(fixture.Dir(t), "shop")}
	fixture.Git(t, filepath.Dir(s.root), "clone", "-q", fixture.Repo(t), s.root)
	fixture.Git(t, s.root, "config", "user.name", "Test")
	fixture.Git(t, s.root, "config", "user.email", "test@example.com")
	s.run = &task.Run{Scope: "shop", Root: s.root, Jobs: 2, Began: ago(90), Options: task.Options{Land: task.LandMerge, Onto: "main"}}
	s.write(func(tx store.Q) error {
		if _, err := team.CreateScope(tx, s.root); err != nil {
			return err
		}
		return task.SaveRun(tx, s.run)
	})
	s.person = op.EntryFor(&delivery.Request{Service: service, Scope: "shop", Caller: delivery.Caller{Kind: delivery.KindPerson, Dir: s.root}})
	return s
}

func ago(minutes int) time.Time { return time.Now().Add(-time.Duration(minutes) * time.Minute) }

func (s *stage) write(work func(tx store.Q) error) {
	s.Helper()
	fixture.Must(s, s.DB.Write(work))
}

func (s *stage) saveRun() { s.write(func(tx store.Q) error { return task.SaveRun(tx, s.run) }) }

func (s *stage) agent(name, clientName string, state team.State, minutes int, words string) *team.Agent {
	a := &team.Agent{
		Scope: "shop", Name: name, Client: clientName, State: state, Since: ago(minutes), Hooked: true, Pane: terminal.Pane{ID: "%1"},
		Session: client.Session{ID: name + "-session", Dir: s.root}, Turn: team.Turn{Running: state != team.Idle, LastWords: words},
	}
	s.write(func(tx store.Q) error { return team.Save(tx, a) })
	return a
}

// task stores a task that began and last changed some minutes ago.
func (s *stage) task(minutes int, t task.Task) {
	t.ID, t.Scope, t.Run, t.Options = mail.NewID(), "shop", s.run.N, &s.run.Options
	t.Note(task.EventAdded, "by user", ago(minutes))
	if t.Stage != task.StageNew {
		t.Started = ago(minutes)
		t.Worker = task.Seat{Name: t.Key, Client: "claude", Filled: true}
		t.Reviewer = task.Seat{Name: task.ReviewerName(t.Key), Client: "codex"}
	}
	if t.State == task.Done {
		t.Note(task.EventDone, t.Commit, ago(minutes))
	}
	s.write(func(tx store.Q) error { return task.Save(tx, &t) })
	if t.Spent.Tokens > 0 {
		_, err := s.DB.Exec(`INSERT INTO usage_sums (scope, kind, key, model, band, at, requests, input, cache_read, cache_write, long_lived, output)
			VALUES ('shop', 'task', ?, 'staged', 0, 0, 1, ?, 0, 0, 0, 0)`, t.ID, t.Spent.Tokens)
		fixture.Must(s, err)
	}
}

// send sends mail as an agent, or with none as the person.
func (s *stage) send(from *team.Agent, to, mailType, body string) *mail.Message {
	entry := s.person
	if from != nil {
		entry = s.entryOf(from)
	}
	m, err := op.Run(s.Context(), entry, op.Send, delivery.Draft{To: to, Type: mailType, Body: body})
	fixture.Must(s, err)
	return m
}

func (s *stage) entryOf(a *team.Agent) *op.Entry {
	return op.EntryFor(&delivery.Request{Service: s.Service, Scope: "shop", Caller: delivery.AgentCaller(a)})
}

func (s *stage) digest(options digest.Options) digest.Digest {
	s.Helper()
	d, err := op.Run(s.Context(), s.person, op.Digest, options)
	fixture.Must(s, err)
	return d
}

// top returns the dashboard with a fresh board.
func (s *stage) top(width int) *model {
	m := &model{ctx: s.Context(), entry: s.person, callerName: team.User, width: width, height: 24}
	s.refresh(m)
	return m
}

func (s *stage) refresh(m *model) {
	s.Helper()
	board, err := op.Run(s.Context(), s.person, op.Overview, op.None{})
	fixture.Must(s, err)
	m.Update(boardMsg{board: board})
}

// morning stages what a person finds after a night's run, and returns the question that was put to them.
func (s *stage) morning() *mail.Message {
	fixture.Write(s, filepath.Join(s.root, "coupon.sql"), "create table coupon;\n")
	fixture.Commit(s, s.root, "Add the coupon table")
	s.run.Spent, s.run.Budget = task.Amount{Tokens: 3_100_000, USD: 11.2}, task.Amount{USD: 15}
	s.saveRun()
	s.agent("lead", "claude", team.Idle, 40, "I have merged the table and run the whole suite twice, and it is green. The table is in. Should I push it now?")
	s.agent("docs", "codex", team.Idle, 55, "I rewrote the page on refunds, and checked every link. The help centre is up to date.")
	s.agent("form-review", "codex", team.Busy, 2, "")
	question := s.send(s.agent("coupon-tax", "claude", team.Idle, 25, "I have asked."), team.User, mail.TypeQuestion, "Is tax taken before or after the discount?")
	checked := func(added, removed int) task.Checked {
		return task.Checked{Commit: "c0ffee1", Tree: "7ee7ee7", Gate: "the gate `make test` passed", Added: added, Removed: removed}
	}
	s.task(58, task.Task{Key: "table", Spent: task.Amount{Tokens: 250_000}, Title: "Add the coupon table",
		State: task.Done, Stage: task.StageClosed, Rounds: 1, Commit: "c0ffee1",
		Checked: checked(84, 2)})
	s.task(45, task.Task{Key: "old-export", Spent: task.Amount{Tokens: 1500_000}, Title: "Drop the old CSV export",
		State: task.Stuck, Stage: task.StageWork, Rounds: 5, Checked: task.Checked{Commit: "c0ffee2", Added: 9, Removed: 310},
		Why: task.Why{Cause: task.CauseRounds, Text: "the gate failed 5 times (TestExport)", Command: "handoff task retry old-export"}})
	s.task(25, task.Task{Key: "coupon-tax", Spent: task.Amount{Tokens: 310_000}, Title: "Charge tax on discounted carts",
		State: task.Working, Stage: task.StageWork,
		Why: task.Why{Cause: task.CauseQuestion, Text: "asks: " + question.Body, Command: "handoff reply " + question.ID + " '…'"}})
	s.task(18, task.Task{Key: "receipt", Spent: task.Amount{Tokens: 640_000}, Title: "Show the discount on the 領収書",
		State: task.InReview, Stage: task.StageApproval, Rounds: 2,
		Checked: checked(41, 7), Report: "The receipt has a line for each coupon.", Approval: task.Approval{Reviewer: "codex"},
		Why: task.Why{Cause: task.CauseApproval, Text: "it awaits your verdict", Command: "handoff task approve receipt"}})
	s.task(12, task.Task{Key: "form", Spent: task.Amount{Tokens: 400_000}, Title: "Add the coupon form",
		State: task.InReview, Stage: task.StageReview, Rounds: 1, Checked: checked(132, 10)})
	s.task(59, task.Task{Key: "help", Title: "Describe coupons in the help centre",
		State: task.Waiting, Why: task.Why{Text: "after form"}})
	return question
}
