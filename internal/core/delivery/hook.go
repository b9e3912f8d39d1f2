package delivery

import (
	"cmp"
	"context"
	"fmt"

	"handoff/internal/client"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
)

// HookHandler has something to tell an agent at a hook, ahead of its mail and in at most room bytes. It runs outside any
// transaction. At Stopping, its text makes the turn go on.
type HookHandler func(ctx context.Context, s *Service, a *team.Agent, e client.Event, room int) (string, error)

// OnEvent follows an enrolled agent's hook, and hands over the mail that the event can carry.
// The hand-over is committed before it is printed: a hook that dies between the two is found out by the missing proof.
// A handler's error is returned together with the answer, since it must not keep the mail back.
func (s *Service) OnEvent(ctx context.Context, found *team.Agent, e client.Event, from Origin, handlers ...HookHandler) (client.Answer, error) {
	if e.Kind == client.Housekeeping {
		return client.Answer{Session: found.Session}, nil
	}
	events := eventsForHandlers(found, e, from.Client.Traits())
	a, err := s.rebind(found, e, from)
	if err != nil {
		return client.Answer{}, fmt.Errorf("bind session %s: %w", e.Session, err)
	}
	if a, err = s.followWorkDir(a, e); err != nil {
		return client.Answer{}, fmt.Errorf("follow the folder of session %s: %w", e.Session, err)
	}
	if a.Handover.Mark != "" && e.Kind != client.Ended {
		s.awaitProofIfMailWaits(ctx, a.Key())
	}
	answer, handlerErr := s.runHandlers(ctx, a, events, append([]HookHandler{briefOnStart}, handlers...))
	a, err = s.Update(a.Key(), func(tx store.Q, a *team.Agent) error {
		if a.Session.ID != e.Session || isOvertaken(found, a, from) {
			return nil // The name was given to another session or another launch meanwhile.
		}
		return s.commitHook(tx, a, e, from.Client, &answer)
	})
	if err != nil {
		return client.Answer{}, err
	}
	answer.Session = a.Session
	return answer, handlerErr
}

// eventsForHandlers returns the event, after a made-up start where one is missing. On a client with threads, a new
// conversation becomes the agent's only with its first prompt, and must then be told what a start tells.
func eventsForHandlers(a *team.Agent, e client.Event, traits client.Traits) []client.Event {
	if !traits.Threads || e.Kind != client.Prompted || a.Session.ID == e.Session {
		return []client.Event{e}
	}
	start := e
	start.Kind = client.Started
	return []client.Event{start, e}
}

// runHandlers gathers the words of the handlers that succeed and fit, and returns the first error of the others.
func (s *Service) runHandlers(ctx context.Context, a *team.Agent, events []client.Event, handlers []HookHandler) (client.Answer, error) {
	var answer client.Answer
	var firstErr error
	for _, e := range events {
		for _, handle := range handlers {
			text, err := handle(ctx, s, a, e, roomIn(answer))
			switch {
			case err == nil && len(text) <= roomIn(answer):
				answer.Context = paragraphs(answer.Context, text)
			case firstErr == nil:
				firstErr = err
			}
		}
	}
	return answer, firstErr
}

// commitHook is the transaction of a hook.
func (s *Service) commitHook(tx store.Q, a *team.Agent, e client.Event, c client.Client, answer *client.Answer) error {
	outcome, err := s.within(tx, a).followHook(hookInput{event: e, client: c, barReason: s.barReason, haltReason: s.Home.Halted}, answer)
	switch {
	case err != nil:
		return err
	case outcome.humanPrompt:
		return team.NoteProgress(tx, a.Scope, s.Now())
	case outcome.sessionEnded:
		return s.endSession(tx, a)
	}
	return nil
}

// hookInput is one call of a hook. The two functions read files, and are called only where their answer matters.
type hookInput struct {
	event      client.Event
	client     client.Client
	barReason  func(*team.Agent) string
	haltReason func(scope string) string
}

