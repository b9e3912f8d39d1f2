package task

import (
	"slices"
	"strings"
	"testing"
	"time"
)

func (t *Task) count(kind EventKind) int {
	return len(slices.DeleteFunc(slices.Clone(t.events), func(e Event) bool { return e.Kind != kind }))
}

func TestATaskIsDoneOnlyOnceItHasLanded(t *testing.T) {
	s := newScene(t)
	a := s.approved(s.add("a"))
	s.expect(a, Landing, "")
	s.finish(a, StepLand, Outcome{Commit: "c1"})
	s.expect(a, Done, "")
	s.finish(a, StepCleanUp, Outcome{})
	s.plan()
	if a.Commit != "c1" || a.Rounds != 1 || a.Attempts != 1 || s.run.IsOpen() {
		t.Errorf("the task is %+v, and the run %+v", a.Summary(), s.run)
	}
}

func TestATaskWaitsForAllThatItComesAfter(t *testing.T) {
	s := newScene(t)
	a, b := s.add("a"), s.add("b")
	c := s.add("c", "a", "b")
	s.finish(s.approved(a), StepLand, Outcome{})
	s.finish(b, StepMakeLane, Outcome{Result: Blocked, Text: "set-up failed"})
	s.expect(c, Waiting, "after b (stuck)")
	s.must(Cancel(b, s.now))
	s.expect(c, Waiting, "after b (cancelled)")
}

func TestTheLastDependencyStartsTheNextTaskWithNoAgentAwake(t *testing.T) {
	s := newScene(t)
	a := s.add("a")
	b := s.add("b", "a")
	s.approved(a)
	clear(s.facts.Sessions)
	s.finish(a, StepLand, Outcome{})
	s.finish(b, StepMakeLane, Outcome{})
}

func TestAddedTasksStartNothingWithoutARun(t *testing.T) {
	s := newScene(t)
	s.run = &Run{Scope: "shop"}
	s.expect(s.add("a"), Ready, "no run is going; run `handoff do`")
}

func TestAStuckTaskHoldsNoJob(t *testing.T) {
	s := newScene(t)
	s.run.Jobs = 1
	a, b := s.add("a"), s.add("b")
	s.expect(b, Ready, "")
	s.finish(a, StepMakeLane, Outcome{Result: Blocked, Text: "set-up failed"})
	s.expect(b, Working, "")
	s.must(Retry(s.run, a, "", "", s.now))
	s.expect(a, Ready, "")
}

func TestAWorkerThatOnlySaysDoneIsRemindedTwice(t *testing.T) {
	s := newScene(t)
	a := s.begin(s.add("a"))
	stop := func() {
		s.see("a", Session{Activity: Idle, Since: s.now, Detail: "Done!"})
		if wake := s.plan(); a.Step != nil || wake != s.now.Add(settleTime) {
			t.Fatalf("just after its stop: the step %+v, and a wake at %v", a.Step, wake)
		}
		s.now = s.now.Add(settleTime)
	}
	for range 2 {
		stop()
		if step := s.finish(a, StepTell, Outcome{}); step.Message.Kind != Reminder {
			t.Fatalf("it is told %+v", step.Message)
		}
	}
	stop()
	s.expect(a, Stuck, "its worker keeps stopping without a hand-back: Done!; run `handoff task retry a`")
	s.handBack(a, Succeeded)
	s.expect(a, InReview, "")
}

func TestAFailedGateCostsARoundAndNoReview(t *testing.T) {
	s := newScene(t)
	s.run.Options.MaxRounds = 2
	a := s.begin(s.add("a"))
	s.handBack(a, Rejected)
	s.finish(a, StepTell, Outcome{})
	s.handBack(a, Rejected)
	s.expect(a, Stuck, "hand-back 2 was its last: the gate failed (TestExport); run `handoff task retry a`")
	if a.Reviewer.Filled {
		t.Error("a reviewer was launched")
	}
}

