package delivery

import (
	"math"
	"time"

	"handoff/internal/core/team"
)

const (
	// settleTime is how long an agent must be idle before its transcript is taken to be complete.
	settleTime = 2 * time.Second
	// hookTime is how long after a launch or a prompt the courier leaves it to the hooks to say what the agent does.
	hookTime = 750 * time.Millisecond
	// quietTime is how long a turn that looks over, with no hook or record to say so, is still believed to run.
	quietTime = 5 * time.Second
	// steerTime is how long an agent that the person has interrupted or prompted is left to them.
	steerTime = 10 * time.Minute
	// fetchLease is how long a reader may take to confirm that it has printed the mail that it fetched.
	fetchLease = time.Minute
)

// How soon the courier looks at an agent again.
const (
	soon  = 100 * time.Millisecond
	later = time.Second
)

// elapsed returns how long ago t was. A time in the future counts as long ago, so that no wait outlasts a clock that was set back.
func elapsed(t, now time.Time) time.Duration {
	if d := now.Sub(t); d > -time.Second {
		return d
	}
	return math.MaxInt64
}

// isSettled reports whether the agent has been in its state for so long that its client has written all that led there.
func isSettled(a *team.Agent, now time.Time) bool { return elapsed(a.Since, now) >= settleTime }

// backoff doubles first n times, but no more than limit times.
func backoff(first time.Duration, n, limit int) time.Duration { return first << max(0, min(n, limit)) }
