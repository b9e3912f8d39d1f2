package plain

import (
	"math"
	"strconv"
	"strings"
	"time"

	"handoff/internal/platform/fault"
)

// SinceHelp describes what ParseSince takes, for the help of a flag.
const SinceHelp = "a `time`: 30m, 2h, 3d, 1w, today, yesterday, 14:30 or 2026-01-31"

// ParseSince reads a moment in the past: an age such as 2h or 3d, today, yesterday, a time of day, or a date with or
// without a time. It is in the zone of now, unless it names one. The empty text gives the zero time.
func ParseSince(text string, now time.Time) (time.Time, error) {
	text = strings.TrimSpace(text)
	year, month, day := now.Date()
	switch strings.ToLower(text) {
	case "":
		return time.Time{}, nil
	case "today":
		return time.Date(year, month, day, 0, 0, 0, 0, now.Location()), nil
	case "yesterday":
		return time.Date(year, month, day-1, 0, 0, 0, 0, now.Location()), nil
	}
	if age, ok := parseAge(text); ok {
		return now.Add(-age), nil
	}
	if clock, err := time.Parse("15:04", text); err == nil {
		at := time.Date(year, month, day, clock.Hour(), clock.Minute(), 0, 0, now.Location())
		if at.After(now) {
			at = at.AddDate(0, 0, -1)
		}
		return at, nil
	}
	for _, layout := range []string{time.RFC3339, time.DateOnly, "2006-01-02T15:04", "2006-01-02T15:04:05"} {
		if at, err := time.ParseInLocation(layout, strings.Replace(text, " ", "T", 1), now.Location()); err == nil {
			return at, nil
		}
	}
	return time.Time{}, fault.Refuse("%q is not a time in the past", Line(text, 60)).
		WithHint("write an age such as 30m, 2h, 3d or 1w, or today, yesterday, 14:30 or 2026-01-31")
}

// parseAge reads a duration that is not negative. It also takes a number of days or of weeks.
func parseAge(text string) (time.Duration, bool) {
	const day = 24 * time.Hour
	for suffix, unit := range map[string]time.Duration{"d": day, "w": 7 * day} {
		if number, found := strings.CutSuffix(text, suffix); found {
			count, err := strconv.ParseFloat(number, 64)
			age := count * float64(unit)
			return time.Duration(age), err == nil && age >= 0 && age < math.MaxInt64
		}
	}
	age, err := time.ParseDuration(text)
	return age, err == nil && age >= 0
}
