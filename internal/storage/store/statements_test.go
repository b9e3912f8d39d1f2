package store

import (
	"fmt"
	"strings"
	"sync"
	"testing"

	"handoff/internal/storage/home"
)

func openKeeping(t *testing.T) *DB {
	db, err := Open(home.Home{Dir: t.TempDir(), Drop: t.TempDir()})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = db.Close() })
	db.KeepStatements()
	if _, err := db.Exec("CREATE TABLE counted (n INTEGER UNIQUE)"); err != nil {
		t.Fatal(err)
	}
	return db
}

// Each goroutine brings new statements, in and out of transactions, and there are more of them than connections.
func TestKeptStatementsServeManyWritersAtOnce(t *testing.T) {
	const writers, rounds = 3 * maxConnections, 3
	db := openKeeping(t)
	var running sync.WaitGroup
	for writer := range writers {
		running.Go(func() {
			count := fmt.Sprintf("SELECT count(*) FROM counted WHERE %d >= 0", writer)
			for range rounds {
				err := db.Write(func(tx Q) error {
					n, err := First(tx, Column[int], count)
					if err != nil {
						return err
					}
					_, err = tx.Exec("INSERT INTO counted VALUES (?)", n)
					return err
				})
				if n, readErr := First(db, Column[int], count); err != nil || readErr != nil || n == 0 {
					t.Errorf("wrote with %v, and then read %d with %v", err, n, readErr)
				}
			}
		})
	}
	running.Wait()
	if n, err := First(db, Column[int], "SELECT count(*) FROM counted"); n != writers*rounds || err != nil {
		t.Errorf("there are %d rows (%v)", n, err)
	}
}

func TestAKeptStatementOutlivesItsFailureAndAMigration(t *testing.T) {
	db := openKeeping(t)
	const insert, sum = "INSERT INTO counted (n) VALUES (?)", "SELECT sum(n) FROM counted"
	for i, n := range []int{1, 1, 2} {
		if _, err := db.Exec(insert, n); (err != nil) != (i == 1) {
			t.Fatalf("insert %d gives %v", i, err)
		}
		if _, err := db.Exec(fmt.Sprintf("ALTER TABLE counted ADD COLUMN added%d TEXT", i)); err != nil {
			t.Fatal(err)
		}
	}
	if n, err := First(db, Column[int], sum); n != 3 || err != nil {
		t.Errorf("the sum is %d (%v)", n, err)
	}
	if _, err := First(db, Column[int], "SELECT n FROM absent"); err == nil || !strings.Contains(err.Error(), "absent") {
		t.Errorf("a query of a missing table gives %v", err)
	}
}

func TestOnlySoManyStatementsAreKept(t *testing.T) {
	db := openKeeping(t)
	for want := range maxStatements + 10 {
		if n, err := First(db, Column[int], fmt.Sprint("SELECT ", want)); n != want || err != nil {
			t.Fatalf("query %d gives %d (%v)", want, n, err)
		}
	}
	if len(db.kept.byText) != maxStatements {
		t.Errorf("%d statements are kept", len(db.kept.byText))
	}
}
