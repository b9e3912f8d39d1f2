package store

import (
	"embed"
	"fmt"
	"os"
	"strconv"

	"handoff/internal/files"
)

// Migrations are named NNN_what.sql and only add, so that older processes live through an upgrade.
//
//go:embed migrations/*.sql
var migrations embed.FS

func (db *DB) migrate() error {
	steps, err := migrations.ReadDir("migrations")
	if err != nil {
		return err
	}
	number := func(i int) int {
		n, _ := strconv.Atoi(steps[i].Name()[:3])
		return n
	}
	if version, err := db.version(); err == nil && version >= number(len(steps)-1) {
		return nil
	}
	// Switching a new file to WAL ignores the busy timeout, so those who create it take turns.
	lock, err := files.Lock(db.home.Path("migrate.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	version, err := db.version()
	if err == nil && version == 0 {
		err = db.create()
	}
	for i := 0; i < len(steps) && err == nil; i++ {
		if number(i) > version {
			err = db.apply(steps[i].Name(), number(i))
		}
	}
	return err
}

func (db *DB) version() (int, error) { return First(db, Column[int], "PRAGMA user_version") }

func (db *DB) create() error {
	if err := os.Chmod(db.home.Store(), 0o600); err != nil {
		return err
	}
	if _, err := db.sql.Exec("PRAGMA journal_mode = WAL"); err != nil {
		return err
	}
	return db.home.Arm(true)
}

func (db *DB) apply(name string, number int) error {
	script, err := migrations.ReadFile("migrations/" + name)
	if err == nil {
		_, err = db.Exec(fmt.Sprintf("%s\nPRAGMA user_version = %d;", script, number))
	}
	return err
}
