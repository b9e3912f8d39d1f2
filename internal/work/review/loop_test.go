package review

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/git"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
)

// loop is a repository with the agents impl, audit and lead, whose parts the test plays.
type loop struct {
	*delivery.Service
	t          *testing.T
	home, root string
}

func newLoop(t *testing.T) *loop {
	fixture.Slow(t)
	l := &loop{t: t, home: t.TempDir(), root: t.TempDir()}
	t.Setenv("HOME", l.home)
	var err error
	l.Service, err = delivery.Open(home.Home{Dir: t.TempDir(), Drop: t.TempDir(), User: l.home})
	l.must(err)
	t.Cleanup(func() { _ = l.DB.Close() })
	l.write(filepath.Join(l.home, ".gitconfig"), "[user]\nname = dev\nemail = dev@example.com\n")
	l.git("init", "-b", "main")
	l.git("commit", "--allow-empty", "-m", "Start")
	_, err = team.EnsureScope(l.DB, "shop", l.root)
	l.must(err)
	for _, name := range []string{"impl", "audit", "lead"} {
		l.must(team.Save(l.DB, &team.Agent{Scope: "shop", Name: name, Client: "stand-in", State: team.Idle, Session: client.Session{ID: name, Dir: l.root}}))
	}
	return l
}

func (l *loop) must(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *loop) git(args ...string) string {
	l.t.Helper()
	out, err := git.Repo{Dir: l.root}.Run(l.t.Context(), args...)
	l.must(err)
	return out
}

// write takes a path from the repository's root, or an absolute one.
func (l *loop) write(path, text string) {
	l.t.Helper()
	if !filepath.IsAbs(path) {
		path = filepath.Join(l.root, path)
	}
	l.must(os.MkdirAll(filepath.Dir(path), 0o700))
	l.must(os.WriteFile(path, []byte(text), 0o600))
}

func (l *loop) settings(text string) { l.write(filepath.Join(l.home, ".handoffrc"), text) }

// as returns the request of an agent, or of the person for the name user.
func (l *loop) as(name string) *delivery.Request {
	l.t.Helper()
	a, err := team.Get(l.DB, "shop", name)
	l.must(err)
	if a == nil {
		return &delivery.Request{Service: l.Service, Scope: "shop", Caller: delivery.Caller{Kind: delivery.KindPerson}}
	}
	return &delivery.Request{Service: l.Service, Scope: "shop", Caller: delivery.AgentCaller(a)}
}

func (l *loop) send(from, to, kind, body string) *mail.Message {
	l.t.Helper()
	m, err := l.as(from).Send(l.t.Context(), delivery.Draft{To: to, Type: kind, Body: body})
	l.must(err)
	return m
}

// read fetches a name's unread mail, and returns the bodies.
func (l *loop) read(name string) string {
	l.t.Helper()
	got, err := l.as(name).Inbox(l.t.Context(), delivery.FetchOptions{})
	l.must(err)
	got.Receipt.Printed = true
	_, err = l.as(name).Confirm(l.t.Context(), got.Receipt)
	l.must(err)
	var bodies []string
	for _, m := range got.Messages {
		bodies = append(bodies, m.Body)
	}
	return strings.Join(bodies, "\n")
}

// handBack returns what the auditor then reads.
func (l *loop) handBack() string {
	l.t.Helper()
	_, err := Handback(l.t.Context(), l.as("impl"), Report{Text: "It is built.", Permitted: true})
	l.must(err)
	return l.read("audit")
}

func (l *loop) verdict(by, verdict, text string) (Result, error) {
	return Verdict(l.t.Context(), l.as(by), VerdictOptions{Verdict: verdict, Text: text})
}

func (l *loop) approve() Result {
	l.t.Helper()
	r, err := l.verdict("audit", Approve, "")
	l.must(err)
	return r
}

func (l *loop) owed(m *mail.Message) bool {
	l.t.Helper()
	now, err := mail.Get(l.DB, m.ID)
	l.must(err)
	return now.Owed
}

func (l *loop) has(text string, parts ...string) {
	l.t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			l.t.Fatalf("want %q in:\n%s", part, text)
		}
	}
}

func (l *loop) lacks(text string, parts ...string) {
	l.t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			l.t.Fatalf("want no %q in:\n%s", part, text)
		}
	}
}

func (l *loop) refused(err error, why string) {
	l.t.Helper()
	if err == nil {
		l.t.Fatalf("want a refusal with %q", why)
	}
	l.has(err.Error(), why)
}

