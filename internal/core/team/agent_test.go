package team

import (
	"testing"
	"time"

	"handoff/internal/client"
)

func TestAnAgentsPastFollowsAClockThatWasSetBack(t *testing.T) {
	then := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	stored := Agent{Since: then, Ring: Ring{At: then.Add(-9 * time.Second), Answered: then.Add(-7 * time.Second)}}
	for _, now := range []time.Time{then, then.Add(time.Hour)} {
		a := stored
		if a.FollowClock(now); !a.Since.Equal(then) {
			t.Errorf("at %v it moved to %v", now, a.Since)
		}
	}
	a, now := stored, then.Add(-24*time.Hour)
	a.FollowClock(now)
	if !a.Since.Before(now) || a.Ring.Answered.Sub(a.Ring.At) != 2*time.Second || a.Since.Sub(a.Ring.At) != 9*time.Second || !a.Limit.At.IsZero() {
		t.Errorf("%+v", a)
	}
}

func TestAnAgentWithoutAProcessIsAliveByItsSessionOrAFreshLaunch(t *testing.T) {
	now := time.Date(2026, 3, 1, 12, 0, 0, 0, time.UTC)
	session := client.Session{ID: "one"}
	for name, test := range map[string]struct {
		agent Agent
		want  bool
	}{
		"a session":            {Agent{Session: session, State: Idle}, true},
		"an ended session":     {Agent{Session: session, State: Gone}, false},
		"a fresh launch":       {Agent{State: Starting, Launched: now.Add(-time.Second)}, true},
		"an old launch":        {Agent{State: Starting, Launched: now.Add(-StartTime)}, false},
		"a launch of tomorrow": {Agent{State: Starting, Launched: now.Add(24 * time.Hour)}, false},
	} {
		if got := test.agent.Alive(now); got != test.want {
			t.Errorf("%s: alive: %v", name, got)
		}
	}
}

func TestSinceMovesOnlyWithTheState(t *testing.T) {
	var a Agent
	a.SetState(Busy, time.Unix(1, 0))
	if a.SetState(Busy, time.Unix(2, 0)); a.Since.Unix() != 1 {
		t.Errorf("it is busy since %v", a.Since)
	}
}

func TestTheCourierKeepsAnAgentThatHasSomethingOfOursOpen(t *testing.T) {
	for name, test := range map[string]struct {
		agent Agent
		want  bool
	}{
		"idle":                  {Agent{State: Idle, Hooked: true}, false},
		"at work on mail":       {Agent{State: Busy, Turn: Turn{Unfinished: true}}, true},
		"almost started":        {Agent{State: Starting, Hooked: true}, true},
		"a ring in its input":   {Agent{State: Idle, Ring: Ring{Typed: "ring"}}, true},
		"gone, with that input": {Agent{State: Gone, Ring: Ring{Typed: "ring"}}, false},
	} {
		if got := test.agent.needsCourier(); got != test.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}