func TestAReviewerThatAlwaysAsksForMoreEndsAtTheLimit(t *testing.T) {
	s := newScene(t)
	a := s.begin(s.add("a"))
	for s.handBack(a, Succeeded); ; s.handBack(a, Succeeded) {
		if s.review(a, false); a.State == Stuck {
			break
		}
		s.finish(a, StepTell, Outcome{})
	}
	if a.Rounds != 5 || len(a.Findings) != 5 {
		t.Errorf("%d rounds, with the findings %q", a.Rounds, a.Findings)
	}
	s.must(Retry(s.run, a, "Keep it small.", "", s.now))
	first, second := s.finish(a, StepTell, Outcome{}), s.finish(a, StepTell, Outcome{})
	if first.Message.Kind != Changes || second.Message != (Message{Advice, "Keep it small."}) {
		t.Errorf("after the retry it is told %+v and %+v", first.Message, second.Message)
	}
}

func TestTheSameTreeTwiceIsStuck(t *testing.T) {
	s := newScene(t)
	a := s.begin(s.add("a"))
	s.handBack(a, Rejected)
	s.must(HandBack(a, "", s.now))
	s.finish(a, StepCheck, Outcome{Checked: a.Checked})
	s.expect(a, Stuck, "its worker handed back the same tree twice; run `handoff task retry a`")
}

func TestAConflictIsNoRoundAndItsResolutionIsReviewed(t *testing.T) {
	s := newScene(t)
	s.run.Options.MaxRounds = 1
	a := s.approved(s.add("a"))
	for range 9 {
		s.finish(a, StepLand, Outcome{Result: Conflicted, Text: "CHANGELOG.md"})
		s.finish(a, StepTell, Outcome{})
		s.handBack(a, Succeeded)
		s.expect(a, InReview, "")
		s.review(a, true)
	}
	if a.Rounds != 1 || a.State != Landing {
		t.Errorf("it is %s after %d rounds", a.State, a.Rounds)
	}
}

func TestTasksLandOneAtATime(t *testing.T) {
	s := newScene(t)
	a, b := s.approved(s.add("a")), s.approved(s.add("b"))
	if s.plan(); !isLanding(a) || b.Step != nil {
		t.Fatalf("the steps are %+v and %+v", a.Step, b.Step)
	}
	if Cancel(a, s.now) == nil {
		t.Error("a task was cancelled in the middle of its merge")
	}
}

func TestThePersonsEditMakesALandingWaitAndOthersGoOn(t *testing.T) {
	s := newScene(t)
	a, b := s.approved(s.add("a")), s.approved(s.add("b"))
	s.finish(a, StepLand, Outcome{Result: Postponed, Text: "cart.go is in the way", Command: "git stash", RetryIn: 3 * time.Second})
	s.finish(b, StepLand, Outcome{})
	s.expect(a, Landing, "cart.go is in the way; run `git stash`")
	s.now = s.now.Add(3 * time.Second)
	s.finish(a, StepLand, Outcome{})
}

func TestWithNeitherGateNorReviewerThePersonApproves(t *testing.T) {
	s := newScene(t)
	s.run.Options.Gate, s.run.Options.Reviewers = "", nil
	a := s.begin(s.add("a"))
	s.handBack(a, Succeeded)
	s.expect(a, InReview, "it awaits your verdict; run `handoff task approve a`")
	if !s.run.Stalled {
		t.Error("the run is taken to move")
	}
	s.must(Approve(s.run, a, s.now))
	s.expect(a, Landing, "")
}

func TestAProtectedPathNeedsThePersonAfterTheReviewer(t *testing.T) {
	s := newScene(t)
	a := s.begin(s.add("a"))
	s.must(HandBack(a, "", s.now))
	s.finish(a, StepCheck, Outcome{Checked: Checked{Commit: "c", Tree: "t", Protected: []string{".ci/run"}}})
	s.review(a, true)
	s.expect(a, Stuck, "it changes the protected path .ci/run; run `handoff task approve a`")
	s.must(Reject(s.run, a, "Leave the CI alone.", s.now))
	s.finish(a, StepTell, Outcome{})
}

func TestAnApprovalHoldsOnlyForItsTree(t *testing.T) {
	s := newScene(t)
	a := s.begin(s.add("a"))
	s.handBack(a, Succeeded)
	s.must(Approve(s.run, a, s.now))
	s.finish(a, StepLand, Outcome{Result: Rejected, Text: "the gate failed on the merged tree"})
	s.finish(a, StepTell, Outcome{})
	s.handBack(a, Succeeded)
	s.expect(a, InReview, "")
}

