package store

import (
	"database/sql"
	"strings"
	"testing"
	"time"

	"handoff/internal/storage/home"
)

func TestAnOlderStoreIsBroughtUpToDateAndKeepsItsRows(t *testing.T) {
	h := home.Home{Dir: t.TempDir(), Drop: t.TempDir()}
	all, err := scriptFrom(0)
	first, _, found := strings.Cut(all, "PRAGMA user_version = 1;")
	if err != nil || !found {
		t.Fatal(err)
	}
	old, err := sql.Open("sqlite", fileURI(h.Store(), "mode=rwc"))
	if err == nil {
		_, err = old.Exec(first + "PRAGMA user_version = 1; INSERT INTO scopes (name) VALUES ('shop')")
		_ = old.Close()
	}
	if err != nil {
		t.Fatal(err)
	}
	db, err := Open(h)
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	left, _ := pendingScript(db)
	name, err := First(db, Column[string], "SELECT name FROM scopes WHERE NOT EXISTS (SELECT 1 FROM heartbeats)")
	if left != "" || name != "shop" {
		t.Errorf("%d bytes of migrations are left, and the scope is %q: %v", len(left), name, err)
	}
}

func TestANewStoresReceiptsOutrankThoseOfAMomentBefore(t *testing.T) {
	before := time.Now().Add(-2 * time.Millisecond).UnixMicro()
	db, err := Open(home.Home{Dir: t.TempDir(), Drop: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if first, err := First(db, Column[int64], "SELECT seq FROM sqlite_sequence WHERE name = 'outbox'"); first < before {
		t.Errorf("it counts from %d, which is before %d: %v", first, before, err)
	}
}
