package store

import (
	"testing"

	"handoff/internal/storage/home"
)

func TestCommitsGoPastTheDrivesCache(t *testing.T) {
	db, err := Open(home.Home{Dir: t.TempDir(), Drop: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if on, err := All(db, Column[int], "PRAGMA fullfsync"); err != nil || len(on) != 1 || on[0] != 1 {
		t.Errorf("fullfsync is %v (%v)", on, err)
	}
}
