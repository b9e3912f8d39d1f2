package taskagent

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/redact"
	"handoff/internal/storage/store"
	"handoff/internal/work/review"
)

// longestAnswer is the most bytes that a report or a verdict may have. Each is stored with its task, and mailed.
const longestAnswer = 64 << 10

// HandBack passes a worker's report to its task. For any other caller it is review.Handback.
func HandBack(ctx context.Context, r *delivery.Request, report review.Report) (review.Result, error) {
	t, role, err := taskOfCaller(r)
	switch {
	case err != nil:
		return review.Result{}, err
	case t == nil:
		return review.Handback(ctx, r, report)
	case role == task.Reviewer:
		return review.Result{}, fault.Refuse("you review the task %s, and only its worker hands it back", t.Key).WithHint("%s", judgeHint)
	}
	return answer(r, t, task.Worker, report.Text, func(_ *task.Run, t *task.Task, text string) (string, error) {
		return "The task " + t.Key + " is handed back. End your turn: you get mail if more is needed.", task.HandBack(t, text, r.Now())
	})
}

const judgeHint = "use `handoff verdict approve` or `handoff verdict changes TEXT`"

// Judge passes a reviewer's verdict to its task. For any other caller it is review.Verdict.
func Judge(ctx context.Context, r *delivery.Request, options review.VerdictOptions) (review.Result, error) {
	t, role, err := taskOfCaller(r)
	switch {
	case err != nil:
		return review.Result{}, err
	case t == nil:
		return review.Verdict(ctx, r, options)
	case role == task.Worker:
		return review.Result{}, fault.Refuse("you work on the task %s, so you cannot judge it", t.Key).
			WithHint("ask for a verdict with `handoff handback REPORT`")
	}
	if err := options.Check(); err != nil {
		return review.Result{}, err
	}
	return answer(r, t, task.Reviewer, options.Text, func(run *task.Run, t *task.Task, text string) (string, error) {
		// A reviewer that takes over may answer before its launch is recorded, and the verdict must bear its own client's name.
		if t.Step != nil && r.Agent.Session.Duty.Step == stepName(task.Job{Task: *t, Step: *t.Step}) {
			t.Reviewer.Client = t.Step.Client
		}
		return "Your verdict on the task " + t.Key + " is recorded. End your turn: you get mail if more is needed.",
			task.Judge(run, t, options.Verdict == review.Approve, text, r.Now())
	})
}

// taskOfCaller returns the task that the scheduler has given the caller, or nil.
func taskOfCaller(r *delivery.Request) (*task.Task, task.Role, error) {
	if r.Agent == nil {
		return nil, "", nil
	}
	t, role, err := task.OfAgent(r.DB, r.Agent.Scope, r.Agent.Name)
	if err != nil {
		return nil, "", fmt.Errorf("find the task of %s: %w", r.Agent.Name, err)
	}
	if t == nil || !belongsTo(r.Agent, t, role) {
		return nil, "", nil
	}
	if r.IsGuest() {
		return nil, "", fault.Refuse("only the agent %s itself answers for the task %s", r.Agent.Name, t.Key).
			WithHint("report to the session that started you")
	}
	return t, role, nil
}

// belongsTo reports whether the agent answers to the task. A borrowed one does once the task has started.
func belongsTo(a *team.Agent, t *task.Task, role task.Role) bool {
	if !isBorrowed(t, role) {
		return a.Session.Duty.Task == t.ID
	}
	return t.Stage != task.StageNew
}

// answer applies an agent's answer to its task in one transaction. apply returns what the agent is to be told.
func answer(
	r *delivery.Request, t *task.Task, role task.Role, text string, apply func(*task.Run, *task.Task, string) (string, error),
) (review.Result, error) {
	if len(text) > longestAnswer {
		return review.Result{}, fault.Refuse("the text is longer than the limit of %d KiB", longestAnswer>>10).WithHint("say it in fewer words")
	}
	text = strings.TrimSpace(redact.Plain(text))
	result := review.Result{Task: t.Key}
	t, err := task.Update(r.DB, t.Scope, t.ID, func(tx store.Q, run *task.Run, t *task.Task) (err error) {
		box := delivery.Box(r.Agent)
		if err := settleMail(tx, box, t, role); err != nil {
			return err
		}
		if result.Next, err = apply(run, t, text); err != nil {
			return err
		}
		return closeQuestions(tx, box)
	})
	if err != nil {
		return review.Result{}, err
	}
	result.Round = t.Rounds
	if role == task.Reviewer {
		result.Commit, result.Tree = t.Checked.Commit, t.Checked.Tree
	}
	return result, nil
}

// settleMail refuses an answer that was given before the agent had heard the task's last news, as a verdict on a tree
// that it has not seen would be. It drops the reminders that the answer makes needless.
func settleMail(tx store.Q, box mail.Box, t *task.Task, role task.Role) error {
	news := []task.MessageKind{task.Assignment, task.Advice, task.Failure, task.Changes, task.Conflict, task.PullFeedback}
	if role == task.Reviewer {
		news = []task.MessageKind{task.Assignment}
	}
	unread, err := unreadFromScheduler(tx, box)
	if err != nil {
		return err
	}
	queued := slices.DeleteFunc(unread, func(m *mail.Message) bool { return m.State != mail.Queued })
	isQueued := slices.ContainsFunc(queued, func(m *mail.Message) bool { return isOfKind(m, news...) })
	unsent, err := stillUnsent(tx, t, role)
	if err != nil {
		return err
	}
	isUnsent := slices.ContainsFunc(unsent, func(m task.Message) bool { return slices.Contains(news, m.Kind) })
	hasNewsComing := isQueued || isUnsent
	// A stuck task tells nobody anything. Its worker may still hand back, since that work is gated and reviewed.
	mayAnswerAnyway := t.State == task.Stuck && role == task.Worker
	if hasNewsComing && !mayAnswerAnyway {
		return fault.Refuse("there is news of the task %s that has not reached you yet", t.Key).WithHint("end your turn, and it comes as mail")
	}
	return mail.Move(tx, mail.Done, queued...)
}
