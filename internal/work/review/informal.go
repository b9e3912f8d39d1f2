package review

import (
	"cmp"
	"fmt"

	"handoff/internal/client/skills"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/rounds"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// startInformalRound makes a round of a report that reached the auditor through its inbox file or as plain mail.
// It returns nil if there is none since the author's last round. Such a round has no tree, since nobody recorded one.
func startInformalRound(tx store.Q, req *delivery.Request, author string) (*rounds.Round, error) {
	agent, err := team.Get(tx, req.Scope, cmp.Or(author, skills.Implementer))
	if err != nil {
		return nil, err
	}
	if agent == nil || team.Same(agent.Name, skills.Auditor) {
		return nil, nil
	}
	last, err := rounds.Last(tx, req.Scope, agent.Name)
	if err != nil {
		return nil, err
	}
	report, err := informalReport(tx, req, agent.Name, last)
	if err != nil || report == nil {
		return nil, err
	}
	r := &rounds.Round{Scope: req.Scope, Author: agent.Name, Number: roundNumber(last), Dir: delivery.LaneDir(agent), Message: report.ID}
	requests, err := requestsFor(tx, r, agent)
	if err != nil {
		return nil, err
	}
	gate := gateClear
	if req.Settings(req.Scope).Gate != "" {
		gate = gateSkipped
	}
	if err := rounds.Insert(tx, r, string(gate)); err != nil {
		return nil, err
	}
	directives, err := directivesOf(tx, r)
	if err != nil {
		return nil, err
	}
	if err := mail.Move(tx, mail.Done, append(writtenBefore(report, directives), report)...); err != nil {
		return nil, err
	}
	return r, saveRequests(tx, r, writtenBefore(report, requests))
}

// informalReport returns the auditor's newest open mail since the last round that may be the author's report, or nil.
func informalReport(q store.Q, req *delivery.Request, author string, last *rounds.Round) (*mail.Message, error) {
	options := mail.NewestOptions{
		Senders:      []string{team.File, author},
		Types:        []string{mail.TypeNote, mail.TypeAnswer, mail.TypeDone},
		ExceptStates: []mail.State{mail.Dead, mail.Done},
	}
	if !req.IsPerson() { // The auditor can judge only what it has been given.
		options.ExceptStates = append(options.ExceptStates, mail.Queued)
	}
	if last != nil {
		options.After = last.Message
	}
	report, err := mail.Box{Scope: req.Scope, Name: skills.Auditor}.Newest(q, options)
	if err != nil {
		return nil, fmt.Errorf("look for a report in the auditor's mail: %w", err)
	}
	return report, nil
}

// writtenBefore returns the messages that were written no later than a report.
func writtenBefore(report *mail.Message, messages []*mail.Message) []*mail.Message {
	var earlier []*mail.Message
	for _, m := range messages {
		if !m.Created.After(report.Created.Time) {
			earlier = append(earlier, m)
		}
	}
	return earlier
}
