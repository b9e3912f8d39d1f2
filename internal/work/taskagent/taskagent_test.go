package taskagent

import (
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
	"handoff/internal/work/review"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// scene is a store with the task cart, which its worker has, and with both of its agents.
type scene struct {
	*delivery.Request
	t *testing.T
}

func newScene(t *testing.T) scene {
	t.Helper()
	service, err := delivery.Open(home.Home{Dir: t.TempDir(), Drop: t.TempDir()})
	fixture.Must(t, err)
	t.Cleanup(func() { _ = service.DB.Close() })
	_, err = team.EnsureScope(service.DB, "shop", t.TempDir())
	fixture.Must(t, err)
	for _, name := range []string{"cart", "cart-review"} {
		session := client.Session{ID: name, Duty: client.Duty{Task: "c1", Key: "cart"}}
		fixture.Must(t, team.Save(service.DB, &team.Agent{Scope: "shop", Name: name, State: team.Idle, Hooked: true, Session: session}))
	}
	table := &task.Task{ID: "t1", Scope: "shop", Key: "table", Title: "Add the table", State: task.Done, Stage: task.StageClosed}
	table.Commit = "abc"
	cart := &task.Task{
		ID: "c1", Scope: "shop", Key: "cart", Title: "Build the cart", Context: "Prices are in cents.", After: []string{"t1"},
		State: task.Working, Stage: task.StageWork, HasJob: true, Options: &task.Options{Gate: "make test", Reviewers: []string{"codex"}},
		Worker: task.Seat{Name: "cart", Filled: true}, Reviewer: task.Seat{Name: "cart-review", Client: "codex", Filled: true},
	}
	fixture.Must(t, task.Save(service.DB, table, cart))
	return scene{&delivery.Request{Service: service, Scope: "shop", Caller: delivery.Caller{Kind: delivery.KindCourier}}, t}
}

func (s scene) change(change func(*task.Task)) *task.Task {
	s.t.Helper()
	cart, err := task.Update(s.DB, "shop", "cart", func(_ store.Q, _ *task.Run, t *task.Task) error {
		change(t)
		return nil
	})
	fixture.Must(s.t, err)
	return cart
}

func (s scene) cart() *task.Task { return s.change(func(*task.Task) {}) }

func (s scene) as(name string) *delivery.Request {
	s.t.Helper()
	a, err := team.Get(s.DB, "shop", name)
	fixture.Must(s.t, err)
	return &delivery.Request{Service: s.Service, Scope: "shop", Caller: delivery.AgentCaller(a)}
}

// toTell records the step that tells the worker something, as the scheduler does.
func (s scene) toTell(n int, m task.Message) task.Job {
	s.t.Helper()
	step := task.Step{N: n, Kind: task.StepTell, Role: task.Worker, Message: m}
	cart := s.change(func(t *task.Task) { t.Step, t.Worker.Unsent = &step, []task.Message{m} })
	return task.Job{Task: *cart, Step: step}
}

// tell records a step and takes it. It returns all of the worker's unread mail.
func (s scene) tell(n int, m task.Message) []*mail.Message {
	s.t.Helper()
	return s.take(s.toTell(n, m))
}

// take takes a step and leaves its outcome unrecorded. It returns all of the worker's unread mail.
func (s scene) take(job task.Job) []*mail.Message {
	s.t.Helper()
	_, err := Tell(s.t.Context(), s.Request, job)
	fixture.Must(s.t, err)
	unread, err := mail.Box{Scope: "shop", Name: "cart"}.Unread(s.DB)
	fixture.Must(s.t, err)
	fixture.Must(s.t, mail.LoadBodies(s.DB, unread...))
	return unread
}

func TestAStepIsToldOnceAndTheTaskOnlyToAConversationThatLacksIt(t *testing.T) {
	s := newScene(t)
	failure := task.Message{Kind: task.Failure, Text: "FAIL\npassword: ghp_" + strings.Repeat("aB3", 12)}
	s.tell(1, failure)
	s.tell(1, failure)
	unread := s.tell(2, task.Message{Kind: task.Reminder})
	if len(unread) != 2 || unread[0].Owed || strings.Contains(unread[1].Body, "Build the cart") || strings.Contains(unread[0].Body, "aB3aB3") {
		t.Fatalf("the mail is %+v", unread)
	}
	wantInOrder(t, unread[0].Body, "Build the cart", "handoff handback", "`make test`", "handoff gate", "in cents", "table (abc)", "| FAIL")
}

func TestEachAgentAnswersOnlyInItsOwnRole(t *testing.T) {
	s := newScene(t)
	ctx, approve := t.Context(), review.VerdictOptions{Verdict: review.Approve}
	_, err := HandBack(ctx, s.as("cart-review"), review.Report{})
	fixture.WantRefusal(t, err, "only its worker")
	subagent := s.as("cart")
	subagent.Kind = delivery.KindGuest
	_, err = HandBack(ctx, subagent, review.Report{})
	fixture.WantRefusal(t, err, "itself")
	_, err = HandBack(ctx, s.as("cart"), review.Report{Text: strings.Repeat("x", longestAnswer+1)})
	fixture.WantRefusal(t, err, "limit")

	s.tell(1, task.Message{Kind: task.Reminder})
	_, err = HandBack(ctx, s.as("cart"), review.Report{Text: "It is in"})
	fixture.Must(t, err)
	if count, _ := (mail.Box{Scope: "shop", Name: "cart"}).Count(s.DB); s.cart().Stage != task.StageCheck || count.Unread() > 0 {
		t.Fatalf("the task is %+v, with the mail %+v", s.cart(), count)
	}

	s.change(func(t *task.Task) { t.State, t.Stage = task.InReview, task.StageReview })
	_, err = Judge(ctx, s.as("cart"), approve)
	fixture.WantRefusal(t, err, "cannot judge")
	_, err = Judge(ctx, s.as("cart-review"), review.VerdictOptions{Verdict: review.Changes})
	fixture.WantRefusal(t, err, "must say which")
	_, err = Judge(ctx, s.as("cart-review"), approve)
	fixture.Must(t, err)
	if cart := s.cart(); cart.Stage != task.StageLand || cart.Approval.Reviewer != "codex" {
		t.Errorf("the task is %+v", cart)
	}
}

func TestNoAnswerCountsBeforeTheNewsHasArrived(t *testing.T) {
	s := newScene(t)
	s.tell(1, task.Message{Kind: task.Changes, Text: "It rounds twice"})
	_, err := HandBack(t.Context(), s.as("cart"), review.Report{})
	fixture.WantRefusal(t, err, "has not reached you")

	s.change(func(t *task.Task) {
		t.State, t.Stage, t.Reviewer.Unsent = task.InReview, task.StageReview, []task.Message{{Kind: task.Assignment}}
	})
	_, err = Judge(t.Context(), s.as("cart-review"), review.VerdictOptions{Verdict: review.Approve})
	fixture.WantRefusal(t, err, "has not reached you")
}

func TestAnAgentOfThePersonsIsNeverReplacedOrEnded(t *testing.T) {
	s := newScene(t)
	for _, name := range []string{"cart", "cart-review"} {
		_, err := s.Update(team.Key{Scope: "shop", Name: name}, func(_ store.Q, a *team.Agent) error {
			a.Session.Duty = client.Duty{}
			return nil
		})
		fixture.Must(t, err)
	}
	job := task.Job{Task: *s.cart(), Step: task.Step{N: 1, Role: task.Worker, Launch: task.Fresh, Client: "claude"}}
	if outcome, err := Launch(t.Context(), s.Request, job); err != nil || outcome.Result != task.Blocked {
		t.Errorf("the launch gave %+v, %v", outcome, err)
	}
	job.Task.Borrowed = true
	if outcome, err := Launch(t.Context(), s.Request, job); err != nil || outcome.Result != task.Succeeded {
		t.Errorf("for a borrowed agent it gave %+v, %v", outcome, err)
	}
	fixture.Must(t, End(t.Context(), s.Request, &job.Task))
	if !s.as("cart").Agent.Alive(time.Now()) {
		t.Error("it was ended")
	}
}

func TestBothSeatsAreObservedAndAQuestionIsShown(t *testing.T) {
	s := newScene(t)
	question, err := s.as("cart").Send(t.Context(), delivery.Draft{To: team.User, Type: mail.TypeQuestion, Body: "Tax first?"})
	fixture.Must(t, err)
	sessions, err := Observe(t.Context(), s.Request, task.View{Tasks: []*task.Task{s.cart()}})
	fixture.Must(t, err)
	worker := sessions["cart"]
	if worker.Activity != task.Asking || worker.Detail != "Tax first?" || !strings.Contains(worker.Command, "reply "+question.ID) {
		t.Errorf("the worker is %+v", worker)
	}
	if reviewer := sessions["cart-review"]; reviewer.Activity != task.Idle {
		t.Errorf("the reviewer is %+v", reviewer)
	}
}

func TestAWorkerIsToldThatAnEarlierTaskWasReverted(t *testing.T) {
	s := newScene(t)
	_, err := task.Update(s.DB, "shop", "table", func(_ store.Q, _ *task.Run, t *task.Task) error {
		t.Reverted = "reverted by hand"
		return nil
	})
	fixture.Must(t, err)
	text := s.tell(1, task.Message{Kind: task.Assignment})[0].Body
	wantInOrder(t, text, "has reverted these earlier tasks", "- table")
	if strings.Contains(text, "your folder has their work") {
		t.Errorf("the worker is told:\n%s", text)
	}
}