// followHook applies the rules for a hook, and adds to its answer.
func (t agentTx) followHook(in hookInput, answer *client.Answer) (hookOutcome, error) {
	a, e := t.agent, in.event
	if e.Ring == client.ByQueue && mayHaveSwitched(a, in.client) {
		answer.Block = "handoff: this conversation was left for another"
		return hookOutcome{}, nil
	}
	a.Session.Mode = cmp.Or(e.Mode, a.Session.Mode)
	applyHookToStartup(a, e.Kind, t.now())
	count, err := t.countAfterProof(e)
	if err != nil {
		return hookOutcome{}, err
	}
	if maySkipTranscript(count, e.Kind) {
		skipTranscript(a)
	}
	noteModelRan(a, count, e.Kind)
	if e.Kind == client.ToolsDone {
		reason := plain.Line(in.haltReason(a.Scope), 500)
		if reason != "" && reason != a.ToldHalt {
			announceHalt(answer, a.Scope, reason, clientRefusal(a) != "")
		}
		a.ToldHalt = reason
	}
	if mayHandOver(a, count, e.Kind, answer.Context != "") && in.barReason(a) == "" {
		if err := t.handOver(in, answer); err != nil {
			return hookOutcome{}, fmt.Errorf("hand mail over to %s: %w", a.Name, err)
		}
	}
	if e.Ring != "" {
		ring, err := t.loadRingPrompt(in, count)
		if err != nil {
			return hookOutcome{}, err
		}
		answerRing(a, count, ring, answer, t.now())
		if answer.Block != "" {
			return hookOutcome{}, nil // A blocked prompt starts no turn.
		}
	}
	return applyHook(a, e, answer.Context != "", t.now()), nil
}

// countAfterProof counts the mailbox, after the transcript has moved on whatever mail is in flight.
func (t agentTx) countAfterProof(e client.Event) (mail.Count, error) {
	count, err := t.box.CountUpToOne()
	if err != nil || count.InFlight() == 0 {
		return count, err
	}
	if err := t.readTranscript(); err != nil {
		return count, err
	}
	if e.Dropped {
		t.agent.Handover.Ran = false // A compaction is not the message's failure.
		if err := t.requeueUnanswered(); err != nil {
			return count, err
		}
	}
	return t.box.CountUpToOne()
}

// handOver adds what fits of the queued mail to the answer, and records that it awaits proof.
func (t agentTx) handOver(in hookInput, answer *client.Answer) error {
	const mostThatFit = 100
	if !in.client.CanCarry(in.event, "") {
		return nil
	}
	queued, err := t.box.In(mail.Queued, mostThatFit)
	if err != nil {
		return err
	}
	batch, err := t.box.Pack(queued, roomIn(*answer))
	if err != nil {
		return err
	}
	if len(batch.Messages) == 0 || !in.client.CanCarry(in.event, batch.Text) {
		return nil
	}
	recordHandover(t.agent, batch, in.event, t.now())
	answer.Context, answer.Notice = paragraphs(answer.Context, batch.Text), batch.Notice()
	return t.box.Move(mail.Sent, batch.Messages...)
}

func (t agentTx) loadRingPrompt(in hookInput, count mail.Count) (ringPrompt, error) {
	const mostNamed = 10
	ring := ringPrompt{event: in.event, barred: in.barReason(t.agent), blockBreaksRewind: in.client.Traits().BlockBreaksRewind}
	if count.Delivered == 0 {
		return ring, nil
	}
	unread, err := t.box.In(mail.Delivered, mostNamed)
	if err != nil {
		return ring, fmt.Errorf("list the delivered mail: %w", err)
	}
	ring.unread = unread
	return ring, nil
}

// mayHaveSwitched reports whether the person may have left the agent's session for another, which only keys would reach.
func mayHaveSwitched(a *team.Agent, c client.Client) bool {
	detector, ok := c.(client.SwitchDetector)
	return ok && !a.Turn.Running && detector.MayHaveSwitched(a.Session, a.Turn.Ended)
}
