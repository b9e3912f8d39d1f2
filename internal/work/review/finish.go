package review

import (
	"fmt"
	"slices"
	"strings"

	"handoff/internal/client/skills"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
)

// reportHeading stands before the author's own words in a hand-back.
func reportHeading(author string) string { return "\n\nThe report, in " + author + "'s words:\n" }

// finished is the tasks whose work a last approval completes.
type finished struct {
	// The person's tasks are closed by the approval itself.
	person []*mail.Message
	// Another agent's task needs a report, since that agent goes on to use the work.
	author, auditor []*mail.Message
}

// finishedBy sorts the tasks that a round completes: those that it answers, and those that the auditor passed on as directives.
func finishedBy(q store.Q, r *round) (f finished, err error) {
	requests, err := requestsOf(q, r)
	if err != nil {
		return f, err
	}
	passedOn, err := tasksBehind(q, r, requests)
	if err != nil {
		return f, err
	}
	for _, m := range slices.Concat(requests, passedOn) {
		switch {
		case m.Type != mail.TypeTask || team.Same(m.From, skills.Auditor):
		case team.Same(delivery.SenderName(m), team.User):
			f.person = append(f.person, m)
		case !m.Owed:
		case team.Same(m.To, skills.Auditor):
			f.auditor = append(f.auditor, m)
		default:
			f.author = append(f.author, m)
		}
	}
	return f, nil
}

// tasksBehind returns the auditor's own open tasks for which it gave one of these requests. While other work that it has
// handed out is open, there are none.
func tasksBehind(q store.Q, r *round, requests []*mail.Message) ([]*mail.Message, error) {
	var directive *mail.Message
	for _, m := range requests {
		if team.Same(m.From, skills.Auditor) {
			directive = m
		}
	}
	if directive == nil {
		return nil, nil
	}
	auditor := mail.Box{Scope: r.scope, Name: skills.Auditor}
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
	if slices.ContainsFunc(owed, func(m *mail.Message) bool { return m.Type == mail.TypeHandback && !team.Same(m.From, r.author) }) {
		return nil, nil
	}
	return slices.DeleteFunc(owed, func(m *mail.Message) bool {
		return !asksForWork(m) || m.Created.After(directive.Created.Time)
	}), nil
}

// reminders tells an agent who still waits for its report.
func reminders(tasks []*mail.Message) string {
	var lines []string
	for _, task := range tasks {
		lines = append(lines, fmt.Sprintf("%s still waits for your report: handoff reply %s 'TEXT'", task.From, task.ID))
	}
	return strings.Join(lines, "\n")
}

// tellPerson answers each of the person's tasks with the approval, and closes it.
func tellPerson(tx store.Q, d *delivery.Request, r *round, handback, approval *mail.Message, tasks []*mail.Message) error {
	if err := mail.LoadBodies(tx, append(slices.Clone(tasks), handback)...); err != nil {
		return err
	}
	report, work := handback.Body, r.dir
	if handback.Type == mail.TypeHandback {
		_, report, _ = strings.Cut(report, reportHeading(r.author))
		work += " (tree " + short(r.tree) + ")"
	}
	for _, task := range tasks {
		body := fmt.Sprintf("Your task is done and approved: %s\n%s approved %s's work in %s. The facts: handoff show %s\n\n%s reports:\n%s",
			plain.Line(task.Body, 200), d.Name(), r.author, work, handback.ID,
			r.author, quote(report, quoteBytes, "the hand-back has it whole"))
		m := &mail.Message{Type: mail.TypeApproval, Body: body, ReplyTo: task.ID, Thread: task.Thread, Ref: task.Ref,
			Cause: approval.ID, Hops: approval.Hops + 1, Silent: d.IsPerson()}
		if err := d.Post(tx, delivery.Draft{To: task.From, ForceTarget: true}, m); err != nil {
			return fmt.Errorf("tell %s of the approval: %w", task.From, err)
		}
		if err := mail.Move(tx, mail.Done, task); err != nil {
			return fmt.Errorf("close the task %s: %w", task.ID, err)
		}
	}
	return nil
}