func TestADeadWorkerIsResumedThenSucceededThenStuck(t *testing.T) {
	s := newScene(t)
	a := s.begin(s.add("a"))
	for _, want := range []Launch{Resume, TakeOver} {
		s.see("a", Session{})
		if step := s.finish(a, StepLaunch, Outcome{}); step.Launch != want {
			t.Fatalf("the launch is %s, want %s", step.Launch, want)
		}
		if step := s.finish(a, StepTell, Outcome{}); step.Message.Kind != GoOn {
			t.Fatalf("it is told %+v", step.Message)
		}
	}
	s.see("a", Session{Detail: "no such model"})
	s.expect(a, Stuck, "its worker has died 3 times: no such model; run `handoff task retry a`")
}

func TestTheNextClientTakesOverAtALimitAndGetsTheNewTasks(t *testing.T) {
	s := newScene(t)
	a := s.begin(s.add("a"))
	s.see("a", Session{Activity: Limited, Resets: s.now.Add(time.Hour)})
	if step := s.finish(a, StepLaunch, Outcome{}); step.Launch != TakeOver || step.Client != "codex" {
		t.Errorf("the launch is %+v", step)
	}
	if b := s.begin(s.add("b")); b.Worker.Client != "codex" {
		t.Errorf("before the reset a new task goes to %s", b.Worker.Client)
	}
	s.now, s.run.Jobs = s.now.Add(time.Hour), 3
	if c := s.begin(s.add("c")); c.Worker.Client != "claude" {
		t.Errorf("after the reset a new task goes to %s", c.Worker.Client)
	}
}

func TestALimitedReviewerHasGivenNoVerdict(t *testing.T) {
	s := newScene(t)
	a := s.begin(s.add("a"))
	s.handBack(a, Succeeded)
	s.finish(a, StepLaunch, Outcome{})
	s.finish(a, StepTell, Outcome{})
	s.see("a-review", Session{Activity: Limited})
	for range 8 {
		s.expect(a, InReview, waitsForRoom)
		s.now = s.now.Add(unknownLimit)
	}
	if a.Step != nil || a.Rounds != 1 || s.run.Stalled {
		t.Errorf("the step is %+v after %d rounds", a.Step, a.Rounds)
	}
}

func TestTheReviewerIsOfAnotherVendorThanTheWorker(t *testing.T) {
	s := newScene(t)
	s.run.Options.Reviewers = []string{"codex", "claude"}
	a := s.add("a")
	a.Client = "codex --model mini"
	if s.approved(a); a.Approval.Reviewer != "claude" {
		t.Errorf("%s was reviewed by %s", a.Worker.Client, a.Approval.Reviewer)
	}
}

func TestAFullContextGetsASuccessorAtTheEndOfTheTurn(t *testing.T) {
	s := newScene(t)
	a := s.begin(s.add("a"))
	s.see("a", Session{Activity: Busy, ContextFull: true})
	if s.plan(); a.Step != nil {
		t.Fatalf("in the middle of its turn: %+v", a.Step)
	}
	s.see("a", Session{Activity: Idle, ContextFull: true})
	if step := s.finish(a, StepLaunch, Outcome{}); step.Launch != TakeOver || step.Client != "claude" {
		t.Errorf("the launch is %+v", step)
	}
}

func TestSilenceIsToldOnceAndNothingIsEnded(t *testing.T) {
	s := newScene(t)
	s.run.Options.SilentAfter = 20 * time.Minute
	a := s.begin(s.add("a"))
	for range 60 {
		s.now = s.now.Add(time.Minute)
		if s.plan(); a.Step != nil {
			t.Fatalf("an hour of silence led to %+v", a.Step)
		}
	}
	if a.State != Working || a.count(EventSilent) != 1 {
		t.Errorf("it is %s, with the events %+v", a.State, a.events)
	}
}

