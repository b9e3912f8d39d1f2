package store

import (
	"bytes"
	"os"
	"strings"
	"testing"

	"handoff/internal/storage/home"
)

// damaged returns a home whose store was filled by a script, and has then lost the page that holds a text.
func damaged(t *testing.T, script, text string) home.Home {
	h := home.Home{Dir: t.TempDir(), Drop: t.TempDir()}
	db, err := Open(h)
	if err == nil {
		_, err = db.Exec(script)
		_ = db.Close()
	}
	data, _ := os.ReadFile(h.Store())
	if err == nil {
		const page = 4096
		clear(data[bytes.LastIndex(data, []byte(text))/page*page:][:page])
		err = os.WriteFile(h.Store(), data, 0o600)
	}
	if err != nil {
		t.Fatal(err)
	}
	return h
}

func TestDamageAtTheStartOfAPrunedTableLosesOnlyItsPage(t *testing.T) {
	h := damaged(t, `WITH RECURSIVE r(n) AS (SELECT 100000 UNION ALL SELECT n + 1 FROM r WHERE n < 100099)
		INSERT INTO bodies SELECT n, printf('(%d) %3000s', n, 'x') FROM r`, "(100000)")
	saved, broken := 0, []string{}
	err := Repair(h, func(tx Q, s SalvageResult) (err error) {
		broken = s.Broken
		saved, err = First(tx, Column[int], "SELECT count(*) FROM bodies")
		return err
	})
	if err != nil || saved != 99 || len(broken) != 1 {
		t.Errorf("%d of 100 rows are saved: %q, %v", saved, broken, err)
	}
}

func TestTheStoreOfANewerVersionIsLeftToThatVersion(t *testing.T) {
	h := damaged(t, "CREATE TABLE newer (x); INSERT INTO newer VALUES (1); INSERT INTO bodies VALUES (1, 'a text'); PRAGMA user_version = 999", "a text")
	before, _ := os.ReadFile(h.Store())
	err := Repair(h, func(Q, SalvageResult) error { return nil })
	if after, _ := os.ReadFile(h.Store()); err == nil || !strings.Contains(err.Error(), "newer handoff") || !bytes.Equal(before, after) {
		t.Errorf("the repair said %v", err)
	}
}
