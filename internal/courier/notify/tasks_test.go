package notify

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// night is a run that the real rules move, in a real store.
type night struct {
	*testing.T
	service  *delivery.Service
	userHome string
	now      time.Time
	run      *task.Run
	tasks    []*task.Task
	facts    task.Facts
}

func newNight(t *testing.T) *night {
	fixture.Slow(t)
	n := &night{T: t, userHome: fixture.Home(t), now: time.Now()}
	h, err := home.Find()
	fixture.Must(t, err)
	n.service, err = delivery.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = n.service.DB.Close() })
	fixture.Must(t, h.Arm(true))
	n.service.Clock = func() time.Time { return n.now }
	options := task.Options{Clients: []string{"claude"}, Land: task.LandPR, PersonReviews: true, SilentAfter: time.Hour}
	n.run = &task.Run{Scope: "shop", Jobs: 20, Options: options, Began: n.now}
	n.facts = task.Facts{Sessions: map[string]task.Session{}, HasEnvironment: true}
	n.plan()
	return n
}

func (n *night) plan() {
	active := slices.DeleteFunc(slices.Clone(n.tasks), func(t *task.Task) bool { return !t.IsActive() })
	if len(n.tasks) > 0 {
		task.Plan(n.run, active, n.facts, n.now)
	}
	fixture.Must(n, n.service.DB.Write(func(tx store.Q) error {
		if err := task.Save(tx, n.tasks...); err != nil {
			return err
		}
		return task.SaveRun(tx, n.run)
	}))
}

func (n *night) finish(t *task.Task, outcome task.Outcome) {
	n.plan()
	task.Finish(n.run, t, *t.Step, outcome, n.now)
}

// begin returns a task whose worker is busy.
func (n *night) begin(key string) *task.Task {
	t := &task.Task{ID: "id-" + key, Scope: "shop", Key: key}
	task.Add(t, n.now)
	n.tasks = append(n.tasks, t)
	n.facts.Sessions[key] = task.Session{Activity: task.Busy, Since: n.now}
	for range 3 {
		n.finish(t, task.Outcome{})
	}
	return t
}

func (n *night) block(t *task.Task, text string) {
	fixture.Must(n, task.HandBack(t, "Done.", n.now))
	n.finish(t, task.Outcome{Result: task.Blocked, Text: text})
}

