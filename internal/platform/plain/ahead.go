package plain

import "time"

// FutureTime writes a time to come in now's zone, to the minute. It has its date unless it is less than a day away.
func FutureTime(t, now time.Time) string {
	t = t.In(now.Location())
	if t.Sub(now) < 24*time.Hour {
		return t.Format("15:04")
	}
	return t.Format("Jan 2 15:04")
}
