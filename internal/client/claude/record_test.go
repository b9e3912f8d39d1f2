package claude

import (
	"testing"
	"time"

	"handoff/internal/client"
)

func TestTheEndOfALimitIsTheNextSuchTime(t *testing.T) {
	written := time.Date(2026, 3, 1, 22, 30, 0, 0, time.UTC)
	for text, want := range map[string]time.Time{
		"You've hit your limit · resets 11:45pm (UTC)": written.Add(75 * time.Minute),
		"limit reached, resets 3am (UTC)":              written.Add(270 * time.Minute),
		"API Error: 429":                               {},
	} {
		if got := resetTime(text, written); !got.Equal(want) {
			t.Errorf("%q: %v, want %v", text, got, want)
		}
	}
}

func FuzzRecord(f *testing.F) {
	f.Add([]byte(`{"type":"attachment","uuid":"a","attachment":{"type":"hook_additional_context","content":["text"]}}`))
	f.Add([]byte(`{"type":"attachment","attachment":{"type":"hook_success","content":"hook_additional_context"}}`))
	f.Add([]byte(`{"type":"assistant","isApiErrorMessage":true,"message":{"content":"resets 99:99pm (No/Where)"}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		if r := (Client{}).Record(line, true); r.Text != "" && r.Mark != client.Given {
			t.Errorf("%q gave text that is no proof", line)
		}
	})
}

func TestASpentCreditIsAUsageLimit(t *testing.T) {
	e, err := Client{}.Event("", []byte(`{"hook_event_name":"StopFailure","error":"billing_error"}`), nil)
	r := Client{}.Record([]byte(`{"type":"assistant","isApiErrorMessage":true,"error":"billing_error"}`), false)
	if err != nil || !e.Limited || !r.Limited {
		t.Errorf("%+v, %+v, %v", e, r, err)
	}
}
