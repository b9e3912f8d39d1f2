package client

import (
	"testing"
	"time"
	_ "time/tzdata"
)

func TestResetTime(t *testing.T) {
	const saturday = "2026-12-26T22:30:00Z"
	for _, test := range []struct{ now, text, want string }{
		{saturday, "You've hit your limit · resets 11:45pm (UTC)", "2026-12-26T23:45:00Z"},
		{saturday, "limit reached, resets 3am (UTC)", "2026-12-27T03:00:00Z"},
		{saturday, "resets at 12am (Asia/Tokyo)", "2026-12-27T15:00:00Z"},
		{saturday, "You've hit your weekly limit · resets Dec 29, 11:48pm (UTC)", "2026-12-29T23:48:00Z"},
		{saturday, "resets Jan 1, 2027, 10:37pm (UTC)", "2027-01-01T22:37:00Z"},
		{saturday, "resets Jan 2 at 9am (America/New_York)", "2027-01-02T14:00:00Z"},
		{saturday, "resets Mon 12:00am", "2026-12-28T00:00:00Z"},
		{saturday, "resets Sat 9am", "2027-01-02T09:00:00Z"},
		{saturday, "or try again at Jan 3rd, 2027 4:05 PM.", "2027-01-03T16:05:00Z"},
		{saturday, "wait for your limit to reset on December 28, 2026 at 2:00\u202fAM", "2026-12-28T02:00:00Z"},
		{saturday, "Access resets at 6:00 AM GMT+5:30.", "2026-12-27T00:30:00Z"},
		{saturday, "resets at 16:00 GMT-8", "2026-12-27T00:00:00Z"},
		{saturday, "resets at 23:00 UTC", "2026-12-26T23:00:00Z"},
		{saturday, "Try again in 4 days 3 hours 1 minute.", "2026-12-31T01:31:00Z"},
		{saturday, "Your quota will reset after 2h5m30s.", "2026-12-27T00:35:30Z"},
		{"2026-12-26T22:30:00+02:00", "try again at 11:00 PM", "2026-12-26T21:00:00Z"},
		{"2026-12-26T22:30:00+02:00", "resets 11pm (No/Where)", "2026-12-26T21:00:00Z"},
		{"2026-03-28T20:00:00Z", "resets 9am (Europe/Berlin)", "2026-03-29T07:00:00Z"}, // the clocks change that night
		{"2026-12-26T22:30:40Z", "resets 10:30pm (UTC)", "2026-12-26T22:30:00Z"},       // within this minute, not tomorrow
		{"2027-01-01T00:00:10Z", "resets Dec 31, 11:59pm (UTC)", "2026-12-31T23:59:00Z"},
		{"2027-01-01T00:00:10Z", "resets 11:59pm (UTC)", "2026-12-31T23:59:00Z"},
		{"2028-02-27T10:00:00Z", "resets Feb 29, 1pm (UTC)", "2028-02-29T13:00:00Z"},
		{saturday, "API Error: 429", ""},
		{saturday, "resets 99:99pm (UTC)", ""},
		{saturday, "resets Feb 31, 1pm", ""},
		{saturday, "try again in 2 months", ""},
		{saturday, "retry after 200ms", ""},
	} {
		now, err := time.Parse(time.RFC3339, test.now)
		if err != nil {
			t.Fatal(err)
		}
		got := ""
		if at := ResetTime(test.text, now); !at.IsZero() {
			got = at.UTC().Format(time.RFC3339)
		}
		if got != test.want {
			t.Errorf("%q at %s: got %q, want %q", test.text, test.now, got, test.want)
		}
	}
}
