package store

import (
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// Migrations are named NNN_what.sql and only add, so that older processes live through an upgrade.
//
//go:embed migrations/*.sql
var migrations embed.FS

// scriptFrom returns the script that brings a store of this version up to date, or "".
func scriptFrom(version int) (string, error) {
	steps, err := migrations.ReadDir("migrations")
	if err != nil {
		return "", err
	}
	var script strings.Builder
	for _, step := range steps {
		number, err := strconv.Atoi(step.Name()[:3])
		if err != nil {
			return "", fmt.Errorf("number the migration %s: %w", step.Name(), err)
		}
		if number <= version {
			continue
		}
		text, err := migrations.ReadFile("migrations/" + step.Name())
		if err != nil {
			return "", err
		}
		fmt.Fprintf(&script, "%s\nPRAGMA user_version = %d;\n", text, number)
	}
	return script.String(), nil
}

func version(q Q) (int, error) { return First(q, Column[int], "PRAGMA user_version") }

func pendingScript(q Q) (string, error) {
	n, err := version(q)
	if err != nil {
		return "", err
	}
	return scriptFrom(n)
}

func upgrade(tx Q) error {
	script, err := pendingScript(tx)
	if err != nil || script == "" {
		return err
	}
	_, err = tx.Exec(script)
	return err
}

// migrate takes the write lock only if there is something to do.
func (db *DB) migrate() error {
	if script, err := pendingScript(db); err != nil || script == "" {
		return err
	}
	return db.Write(upgrade)
}

// create puts a whole store in place, so that an empty file there is never one of ours.
func create(h home.Home) error {
	lock, err := files.Lock(h.Path("create.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	if files.Exists(h.Store()) {
		return nil
	}
	path, err := build(h, func(Q) error { return nil })
	if err != nil {
		return err
	}
	if err := h.Arm(true); err != nil {
		return err
	}
	return install(h, path)
}

// build makes an up-to-date store beside the real one, and returns its path.
func build(h home.Home, fill func(tx Q) error) (string, error) {
	path := h.Store() + ".new"
	// An interrupted build may have left these files.
	if err := removeIfPresent(path+"-wal", path+"-shm"); err != nil {
		return "", err
	}
	if err := os.WriteFile(path, nil, 0o600); err != nil {
		return "", err
	}
	conn, err := sql.Open("sqlite", fileURI(path, "mode=rw&_pragma=journal_mode(MEMORY)&"+durable))
	if err != nil {
		return "", err
	}
	fillErr := initialize(conn, fill)
	closeErr := conn.Close()
	if err := errors.Join(fillErr, closeErr); err != nil {
		_ = os.Remove(path)
		return "", err
	}
	return path, nil
}

// initialize makes the tables and fills them in one transaction, and then turns the write-ahead log on.
func initialize(conn *sql.DB, fill func(tx Q) error) error {
	tx, err := conn.Begin()
	if err != nil {
		return err
	}
	defer func() { _ = tx.Rollback() }()
	if err := upgrade(tx); err != nil {
		return err
	}
	if err := fill(tx); err != nil {
		return err
	}
	if err := tx.Commit(); err != nil {
		return err
	}
	_, err = conn.Exec("PRAGMA journal_mode = WAL")
	return err
}

// install makes path the store. It removes an earlier store's log, which SQLite would take for this one's.
func install(h home.Home, path string) error {
	if err := removeIfPresent(h.Store()+"-wal", h.Store()+"-shm"); err != nil {
		return err
	}
	return os.Rename(path, h.Store())
}

func removeIfPresent(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
