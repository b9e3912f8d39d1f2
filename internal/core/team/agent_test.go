package team

import (
	"testing"
	"time"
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
