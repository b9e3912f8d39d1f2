package review

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/client/skills"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/rounds"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
)

// finishedTasks are the tasks whose work a final approval completes.
type finishedTasks struct {
	// The person's tasks are closed by the approval itself.
	person []*mail.Message
	// Another agent's task needs a report, since that agent goes on to use the work.
	author, auditor []*mail.Message
}

// tasksFinishedBy returns the tasks that a round answers, and those that the auditor passed on as its directives.
func tasksFinishedBy(q store.Q, r *rounds.Round) (finishedTasks, error) {
	requests, err := requestsOf(q, r)
	if err != nil {
		return finishedTasks{}, err
	}
	passedOn, err := tasksPassedOn(q, r, requests)
	if err != nil {
		return finishedTasks{}, err
	}
	return sortTasks(slices.Concat(requests, passedOn)), nil
}

// sortTasks groups the tasks among these messages by who is to close them.
func sortTasks(messages []*mail.Message) finishedTasks {
	var tasks finishedTasks
	for _, m := range messages {
		switch {
		case m.Type != mail.TypeTask:
		case team.Same(m.From, skills.Auditor): // The hand-back has answered it.
		case team.Same(delivery.SenderName(m), team.User):
			tasks.person = append(tasks.person, m)
		case !m.Owed:
		case team.Same(m.To, skills.Auditor):
			tasks.auditor = append(tasks.auditor, m)
		default:
			tasks.author = append(tasks.author, m)
		}
	}
	return tasks
}

// tasksPassedOn returns the auditor's own open tasks for which it gave one of these requests. While other work that it has
// handed out is open, there are none.
func tasksPassedOn(q store.Q, r *rounds.Round, requests []*mail.Message) ([]*mail.Message, error) {
	var directive *mail.Message
	for _, m := range requests {
		if team.Same(m.From, skills.Auditor) {
			directive = m
		}
	}
	if directive == nil {
		return nil, nil
	}
	auditor := mail.Box{Scope: r.Scope, Name: skills.Auditor}
	awaited, err := auditor.Awaited(q)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(awaited, func(m *mail.Message) bool { return m.Type != mail.TypeQuestion }) {
		return nil, nil
	}
	owed, err := auditor.Owed(q)
	if err != nil {
		return nil, err
	}
	isAnothersHandback := func(m *mail.Message) bool { return m.Type == mail.TypeHandback && !team.Same(m.From, r.Author) }
	if slices.ContainsFunc(owed, isAnothersHandback) {
		return nil, nil
	}
	return slices.DeleteFunc(owed, func(m *mail.Message) bool {
		return !asksForWork(m) || m.Created.After(directive.Created.Time)
	}), nil
}

// reminders returns a line for each task whose sender still waits for a report.
func reminders(tasks []*mail.Message) string {
	var lines []string
	for _, task := range tasks {
		lines = append(lines, fmt.Sprintf("%s still waits for your report: handoff reply %s 'TEXT'", task.From, task.ID))
	}
	return strings.Join(lines, "\n")
}

// closePersonsTasks answers each of the person's tasks with the approval, and closes it.
func closePersonsTasks(tx store.Q, req *delivery.Request, r *rounds.Round, handback, approval *mail.Message, tasks []*mail.Message) error {
	if err := mail.LoadBodies(tx, append(slices.Clone(tasks), handback)...); err != nil {
		return err
	}
	report, work := handback.Body, r.Dir
	if handback.Type == mail.TypeHandback {
		_, report, _ = strings.Cut(report, mail.ReportHeading(r.Author))
		work += " (tree " + short(r.Tree) + ")"
	}
	for _, task := range tasks {
		body := fmt.Sprintf("Your task is done and approved: %s\n%s approved %s's work in %s. The facts: handoff show %s\n\n%s reports:\n%s",
			plain.Line(task.Body, 200), req.Name(), r.Author, work, handback.ID,
			r.Author, quote(report, quoteBytes, "the hand-back has it whole"))
		m := &mail.Message{Type: mail.TypeApproval, Body: body, ReplyTo: task.ID, Thread: task.Thread, Ref: task.Ref,
			Cause: approval.ID, Hops: approval.Hops + 1, Silent: req.IsPerson()}
		if err := req.Post(tx, delivery.Draft{To: task.From, ForceTarget: true}, m); err != nil {
			return fmt.Errorf("tell %s of the approval: %w", task.From, err)
		}
		if err := mail.Move(tx, mail.Done, task); err != nil {
			return fmt.Errorf("close the task %s: %w", task.ID, err)
		}
	}
	return nil
}
