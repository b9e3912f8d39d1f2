package mail

import (
	"strings"
	"testing"

	"handoff/internal/rig/fixture"
)

func TestDeadMailHasReachedNoState(t *testing.T) {
	if !Read.Reached(Delivered) || Sent.Reached(Delivered) || Dead.Reached(Queued) || Done.Reached(Dead) {
		t.Error("the states are out of order")
	}
}

func TestAMessageWithAnUnfitFieldOrBodyIsRefused(t *testing.T) {
	for want, m := range map[string]Message{
		"--ref":     {Body: "x", Ref: "two\nlines"},
		"--from":    {Body: "x", Label: "\x1b[31m"},
		"--id":      {Body: "x", Key: strings.Repeat("k", maxField+1)},
		"is empty":  {Body: " \n"},
		"not UTF-8": {Body: "caf\xe9"},
		"1 MiB":     {Body: strings.Repeat("x", MaxBody+1)},
	} {
		if err := m.check(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want a refusal with %q, got %v", want, err)
		}
	}
}

func TestAMessagesTypeSaysWhetherItWakesAndIsOwedAnAnswer(t *testing.T) {
	for _, test := range []struct {
		message      Message
		silent, owed bool
	}{
		{Message{Type: TypeNote}, false, false},
		{Message{Type: TypeTask}, false, true},
		{Message{Type: TypeQuestion}, false, true},
		{Message{Type: TypeDone}, true, false},
		{Message{Type: TypeDone, Wakes: true}, false, false},
	} {
		m := test.message
		if m.fillDefaults(); m.Silent != test.silent || m.Owed != test.owed || !IsID(m.Thread) {
			t.Errorf("it becomes %+v", m)
		}
	}
}

func TestAKeySendsAMessageOnceAndNamesNoOther(t *testing.T) {
	db := open(t)
	first := Message{Scope: "shop", From: "lead", To: "impl", Key: "key", Body: "hello"}
	again, other := first, first
	other.Body = "other words"
	_, err := Add(db, &first)
	fixture.Must(t, err)
	if fresh, err := Add(db, &again); fresh || err != nil || again.ID != first.ID {
		t.Errorf("the repeat is %s, fresh: %v, %v", again.ID, fresh, err)
	}
	if _, err := Add(db, &other); err == nil || !strings.Contains(err.Error(), first.ID) {
		t.Errorf("other words under the key gave %v", err)
	}
}

func TestTheGistOfAHandBackIsItsReport(t *testing.T) {
	body := "Commit: 1a2b3c" + ReportHeading("impl") + "Coupons\nare in."
	for kind, want := range map[string]string{TypeHandback: "Coupons are in.", TypeNote: "Commit: 1a2b3c"} {
		m := Message{From: "impl", Type: kind, Body: body}
		if gist := m.Gist(100); !strings.HasPrefix(gist, want) {
			t.Errorf("the gist of a %s is %q", kind, gist)
		}
	}
}