// expect demands these notifications of a new courier, each by its beginning, and none of the next.
func (n *night) expect(want ...string) {
	n.Helper()
	n.plan()
	got := n.round()
	if !slices.EqualFunc(got, want, strings.HasPrefix) {
		n.Errorf("the person was told\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
	n.plan()
	if again := n.round(); len(again) > 0 {
		n.Errorf("the person was told again: %q", again)
	}
}

func (n *night) round() (told []string) {
	notifier := newNotifier(n.service)
	agents, err := team.List(n.service.DB, "")
	fixture.Must(n, err)
	_, err = notifier.notify(n.Context(), agents, n.service.Settings)
	fixture.Must(n, err)
	close(notifier.toShow)
	for s := range notifier.toShow {
		told = append(told, s.note.Event+"|"+strings.TrimPrefix(s.note.Title, "handoff shop: ")+"|"+s.note.Text)
	}
	return told
}

func TestEachTurnOfARunIsToldOnce(t *testing.T) {
	n := newNight(t)
	form, table := n.begin("form"), n.begin("table")
	n.expect()
	n.facts.Sessions["form"] = task.Session{Activity: task.Asking, Detail: "may it run rm"}
	n.expect("asks|form asks|may it run rm; run `handoff attach form`")
	n.now = n.now.Add(2 * time.Hour)
	n.expect("silent|table is silent|table has been silent since")

	n.facts.Sessions["form"] = task.Session{Activity: task.Busy, Since: n.now}
	n.block(table, strings.Repeat("long ", 100))
	n.expect("stuck|table is stuck|" + strings.Repeat("long ", 39) + "long…; run `handoff task retry table`")
	fixture.Must(t, task.HandBack(form, "Done.", n.now))
	n.finish(form, task.Outcome{Checked: task.Checked{Commit: "c", Tree: "t"}})
	n.expect("verdict|form awaits your verdict|it awaits your verdict; run `handoff task approve form`",
		"stalled|the run has stalled|0 of 2 tasks done, and no task can move without you")

	fixture.Must(t, task.Approve(n.run, form, n.now))
	n.finish(form, task.Outcome{PR: "URL"})
	n.expect("pull|form has a pull request|URL")
	n.finish(form, task.Outcome{Commit: "merge"})
	fixture.Must(t, task.Cancel(table, n.now))
	n.finish(form, task.Outcome{})
	n.finish(table, task.Outcome{})
	n.expect("ended|the run has ended|1 of 1 task done")
}

func TestABudgetIsOneNotificationHoweverManyTasksItStops(t *testing.T) {
	n := newNight(t)
	n.run.Budget, n.run.TaskBudget = task.Amount{Tokens: 100}, task.Amount{Tokens: 50}
	form := n.begin("form")
	n.begin("table")
	n.begin("tax")
	n.facts.Spent = map[string]task.Amount{form.ID: {Tokens: 50}}
	n.expect("budget|form has reached its budget|the task's budget is reached; run `handoff do --task-budget MORE`")
	n.facts.RunSpent = task.Amount{Tokens: 100}
	n.expect("budget|the budget is reached|the run's budget is reached; run `handoff do --budget MORE`")
}

func TestAHoldIsToldUnlessItIsAHalt(t *testing.T) {
	n := newNight(t)
	n.begin("form")
	n.facts.Stopped = "halted"
	n.expect()
	n.facts.Stopped, n.facts.HasEnvironment = "", false
	n.expect("held|the run is held|the run was cut off")
}

func TestOldAndSettledEventsAreNoFlood(t *testing.T) {
	n := newNight(t)
	n.begin("busy")
	n.block(n.begin("old"), "long ago")
	n.plan()
	n.now = n.now.Add(newsTime + time.Hour)
	n.facts.Sessions["busy"] = task.Session{Activity: task.Busy, Since: n.now}
	mended := n.begin("mended")
	n.block(mended, "mended since")
	n.plan()
	fixture.Must(t, task.Retry(n.run, mended, "Try this.", "", n.now))
	n.expect()

	var many []*task.Task
	for i := range 8 {
		many = append(many, n.begin(fmt.Sprint("t", i)))
	}
	for _, each := range many {
		n.block(each, "no disk")
	}
	n.expect("stuck|t0 is stuck, and 7 more like it", "held|the run is held|3 tasks in a row")
}

func TestATasksAgentIsNotToldOfTwice(t *testing.T) {
	n := newNight(t)
	n.begin("busy")
	n.begin("form")
	agent := &team.Agent{Scope: "shop", Name: "form", State: team.Blocked, Since: n.now.Add(-time.Minute)}
	agent.Session.Duty = client.Duty{Task: "form"}
	question := &mail.Message{Scope: "shop", From: "form", To: team.User, Type: mail.TypeQuestion, Body: "Before tax?", Owed: true}
	fixture.Must(t, n.service.DB.Write(func(tx store.Q) error { return team.Save(tx, agent) }))
	n.facts.Sessions["form"] = task.Session{Activity: task.Asking, Detail: "a dialog is open"}
	n.expect("asks|form asks|a dialog is open")
	n.facts.Sessions["form"] = task.Session{Activity: task.Asking, Detail: "may it run rm"}
	n.expect()

	agent.State, agent.Since = team.Idle, n.now
	fixture.Must(t, n.service.DB.Write(func(tx store.Q) error {
		if _, err := mail.Add(tx, question); err != nil {
			return err
		}
		return team.Save(tx, agent)
	}))
	n.facts.Sessions["form"] = task.Session{Activity: task.Asking, Detail: "Before tax?", Command: "handoff reply " + question.ID + " '…'"}
	n.expect("asks|form asks|Before tax?; run `handoff reply " + question.ID)
}

func TestATextIsClearedOfSecretsAndOfTheURL(t *testing.T) {
	n := newNight(t)
	fixture.Write(t, filepath.Join(n.userHome, ".handoffrc"), `{"notifications": {"url": "http://127.0.0.1:9/hidden", "mute": ["stalled"]}}`)
	n.block(n.begin("form"), "it saw http://127.0.0.1:9/hidden and ghp_"+"Zx81kQm4Vb7Rt2Yw9Lp3Hd6Ns0Jf5Gc8UaEi")
	n.expect("stuck|form is stuck|it saw http://[REDACTED] and [REDACTED]; run")
	if waiting := newNotifier(n.service).outbox.waiting; len(waiting) != 1 {
		t.Errorf("the URL is to get %+v", waiting)
	}
}
