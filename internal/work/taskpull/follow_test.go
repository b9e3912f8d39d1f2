package taskpull

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"handoff/internal/core/task"
	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
	"handoff/internal/rig/hub"
)

func TestATaskIsDoneWhenItIsMergedAndTheNextStartsFromThere(t *testing.T) {
	s := newScene(t)
	table := s.published("table")
	before := len(s.hub.Requests())
	s.expect(table, task.StepFollowPull, task.Postponed, "to be merged")
	if made := s.hub.Requests()[before:]; len(made) > 4 {
		t.Errorf("a look at a quiet pull request took %q", made)
	}
	merge := s.hub.Merge(1)
	s.hub.SetGitOffline(true)
	s.expect(table, task.StepFollowPull, task.Postponed)
	form := s.add("form")
	s.expect(form, task.StepMakeLane, task.Postponed, "cannot reach origin")
	s.hub.SetGitOffline(false)
	s.expect(table, task.StepFollowPull, task.Succeeded)
	s.expect(form, task.StepMakeLane, task.Succeeded)
	if table.State != task.Done || table.Commit != merge || form.Lane.Base != merge {
		t.Errorf("it is %s with %s, and the next starts from %s; want %s", table.State, table.Commit, form.Lane.Base, merge)
	}
}

func with(item hub.Object, key string, value any) hub.Object {
	item[key] = value
	return item
}

func TestWritersCommentsReachTheWorkerOnceAndOthersNever(t *testing.T) {
	s := newScene(t)
	form := s.published("form")
	s.hub.Allow("lead", "admin")
	s.hub.Allow("reader", "read")
	for range 120 {
		s.hub.Add("issues/1/comments", hub.Comment("reader", "NOT by a member who may only read"))
	}
	s.hub.Add("issues/1/comments", hub.Comment("stranger", "NOT by a stranger"), with(hub.Comment("", "NOT by a ghost"), "user", nil),
		with(hub.Comment("", "NOT by a bot"), "user", hub.Object{"login": "lead", "type": "Bot"}),
		hub.Comment("lead", "On page two.\r\n\x1b[2JNews of nothing\r\ntoken "+secret))
	s.hub.Add("pulls/1/reviews", with(hub.Comment("lead", ""), "state", "CHANGES_REQUESTED"), with(hub.Comment("lead", "NOT yet sent"), "state", "PENDING"),
		with(hub.Comment("lead", "NOT any longer"), "state", "DISMISSED"), with(hub.Comment("lead", ""), "state", "APPROVED"))
	s.hub.Add("pulls/1/comments", with(with(hub.Comment("lead", "Why here?"), "path", "form.txt"), "line", 1),
		with(hub.Comment("lead", "NOT yet sent"), "pull_request_review_id", 2))

	s.hub.FailNext("GET collaborators/lead", 500, "Oops")
	s.expect(form, task.StepFollowPull, task.Postponed)
	told := s.expect(form, task.StepFollowPull, task.Commented, "| On page two.\n", "\n| ^[[2JNews of nothing\n", "| form.txt:1\n| Why here?", "who asks for changes")
	s.lacks(told.Text, "NOT", secret, "approves")

	s.handBack(form, "", "")
	before := len(s.hub.Requests())
	s.expect(form, task.StepFollowPull, task.Postponed, "to be merged")
	s.lacks(strings.Join(s.hub.Requests()[before:], " "), "collaborators")
	s.hub.Add("issues/1/comments", hub.Comment("lead", "One more."))
	s.lacks(s.expect(form, task.StepFollowPull, task.Commented, "| One more.").Text, "Why here?", "page two")
}

