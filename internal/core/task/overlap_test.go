package task

import "testing"

// In these tests an agent, the person or a budget comes between the start of a step and its outcome.

func TestAHandBackDuringTheGateHasItsOwnEditsChecked(t *testing.T) {
	s := newScene(t)
	a := s.begin(s.add("a"))
	s.must(HandBack(a, "It is in.", s.now))
	s.plan()
	first := *a.Step
	s.must(HandBack(a, "And its test too.", s.now))
	Finish(s.run, a, first, Outcome{Checked: Checked{Commit: "early", Tree: "early"}}, s.now)
	s.finish(a, StepCheck, Outcome{Checked: Checked{Commit: "late", Tree: "late"}})
	if a.Checked.Commit != "late" || a.Report != "And its test too." || a.Rounds != 1 {
		t.Errorf("%q is reviewed with the report %q, in round %d", a.Checked.Commit, a.Report, a.Rounds)
	}
}

func TestABudgetDoesNotHaveAMessageSentAgain(t *testing.T) {
	s := newScene(t)
	s.run.Budget = Amount{Tokens: 1000}
	a := s.add("a")
	s.finish(a, StepMakeLane, Outcome{})
	s.finish(a, StepLaunch, Outcome{})
	s.plan()
	telling := *a.Step
	s.facts.RunSpent = Amount{Tokens: 1000}
	s.plan()
	Finish(s.run, a, telling, Outcome{}, s.now)
	s.expect(a, Stuck, "the run's budget is reached; run `handoff do --budget MORE`")
	s.run.Budget.Tokens = 2000
	Continue(s.run, s.tasks, s.now)
	if step := s.finish(a, StepTell, Outcome{}); step.Message.Kind != GoOn {
		t.Errorf("after its assignment the worker is told %+v", step.Message)
	}
}

func TestAClientThatIsChosenDuringALaunchTakesOver(t *testing.T) {
	s := newScene(t)
	s.run.TaskBudget = Amount{Tokens: 1000}
	a := s.add("a")
	s.finish(a, StepMakeLane, Outcome{})
	s.plan()
	launching := *a.Step
	s.facts.Spent = map[string]Amount{"a": {Tokens: 1000}}
	s.plan()
	s.run.TaskBudget = Amount{}
	s.must(Retry(s.run, a, "", "gemini", s.now))
	s.see("a", Session{Activity: Busy, Since: s.now, CameUp: true})
	Finish(s.run, a, launching, Outcome{}, s.now)
	if step := s.finish(a, StepLaunch, Outcome{}); step.Client != "gemini" {
		t.Errorf("the next launch is %+v", step)
	}
	s.finish(a, StepTell, Outcome{})
}
