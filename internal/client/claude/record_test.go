package claude

import (
	"testing"
	"time"

	"handoff/internal/client"
)

func TestALimitsRecordSaysWhenItEnds(t *testing.T) {
	const record = `{"type":"assistant","timestamp":"2026-12-29T22:37:40Z","isApiErrorMessage":true,"error":"rate_limit",` +
		`"message":{"content":[{"type":"text","text":"You've hit your weekly limit · resets Jan 1, 10:37pm (UTC)"}]}`
	minute := time.Date(2027, 1, 1, 22, 37, 0, 0, time.UTC)
	for line, want := range map[string]time.Time{
		record + `}`: minute,
		record + `,"quotaLimits":{"resetsAt":1798843060}}`: minute.Add(40 * time.Second),
	} {
		if got := (Client{}).Record([]byte(line), false); !got.Limited || !got.Resets.Equal(want) {
			t.Errorf("%s: got %+v, want the reset at %v", line, got, want)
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
