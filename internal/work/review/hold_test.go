package review

import (
	"errors"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

func TestTheHoldOutlastsAClockThatIsSetBack(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	o, err := delivery.Open(home.Home{Dir: t.TempDir(), Drop: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer o.DB.Close()
	impl := &team.Agent{Scope: "shop", Name: "impl", Session: client.Session{Dir: t.TempDir()}, Turn: team.Turn{Began: time.Now()}}
	tomorrow := time.Now().Add(24 * time.Hour).UnixMilli()
	if err := o.DB.Write(func(tx store.Q) error {
		_, added := mail.Add(tx, &mail.Message{Scope: "shop", From: "impl", To: "audit", Body: "before the jump"})
		_, dated := tx.Exec("UPDATE messages SET created = ?", tomorrow)
		_, noted := tx.Exec("INSERT INTO implementers (scope, settled, tried, pulled, held, holds) VALUES ('shop', ?1, ?1, ?1, ?1, 2)", tomorrow)
		return errors.Join(added, dated, noted, team.Save(tx, &team.Agent{Scope: "shop", Name: "audit"}))
	}); err != nil {
		t.Fatal(err)
	}
	for _, said := range []string{"Just chatting.", marker} {
		if text, err := Hold(t.Context(), o, impl, client.Event{Kind: client.Stopping, LastText: said}, 0); err != nil || (text != "") != (said == marker) {
			t.Errorf("after %q the hold is %q, %v", said, text, err)
		}
	}
}