func TestADialogIsShownAndTheOthersGoOn(t *testing.T) {
	s := newScene(t)
	s.run.Jobs = 1
	var all []*Task
	for _, key := range []string{"a", "b", "c", "d"} {
		all = append(all, s.add(key))
	}
	for _, asking := range all[:3] {
		s.begin(asking)
		s.see(asking.Key, Session{Activity: Asking, Detail: "Trust this folder?"})
		s.expect(asking, Working, "asks: Trust this folder?; run `handoff attach "+asking.Key+"`")
	}
	s.expect(all[3], Ready, "")
	if all[0].count(EventAsks) != 1 || !s.run.Stalled {
		t.Errorf("the events are %+v, and the run %+v", all[0].events, s.run)
	}
}

func TestAWorkerThatThePersonInterruptedGetsNoReminder(t *testing.T) {
	s := newScene(t)
	a := s.begin(s.add("a"))
	s.see("a", Session{Activity: Busy, PersonActed: true})
	s.plan()
	s.see("a", Session{Activity: Idle, Since: s.now.Add(-time.Hour)})
	if s.plan(); a.Step != nil || a.Why.Cause != CauseTakenOver {
		t.Fatalf("the step is %+v: %s", a.Step, a.Why)
	}
	if s.handBack(a, Rejected); a.Worker.TakenOver {
		t.Error("it is still the person's after its hand-back")
	}
}

func TestThreeFailuresOfOneKindHoldTheRun(t *testing.T) {
	s := newScene(t)
	s.run.Jobs = 1
	for _, key := range []string{"a", "b", "c"} {
		s.finish(s.add(key), StepMakeLane, Outcome{Result: Blocked, Text: "set-up failed"})
	}
	d := s.add("d")
	s.expect(d, Ready, "3 tasks in a row got stuck in the same way (make the lane), so nothing new starts; run `handoff do`")
	Continue(s.run, s.tasks, s.now)
	s.expect(d, Working, "")
}

func TestABudgetStopsWorkUntilItIsRaised(t *testing.T) {
	s := newScene(t)
	s.run.Budget, s.run.Jobs = Amount{Tokens: 1000}, 3
	a, b := s.begin(s.add("a")), s.approved(s.add("b"))
	s.facts.RunSpent = Amount{Tokens: 1000}
	c := s.add("c")
	s.expect(a, Stuck, "the run's budget is reached; run `handoff do --budget MORE`")
	s.finish(b, StepLand, Outcome{})
	Continue(s.run, s.tasks, s.now)
	if s.plan(); a.State != Stuck || c.State != Ready {
		t.Fatalf("with the same budget they are %s and %s", a.State, c.State)
	}
	s.run.Budget.Tokens = 2000
	Continue(s.run, s.tasks, s.now)
	s.finish(a, StepTell, Outcome{})
	s.expect(c, Working, "")
}

func TestABudgetLetsAMessageThatIsBeingSentGoOut(t *testing.T) {
	s := newScene(t)
	s.run.Budget = Amount{Tokens: 1000}
	a := s.add("a")
	s.finish(a, StepMakeLane, Outcome{})
	s.finish(a, StepLaunch, Outcome{})
	s.plan()
	s.facts.RunSpent = Amount{Tokens: 1000}
	s.finish(a, StepTell, Outcome{})
	s.expect(a, Stuck, "the run's budget is reached; run `handoff do --budget MORE`")
	if len(a.Worker.Unsent) != 0 {
		t.Errorf("a raised budget would have it sent %v again", a.Worker.Unsent)
	}
}

func TestATasksOwnBudgetStopsOnlyThatTask(t *testing.T) {
	s := newScene(t)
	s.run.TaskBudget = Amount{USD: 2}
	a, b := s.begin(s.add("a")), s.begin(s.add("b"))
	s.facts.Spent = map[string]Amount{"a": {USD: 2.5}, "b": {USD: 1.9}}
	s.expect(a, Stuck, "the task's budget is reached; run `handoff do --task-budget MORE`")
	s.expect(b, Working, "")
}

func TestAModelWithNoPriceStopsABudgetInDollars(t *testing.T) {
	s := newScene(t)
	s.run.Budget = Amount{USD: 20}
	a := s.begin(s.add("a"))
	s.facts.RunUnpriced = "next"
	if s.plan(); a.State != Stuck || a.Why != s.run.Held || !strings.Contains(a.Why.Text, "the model next has no price") {
		t.Fatalf("it is %s: %s", a.State, a.Why)
	}
	s.run.Budget = Amount{Tokens: 2000}
	Continue(s.run, s.tasks, s.now)
	s.finish(a, StepTell, Outcome{})
}

