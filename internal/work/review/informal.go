package review

import (
	"cmp"
	"fmt"

	"handoff/internal/client/skills"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// adopt makes a round of a report that reached the auditor through its inbox file or as plain mail, or returns nil if
// there is none since the author's last round. Such a round has no tree, since nobody recorded one.
func adopt(tx store.Q, d *delivery.Request, author string) (*round, error) {
	agent, err := team.Get(tx, d.Scope, cmp.Or(author, skills.Implementer))
	if err != nil || agent == nil || team.Same(agent.Name, skills.Auditor) {
		return nil, err
	}
	r := &round{scope: d.Scope, author: agent.Name, number: 1, dir: delivery.LaneDir(agent)}
	last, err := latest(tx, "scope = ? AND author = ?", r.scope, r.author)
	if err != nil {
		return nil, err
	}
	previous := ""
	if last != nil {
		previous = last.message
		if last.verdict != Approve && last.ended == 0 {
			r.number = last.number + 1
		}
	}
	r.message, err = store.First(tx, store.Column[string], `SELECT id FROM messages
		WHERE scope = ? AND recipient = ? AND sender IN (?, ?) AND type IN ('note', 'answer', 'done') AND state NOT IN ('dead', 'done')
		AND (state != 'queued' OR ?) AND n > coalesce((SELECT n FROM messages WHERE id = ?), 0) ORDER BY n DESC LIMIT 1`,
		r.scope, skills.Auditor, team.File, r.author, d.IsPerson(), previous)
	if err != nil {
		return nil, fmt.Errorf("look for a report in the auditor's mail: %w", err)
	}
	report, err := mail.Get(tx, r.message)
	if err != nil || report == nil {
		return nil, err
	}
	requests, err := requestsFor(tx, r, agent)
	if err != nil {
		return nil, err
	}
	gate := gateClear
	if d.Settings(d.Scope).Gate != "" {
		gate = gateSkipped
	}
	if err := insert(tx, r, gate); err != nil {
		return nil, err
	}
	directives, err := directivesOf(tx, r)
	if err != nil {
		return nil, err
	}
	if err := mail.Move(tx, mail.Done, append(before(report, directives), report)...); err != nil {
		return nil, err
	}
	return r, saveRequests(tx, r, before(report, requests))
}

// before returns the messages that were written no later than a report.
func before(report *mail.Message, messages []*mail.Message) (earlier []*mail.Message) {
	for _, m := range messages {
		if !m.Created.After(report.Created.Time) {
			earlier = append(earlier, m)
		}
	}
	return earlier
}
