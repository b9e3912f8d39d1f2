package plain_test

import (
	"testing"
	"time"

	"handoff/internal/platform/plain"
)

func TestParseSince(t *testing.T) {
	now := time.Date(2026, 3, 10, 12, 0, 0, 0, time.FixedZone("east", 2*60*60))
	for text, want := range map[string]string{
		"":                     "0001-01-01T00:00:00Z",
		"1h30m":                "2026-03-10T10:30:00+02:00",
		" 3d ":                 "2026-03-07T12:00:00+02:00",
		"1.5d":                 "2026-03-09T00:00:00+02:00",
		"1w":                   "2026-03-03T12:00:00+02:00",
		"Today":                "2026-03-10T00:00:00+02:00",
		"yesterday":            "2026-03-09T00:00:00+02:00",
		"09:15":                "2026-03-10T09:15:00+02:00",
		"22:00":                "2026-03-09T22:00:00+02:00",
		"2026-01-31":           "2026-01-31T00:00:00+02:00",
		"2026-01-31 08:05":     "2026-01-31T08:05:00+02:00",
		"2026-01-31T08:05:00Z": "2026-01-31T08:05:00Z",
	} {
		if got, err := plain.ParseSince(text, now); err != nil || got.Format(time.RFC3339) != want {
			t.Errorf("ParseSince(%q) = %v, %v; want %s", text, got, err, want)
		}
	}
	for _, text := range []string{"soon", "5", "-2h", "-1d", "d", "NaNd", "9e99w", "2026-02-30", "25:00"} {
		if got, err := plain.ParseSince(text, now); err == nil {
			t.Errorf("ParseSince(%q) = %v, want an error", text, got)
		}
	}
}