func TestAnAgentThatABudgetEndedHasNotDied(t *testing.T) {
	s := newScene(t)
	s.run.Budget = Amount{Tokens: 1000}
	a := s.begin(s.add("a"))
	s.facts.RunSpent = Amount{Tokens: 1000}
	s.plan()
	clear(s.facts.Sessions)
	s.run.Budget.Tokens = 2000
	Continue(s.run, s.tasks, s.now)
	if step := s.finish(a, StepLaunch, Outcome{}); step.Launch != Resume || a.Worker.Deaths != 0 {
		t.Errorf("the launch is %s, after %d deaths", step.Launch, a.Worker.Deaths)
	}
	clear(s.facts.Sessions)
	if s.plan(); a.Worker.Deaths != 1 {
		t.Errorf("a later end makes %d deaths", a.Worker.Deaths)
	}
}

func TestNoNewTaskStartsOnAClientPastItsQuota(t *testing.T) {
	s := newScene(t)
	s.run.Quota, s.facts.WindowUsed = 80, map[string]int{"claude": 80}
	if a := s.begin(s.add("a")); a.Worker.Client != "codex" {
		t.Errorf("it went to %s", a.Worker.Client)
	}
	s.facts.WindowUsed["codex"] = 95
	s.expect(s.add("b"), Ready, waitsForRoom)
}

func TestAfterARebootTheRunAsksForTheEnvironment(t *testing.T) {
	s := newScene(t)
	a := s.begin(s.add("a"))
	s.facts.HasEnvironment = false
	clear(s.facts.Sessions)
	s.expect(a, Working, noEnvironment().String())
	if a.Step != nil || a.Worker.Deaths != 0 || !s.run.Stalled {
		t.Fatalf("the step is %+v after %d deaths", a.Step, a.Worker.Deaths)
	}
	s.facts.HasEnvironment = true
	if step := s.finish(a, StepLaunch, Outcome{}); step.Launch != Resume {
		t.Errorf("the launch is %s", step.Launch)
	}
}

func TestAStepThatKeepsFailingNamesItsError(t *testing.T) {
	s := newScene(t)
	a := s.add("a")
	for range maxFailures {
		s.finish(a, StepMakeLane, Outcome{Result: Errored, Text: "the disk is full"})
		s.now = s.now.Add(time.Minute)
	}
	s.expect(a, Stuck, "could not make the lane: the disk is full; run `handoff task retry a`")
}

func TestTheOutcomeOfADroppedStepChangesNothing(t *testing.T) {
	s := newScene(t)
	a := s.begin(s.add("a"))
	s.must(HandBack(a, "", s.now))
	s.plan()
	check := *a.Step
	s.must(Cancel(a, s.now))
	s.plan()
	Finish(s.run, a, check, Outcome{Checked: Checked{Tree: "t"}}, s.now)
	if a.State != Cancelled || a.Step.Kind != StepCleanUp {
		t.Errorf("it is %s, with the step %+v", a.State, a.Step)
	}
}

func TestAPullRequestIsDoneOnlyWhenItIsMerged(t *testing.T) {
	s := newScene(t)
	s.run.Options.Land = LandPR
	a := s.approved(s.add("a"))
	s.finish(a, StepPublish, Outcome{PR: "url"})
	s.finish(a, StepFollowPull, Outcome{Result: Commented, Text: "Why?", Passed: []string{"comment 7"}})
	s.finish(a, StepTell, Outcome{})
	s.must(HandBack(a, "It needs no change.", s.now))
	s.finish(a, StepCheck, Outcome{Checked: a.Checked})
	s.expect(a, Landing, "")
	s.finish(a, StepFollowPull, Outcome{Commit: "merged"})
	if a.State != Done || !slices.Equal(a.Passed, []string{"comment 7"}) {
		t.Errorf("it is %s, and was given %q", a.State, a.Passed)
	}
}
