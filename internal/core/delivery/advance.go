package delivery

import (
	"context"
	"fmt"
	"slices"
	"time"

	"handoff/internal/client/clients"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// Pending returns the agents that the courier must look after: those with waiting mail, an owed answer or unfinished
// work on mail, and those that are about to be up or may have text of ours in their input.
// The keys are folded, so that an agent whose mail spells its name in another case gets no second worker.
func (s *Service) Pending() ([]team.Key, error) {
	keys, err := team.Unfinished(s.DB)
	if err != nil {
		return nil, fmt.Errorf("list the agents with unfinished work: %w", err)
	}
	boxes, err := mail.OpenBoxes(s.DB)
	if err != nil {
		return nil, fmt.Errorf("list the boxes with mail: %w", err)
	}
	for _, box := range boxes {
		keys = append(keys, team.Key(box))
	}
	var pending []team.Key
	for _, key := range keys {
		if key = key.Fold(); key.Name != team.User && !slices.Contains(pending, key) {
			pending = append(pending, key)
		}
	}
	return pending, nil
}

// Advance does what is due for one agent: proof, repeats, notices and the ring. It returns how soon to call it
// again; zero means only after a change in the store or the switches.
func (s *Service) Advance(ctx context.Context, key team.Key) (time.Duration, error) {
	state, err := s.refresh(ctx, key)
	if err != nil || state.agent == nil || state.agent.State == team.Gone {
		return 0, err
	}
	a, count := state.agent, state.count
	c := clients.Named(a.Client)
	again := nextLook(a, count, s.Now())
	awaitsReader := count.Waking > 0 && count.Sent > 0 && a.Handover.Mark == ""
	switch {
	case c.Traits().Hookless:
		return again, s.noteHeld(a, s.pasteMail(ctx, a, c, count))
	case s.shouldRing(state):
		return again, s.noteHeld(a, s.ring(ctx, a, c))
	case awaitsReader:
		return again, s.noteHeld(a, errFetched)
	case a.Held == string(errFetched):
		return again, s.noteHeld(a, nil)
	}
	return again, s.newGuard(a, c).clearLeftoverRing(ctx)
}

// agentState is an agent and its mailbox as one transaction left them.
type agentState struct {
	agent        *team.Agent // nil if no agent has the name
	count        mail.Count
	selfReported bool
	owesAnswer   bool // it is looked up only under a usage limit
}

// refresh looks at an agent, and commits what follows from that.
func (s *Service) refresh(ctx context.Context, key team.Key) (agentState, error) {
	a, err := team.Get(s.DB, key.Scope, key.Name)
	if err != nil || a == nil {
		return agentState{}, err
	}
	count, err := Box(a).CountUpToOne(s.DB)
	if err != nil {
		return agentState{}, fmt.Errorf("count the mail of %s: %w", a.Name, err)
	}
	stopped := s.StopReason(a.Scope) != ""
	tooEarly := isTooEarlyToRead(a, clients.Named(a.Client).Traits(), s.Now())
	return s.commitLook(key, s.look(ctx, a, !tooEarly && shouldReadScreen(a, count, stopped)))
}

// commitLook is the courier's transaction: it draws all conclusions from an observation and from the time that has passed.
func (s *Service) commitLook(key team.Key, seen observation) (agentState, error) {
	state := agentState{selfReported: seen.selfReported}
	var err error
	state.agent, err = s.Update(key, func(tx store.Q, a *team.Agent) (err error) {
		if err := s.settle(tx, a, seen); err != nil {
			return err
		}
		if state.count, err = Box(a).CountUpToOne(tx); err != nil || a.State != team.Limited {
			return err
		}
		owed, err := Box(a).Owed(tx)
		state.owesAnswer = len(owed) > 0
		return err
	})
	return state, err
}

// settle applies an observation, and then the rules that need time to have passed.
func (s *Service) settle(tx store.Q, a *team.Agent, seen observation) error {
	if err := s.commitObservation(tx, a, seen); err != nil {
		return err
	}
	if err := s.within(tx, a).requeueOverdue(); err != nil {
		return err
	}
	if err := RefuseRemote(tx, a); err != nil {
		return err
	}
	if a.State == team.Idle && !a.Turn.Running && a.Ring.Pasted == nil {
		a.Turn.Unfinished = false
	}
	return s.notifyUnanswered(tx, a)
}