func TestFailedChecksReachTheWorkerOnceWithTheirOutput(t *testing.T) {
	s := newScene(t)
	form := s.published("form")
	checks := "commits/" + form.Checked.Commit
	for range 110 {
		s.hub.Add(checks+"/check-runs", hub.Object{"name": "NOT failed", "conclusion": "success"})
	}
	s.hub.Add(checks+"/check-runs", hub.Object{"name": "NOT ended", "conclusion": nil},
		hub.Object{"name": "coverage", "conclusion": "failure", "output": hub.Object{"summary": "It fell to 40%."}})
	const stamp = "2026-03-01T22:00:00.1234567Z "
	s.hub.FailJob(form.Checked.Commit, 900, "test", strings.Repeat(stamp+"early output\n", 50_000)+stamp+"\x1b[31mFAIL TestForm\x1b[0m\n"+
		stamp+"token "+secret+"\n"+stamp+"##[error]exit code 1\n"+stamp+"NOT the tidying up\n")
	s.hub.Add(checks+"/status", hub.Object{"context": "deploy", "state": "error", "description": "No such page."},
		hub.Object{"context": "NOT done", "state": "pending"})

	told := s.expect(form, task.StepFollowPull, task.Commented, "| It fell to 40%.", "\n| FAIL TestForm\n", "| No such page.")
	s.lacks(told.Text, "NOT", secret)
	if len(told.Text) > 3*maxItem {
		t.Errorf("the message has %d bytes", len(told.Text))
	}

	s.handBack(form, "", "")
	s.expect(form, task.StepFollowPull, task.Postponed, "coverage still fails")
	asked := form.Why
	s.hub.FailNext("GET pulls", 503, "Down")
	s.expect(form, task.StepFollowPull, task.Postponed)
	if !form.NeedsPerson() || form.Why != asked {
		t.Errorf("an outage changed %q to %q", asked, form.Why)
	}
}

func TestAConflictGoesToTheWorkerWithItsMarkers(t *testing.T) {
	rig.Slow(t)
	s := newScene(t)
	form := s.published("form")
	s.hub.Push("main", "form.txt", "theirs\n")
	s.tryStep(form, task.StepFollowPull)
	s.expect(form, task.StepFollowPull, task.Conflicted, "conflicts with main", "form.txt")
	s.mentions(fixture.Read(t, filepath.Join(form.Lane.Dir, "form.txt")), "<<<<<<<")
	s.handBack(form, "form.txt", "ours\n") // This is the tree that was pushed before.
	s.expect(form, task.StepPublish, task.Succeeded)
	s.expect(form, task.StepFollowPull, task.Postponed, "to be merged")
}

func TestAClosedPullRequestIsReopenedOnlyByARetry(t *testing.T) {
	rig.Slow(t)
	s := newScene(t)
	form := s.published("form")
	closeIt := func() { s.hub.Edit(1, func(p *hub.Pull) { p.Closed = true }) }
	retry := func() {
		t.Helper()
		if form.State != task.Stuck || form.Why.Command != "handoff task retry form" {
			t.Fatalf("it is %s: %s", form.State, form.Why)
		}
		fixture.Must(t, task.Retry(s.run, form, "", "", s.request.Now()))
		s.expect(form, task.StepPublish, task.Succeeded)
	}
	closeIt()
	s.expect(form, task.StepFollowPull, task.Blocked, "closed unmerged")
	retry()

	s.hub.FailJob(form.Checked.Commit, 5, "lint", "")
	s.expect(form, task.StepFollowPull, task.Commented)
	closeIt()
	s.handBack(form, "more.txt", "ours\n")
	s.expect(form, task.StepPublish, task.Blocked, "closed unmerged")
	retry()
	if pulls := s.hub.Pulls(); len(pulls) != 1 || pulls[0].Closed {
		t.Errorf("the hub has %+v", pulls)
	}
}

func TestOutagesAndLimitsOnlyPostpone(t *testing.T) {
	rig.Slow(t)
	s := newScene(t)
	form := s.published("form")
	for _, test := range []struct {
		status  int
		message string
		retryIn time.Duration
		command string
	}{
		{502, "Bad Gateway", afterOutage, ""},
		{0, "", afterOutage, ""},
		{403, "API rate limit exceeded for user ID 1.", afterRateLimit, ""},
		{429, "Too Many Requests", afterRateLimit, ""},
		{401, "Bad credentials", afterOutage, "gh auth login"},
	} {
		s.hub.FailNext("GET pulls/1/reviews", test.status, test.message)
		if got := s.expect(form, task.StepFollowPull, task.Postponed); got.RetryIn != test.retryIn || got.Command != test.command {
			t.Errorf("%d %s gave %+v", test.status, test.message, got)
		}
	}
}

func TestPollingStaysWithinHalfOfGitHubsLimit(t *testing.T) {
	for _, open := range []int{1, 5, 50, 250} {
		if perHour := 6 * open * int(time.Hour/pause(0, open)); perHour > 2500 {
			t.Errorf("%d open pull requests take %d requests an hour", open, perHour)
		}
	}
	if got := fmt.Sprint(pause(-time.Hour, 1), pause(10*time.Minute, 1), pause(48*time.Hour, 1)); got != "10s 1m0s 5m0s" {
		t.Errorf("the pauses are %s", got)
	}
}
