package store

import (
	"testing"
	"time"

	"handoff/internal/home"
)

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
