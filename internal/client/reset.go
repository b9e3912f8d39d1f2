package client

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// roundingSlack is how far behind a message its reset may lie and still be today's, since clients leave out the seconds.
const roundingSlack = 5 * time.Minute

type limitPatterns struct{ moment, wait, amount *regexp.Regexp }

var resetPatterns = sync.OnceValue(func() limitPatterns {
	const (
		lead   = `(?i)\b(?:resets?|try again|retry)\s+`
		amount = `(\d+(?:\.\d+)?) ?(d|h|m|s)(?:ays?|ours?|rs?|inutes?|ins?|econds?|ecs?)?`
		day    = `(?:(?P<weekday>mon|tue|wed|thu|fri|sat|sun)[a-z]*,? )?` +
			`(?:(?P<month>jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]* (?P<day>\d{1,2})(?:st|nd|rd|th)?,? (?:(?P<year>\d{4}),? )?)?`
		clock = `(?P<clock>\d{1,2}(?::\d\d)?[ \x{202f}]?[ap]m|\d{1,2}:\d\d)`
		zone  = `(?: \((?P<zone>[\w/+-]+)\)| (?P<offset>(?:UTC|GMT)(?:[+-]\d{1,2}(?::\d\d)?)?))?`
	)
	return limitPatterns{
		moment: regexp.MustCompile(lead + `(?:at |on )?` + day + `(?:at )?` + clock + zone),
		wait:   regexp.MustCompile(lead + `(?:in|after) ((?:` + amount + `,? ?(?:and )?)+)\b`),
		amount: regexp.MustCompile(`(?i)` + amount),
	}
})

// ResetTime reads when a usage limit ends from a message that was written at now, or returns zero. It knows a time
// ("resets 3pm (Europe/Berlin)"), a date ("try again at Jan 1st, 2027 10:37 PM") and a wait ("retry in 2h 5m").
// A time without a zone is in now's.
func ResetTime(text string, now time.Time) time.Time {
	patterns := resetPatterns()
	if match := patterns.wait.FindStringSubmatch(text); match != nil {
		return now.Add(waitIn(match[1]))
	}
	match := patterns.moment.FindStringSubmatch(text)
	if match == nil {
		return time.Time{}
	}
	part := func(name string) string { return match[patterns.moment.SubexpIndex(name)] }
	clock, ok := readClock(part("clock"))
	if !ok {
		return time.Time{}
	}
	now = now.In(readZone(part("zone"), part("offset"), now.Location()))
	on := func(year int, month time.Month, day int) time.Time {
		return time.Date(year, month, day, clock.Hour(), clock.Minute(), 0, 0, now.Location())
	}
	if part("month") == "" {
		for day := now.Day() - 1; ; day++ {
			at := on(now.Year(), now.Month(), day)
			rightDay := part("weekday") == "" || strings.EqualFold(at.Format("Mon"), part("weekday"))
			if rightDay && now.Sub(at) < roundingSlack {
				return at
			}
		}
	}
	date, err := time.Parse("Jan 2", part("month")+" "+part("day"))
	if err != nil {
		return time.Time{}
	}
	if year, err := strconv.Atoi(part("year")); err == nil {
		return on(year, date.Month(), date.Day())
	}
	// No limit lasts half a year, so the nearest such date is meant.
	const halfYear = 183 * 24 * time.Hour
	for year := now.Year() - 1; ; year++ {
		if at := on(year, date.Month(), date.Day()); now.Sub(at) < halfYear {
			return at
		}
	}
}

func readClock(text string) (time.Time, bool) {
	text = strings.ToLower(strings.Join(strings.Fields(text), ""))
	for _, layout := range []string{"3:04pm", "3pm", "15:04"} {
		if clock, err := time.Parse(layout, text); err == nil {
			return clock, true
		}
	}
	return time.Time{}, false
}

// readZone takes a name such as Asia/Tokyo or an offset such as GMT+5:30.
func readZone(name, offset string, otherwise *time.Location) *time.Location {
	if offset != "" {
		hours, minutes, _ := strings.Cut(offset[len("GMT"):], ":")
		span, _ := time.ParseDuration(hours + "h0" + minutes + "m") // A bare GMT or UTC gives zero.
		return time.FixedZone(offset, int(span.Seconds()))
	}
	if zone, err := time.LoadLocation(name); err == nil && name != "" {
		return zone
	}
	return otherwise
}

func waitIn(text string) (wait time.Duration) {
	units := map[string]time.Duration{"d": 24 * time.Hour, "h": time.Hour, "m": time.Minute, "s": time.Second}
	for _, match := range resetPatterns().amount.FindAllStringSubmatch(text, -1) {
		count, _ := strconv.ParseFloat(match[1], 64) // The pattern admits only numbers.
		wait += time.Duration(count * float64(units[strings.ToLower(match[2])]))
	}
	return wait
}
