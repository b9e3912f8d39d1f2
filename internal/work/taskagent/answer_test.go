package taskagent

import (
	"testing"

	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/store"
	"handoff/internal/work/review"
)

// These tests let an agent or the person act while a step of the scheduler is under way.

func (s scene) handBack() error {
	_, err := HandBack(s.t.Context(), s.as("cart"), review.Report{Text: "It is in"})
	return err
}

// handOver does to mail what the agent's hook does.
func (s scene) handOver(messages []*mail.Message) {
	s.t.Helper()
	fixture.Must(s.t, s.DB.Write(func(tx store.Q) error { return mail.Move(tx, mail.Sent, messages...) }))
}

func TestNewsCanBeAnsweredBeforeItsSendingIsRecorded(t *testing.T) {
	s := newScene(t)
	job := s.toTell(1, task.Message{Kind: task.Changes, Text: "It rounds twice"})
	fixture.WantRefusal(t, s.handBack(), "has not reached you")
	s.handOver(s.take(job))

	s.change(func(t *task.Task) { t.Worker.Unsent = append(t.Worker.Unsent, task.Message{Kind: task.Failure}) })
	fixture.WantRefusal(t, s.handBack(), "has not reached you")
	s.change(func(t *task.Task) { t.Worker.Unsent = t.Worker.Unsent[:1] })
	fixture.Must(t, s.handBack())

	cart := s.change(func(t *task.Task) { task.Finish(&task.Run{}, t, job.Step, task.Outcome{}, s.Now()) })
	fixture.Want(t, "the stage and what is unsent", []any{cart.Stage, len(cart.Worker.Unsent)}, []any{task.StageCheck, 0})
}

func TestAHandBackWaitsForTheTaskAndForThePersonsEdit(t *testing.T) {
	s := newScene(t)
	for i, kind := range []task.MessageKind{task.Assignment, task.Advice} {
		job := s.toTell(i+1, task.Message{Kind: kind, Text: "The task now reads: Build the basket"})
		fixture.WantRefusal(t, s.handBack(), "has not reached you")
		unread := s.take(job)
		fixture.WantRefusal(t, s.handBack(), "has not reached you")
		s.handOver(unread[i:])
	}
	fixture.Must(t, s.handBack())
}

func TestAMessageIsNotSentOnceTheTaskHasDroppedItsStep(t *testing.T) {
	s := newScene(t)
	reminder := s.toTell(1, task.Message{Kind: task.Reminder})
	fixture.Must(t, s.handBack())
	fixture.Want(t, "the mail after a hand-back", len(s.take(reminder)), 0)

	assignment := s.toTell(2, task.Message{Kind: task.Assignment})
	s.change(func(cart *task.Task) { fixture.Must(t, task.Cancel(cart, s.Now())) })
	fixture.Want(t, "the mail after a cancel", len(s.take(assignment)), 0)
}

func TestAStuckTaskTakesNoVerdictOnATreeThatItsReviewerHasNotSeen(t *testing.T) {
	s := newScene(t)
	s.change(func(t *task.Task) {
		t.State, t.Stage, t.Why = task.Stuck, task.StageReview, task.Why{Cause: task.CauseBudget}
		t.Reviewer.Unsent = []task.Message{{Kind: task.Assignment}}
	})
	_, err := Judge(t.Context(), s.as("cart-review"), review.VerdictOptions{Verdict: review.Approve})
	fixture.WantRefusal(t, err, "has not reached you")
}

func TestAVerdictNamesTheClientThatTookOverBeforeItsLaunchIsRecorded(t *testing.T) {
	s := newScene(t)
	step := task.Step{N: 7, Kind: task.StepLaunch, Role: task.Reviewer, Launch: task.TakeOver, Client: "gemini"}
	cart := s.change(func(t *task.Task) { t.State, t.Stage, t.Step = task.InReview, task.StageReview, &step })
	successor := s.as("cart-review")
	successor.Agent.Session.Duty.Step = stepName(task.Job{Task: *cart, Step: step})
	_, err := Judge(t.Context(), successor, review.VerdictOptions{Verdict: review.Approve})
	fixture.Must(t, err)
	fixture.Want(t, "who approved", s.cart().Approval.Reviewer, "gemini")
}
