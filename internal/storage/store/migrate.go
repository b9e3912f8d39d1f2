package store

import (
	"database/sql"
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strconv"

	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// Migrations are named NNN_what.sql and only add, so that older processes live through an upgrade.
//
//go:embed migrations/*.sql
var migrations embed.FS

// due returns the script that brings a store of this version up to date, or "".
func due(version int) (script string, err error) {
	steps, err := migrations.ReadDir("migrations")
	for _, step := range steps {
		if number, _ := strconv.Atoi(step.Name()[:3]); number > version && err == nil {
			var text []byte
			text, err = migrations.ReadFile("migrations/" + step.Name())
			script += fmt.Sprintf("%s\nPRAGMA user_version = %d;\n", text, number)
		}
	}
	return script, err
}

func version(q Q) (int, error) { return First(q, Column[int], "PRAGMA user_version") }

func dueFor(q Q) (string, error) {
	n, err := version(q)
	if err != nil {
		return "", err
	}
	return due(n)
}

func upgrade(tx Q) error {
	script, err := dueFor(tx)
	if err == nil && script != "" {
		_, err = tx.Exec(script)
	}
	return err
}

// migrate takes the write lock only if there is something to do.
func (db *DB) migrate() error {
	if script, err := dueFor(db); err != nil || script == "" {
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
	if err == nil {
		err = h.Arm(true)
	}
	if err != nil {
		return err
	}
	return install(h, path)
}

// build makes an up-to-date store beside the real one, and returns its path.
func build(h home.Home, fill func(tx Q) error) (path string, err error) {
	path = h.Store() + ".new"
	if err := errors.Join(remove(path+"-wal", path+"-shm"), os.WriteFile(path, nil, 0o600)); err != nil {
		return "", err
	}
	conn, err := sql.Open("sqlite", address(path, "mode=rw&_pragma=journal_mode(MEMORY)&"+durable))
	if err != nil {
		return "", err
	}
	tx, err := conn.Begin()
	if err == nil {
		if err = upgrade(tx); err == nil {
			err = fill(tx)
		}
		if err == nil {
			err = tx.Commit()
		}
		_ = tx.Rollback()
	}
	if err == nil {
		_, err = conn.Exec("PRAGMA journal_mode = WAL")
	}
	if err = errors.Join(err, conn.Close()); err != nil {
		_ = os.Remove(path)
	}
	return path, err
}

// install makes path the store. SQLite would take an earlier store's log for this one's.
func install(h home.Home, path string) error {
	if err := remove(h.Store()+"-wal", h.Store()+"-shm"); err != nil {
		return err
	}
	return os.Rename(path, h.Store())
}

func remove(paths ...string) error {
	for _, path := range paths {
		if err := os.Remove(path); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
	}
	return nil
}
