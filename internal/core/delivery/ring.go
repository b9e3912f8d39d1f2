package delivery

import (
	"context"
	"errors"
	"log"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/team"
)

const errOnlyKeys heldError = "only keys can reach it now, and a side chat is open in its pane"

// shouldRing reports whether a ring is due, and neither the switches nor the client's settings speak against it.
func (s *Service) shouldRing(state agentState) bool {
	a := state.agent
	in := ringInput{selfReported: state.selfReported, owesAnswer: state.owesAnswer}
	if !a.Limit.At.IsZero() {
		in.limitPause = s.limitPause(a)
	}
	return isRingDue(a, state.count, in, s.Now()) && s.barReason(a) == "" && !s.isRingUseless(a)
}

func (s *Service) limitPause(a *team.Agent) time.Duration {
	return pauseAfterLimit(a.Limit, s.Settings(a.Scope).Mail.LimitRetrySeconds)
}

// ring tries the methods in turn until one has rung the agent. A heldError says why its mail still waits.
func (s *Service) ring(ctx context.Context, a *team.Agent, c client.Client) error {
	if halted, err := s.haltIfRungTooOften(ctx, a); halted || err != nil {
		return err
	}
	methods := orderRingMethods(a, c.RingMethods(a.Session), mayHaveSwitched(a, c))
	if len(methods) == 0 {
		return errOnlyKeys
	}
	var reason error
	attempted := false // A ring went out and failed, as opposed to being held back by the typing guard.
	for _, method := range methods {
		at := s.Now()
		err := s.ringBy(ctx, a, c, method)
		if err == nil {
			log.Printf("%s: rung (%s)", a.Address(""), method.Kind)
			if err := s.noteRing(a, at, method.Timeout); err != nil {
				return err
			}
			return whyRingsFail(a)
		}
		if !isTyped(method) && ctx.Err() != nil {
			return ctx.Err() // The courier is ending, and the next one rings.
		}
		attempted = attempted || !isTyped(method) || errors.Is(err, errNotSubmitted)
		if errors.Is(err, errDialog) || errors.Is(err, errBusy) {
			reason = err
			break
		}
		if reason == nil {
			reason = err
		}
	}
	if attempted {
		// The failure counts as a ring, so that the next try backs off.
		if err := s.noteRing(a, s.Now(), 0); err != nil {
			return err
		}
	}
	return reason
}

func (s *Service) ringBy(ctx context.Context, a *team.Agent, c client.Client, method client.RingMethod) error {
	line := client.NewRing(method.Kind)
	if isTyped(method) {
		return s.newGuard(a, c).typeRing(ctx, line)
	}
	err := method.Ring(ctx, line)
	if err == nil || ctx.Err() != nil {
		return err
	}
	log.Printf("%s: ring %s failed: %v", a.Address(""), method.Kind, err)
	return heldError("it cannot be rung: " + err.Error())
}

func (s *Service) noteRing(a *team.Agent, at time.Time, timeout time.Duration) error {
	return s.updateAgent(a.Key(), func(a *team.Agent) { recordRing(a, at, timeout, s.Now()) })
}