func TestAnApprovalClosesOnlyTheTasksThatWereReviewed(t *testing.T) {
	l := newLoop(t)
	first := l.send("user", "impl", mail.TypeTask, "Add a total\npassword=hunter2hunter2X9")
	theirs := l.send("lead", "impl", mail.TypeTask, "Name it well")
	l.read("impl")
	late := l.send("user", "impl", mail.TypeTask, "Add refunds")
	handback := l.handBack()
	l.has(handback, first.ID, "| Add a total", "| Name it well")
	l.lacks(handback, "refunds", "hunter2")
	l.read("impl")

	l.approve()
	if l.owed(first) || !l.owed(late) || !l.owed(theirs) {
		t.Errorf("still owed: the reviewed task %v, the later one %v, the lead's %v", l.owed(first), l.owed(late), l.owed(theirs))
	}
	l.has(l.read("user"), "done and approved: Add a total", "It is built.")
	l.has(l.read("impl"), "lead still waits for your report: handoff reply "+theirs.ID)

	l.write("refunds.txt", "x")
	handback = l.handBack()
	l.has(handback, "| Add refunds")
	l.lacks(handback, "Add a total")
}

func TestATaskStaysOpenThroughANextStep(t *testing.T) {
	l := newLoop(t)
	task := l.send("user", "impl", mail.TypeTask, "Build the cart")
	l.read("impl")
	l.handBack()
	_, err := l.verdict("audit", Approve, "Now the totals")
	l.must(err)
	l.read("impl")
	if !l.owed(task) {
		t.Fatal("the task was closed before its last step")
	}
	l.write("totals.txt", "x")
	l.has(l.handBack(), "| Build the cart", "| Now the totals")
	if r := l.approve(); len(r.Closed) != 1 || l.owed(task) {
		t.Errorf("the last approval closed %q", r.Closed)
	}
}

func TestWorkThatNoOpenTaskAskedForIsQuotedToo(t *testing.T) {
	l := newLoop(t)
	task := l.send("user", "impl", mail.TypeTask, "Add a total")
	l.read("impl")
	_, err := l.as("impl").Send(t.Context(), delivery.Draft{ReplyTo: task.ID, Body: "On its way"})
	l.must(err)
	l.has(l.handBack(), "| Add a total")
	l.approve()
	l.has(l.read("user"), "done and approved")

	l.send("user", "impl", mail.TypeNote, "Now "+strings.Repeat("refunds ", 2000))
	l.read("impl")
	l.write("refunds.txt", "x")
	handback := l.handBack()
	l.has(handback, "| Now refunds", "--body prints it whole")
	l.lacks(handback, "Add a total")
	if len(handback) > mail.MaxHandover/2 {
		t.Errorf("the hand-back has %d bytes", len(handback))
	}
}

func TestTheAuditorIsRemindedOfItsOwnTask(t *testing.T) {
	l := newLoop(t)
	task := l.send("lead", "audit", mail.TypeTask, "Get a total built")
	l.read("audit")
	l.send("audit", "impl", mail.TypeTask, "Add a total")
	l.read("impl")
	l.handBack()
	l.has(l.approve().Reminder, "handoff reply "+task.ID)
}

func TestAFailedGateBarsOnlyAnAgentsApproval(t *testing.T) {
	l := newLoop(t)
	l.settings(`{"gate": "false"}`)
	l.has(l.handBack(), "FAILED")
	for _, next := range []string{"", "Go on with refunds"} {
		_, err := l.verdict("audit", Approve, next)
		l.refused(err, "the gate failed")
	}
	_, err := Handback(t.Context(), l.as("impl"), Report{Permitted: true})
	l.refused(err, "the same tree")
	_, err = l.verdict("user", Approve, "")
	l.must(err)
}

func TestAGateThatDidNotRunBarsApprovalUntilItHas(t *testing.T) {
	l := newLoop(t)
	l.write(".handoff/config.json", `{"gate": "true"}`)
	task := l.send("user", "impl", mail.TypeTask, "Add a total")
	l.read("impl")
	l.has(l.handBack(), "NOT RUN")
	for range 2 {
		_, err := l.verdict("audit", Approve, "")
		l.refused(err, "the gate did not run")
	}
	told := l.read("user")
	l.has(told, "handoff trust", "handoff verdict approve")
	if n := strings.Count(told, "did not run"); n != 1 {
		t.Errorf("the user was told %d times", n)
	}

	settings, err := settingsAt(l.Home, l.root)
	l.must(err)
	l.must(settings.Trust(l.Home))
	l.has(l.handBack(), "Gate: passed")
	if l.approve(); l.owed(task) {
		t.Error("the task is still open")
	}
}
