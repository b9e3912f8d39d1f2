package team

import (
	"testing"

	"handoff/internal/client"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

func openStore(t *testing.T) *store.DB {
	fixture.Slow(t)
	db, err := store.Open(home.Home{Dir: t.TempDir(), Drop: t.TempDir()})
	fixture.Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

func TestSavingAnAgentKeepsTheFieldsOfALaterVersion(t *testing.T) {
	db := openStore(t)
	fixture.Must(t, Save(db, &Agent{Scope: "shop", Name: "impl"}))
	_, err := db.Exec("UPDATE agents SET data = json_set(data, '$.turn.later', 'kept')")
	fixture.Must(t, err)
	a, err := Get(db, "SHOP", "Impl")
	fixture.Must(t, err)
	a.Turn.Running = true
	fixture.Must(t, Save(db, a))
	if got, err := store.First(db, store.Column[string], "SELECT data ->> '$.turn.later' FROM agents"); got != "kept" {
		t.Errorf("the field is %q, %v", got, err)
	}
}

func TestASessionBelongsToOneAgentAtATime(t *testing.T) {
	db := openStore(t)
	for _, name := range []string{"first", "second"} {
		a := &Agent{Scope: "shop", Name: name, Session: client.Session{ID: "one"}}
		fixture.Must(t, Save(db, a))
		fixture.Must(t, BindSession(db, a))
	}
	first, err := Get(db, "shop", "first")
	fixture.Must(t, err)
	owner, err := BySession(db, "one")
	if fixture.Must(t, err); first.Session.ID != "" || owner.Name != "second" {
		t.Errorf("the session is %s's, and first has %q", owner.Name, first.Session.ID)
	}
}
