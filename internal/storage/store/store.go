// Package store opens, migrates and repairs the SQLite database, and runs transactions on it. The SQL for each table
// is in the package that owns the table.
package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// durable has every commit on disk before it returns. On macOS a plain fsync stops at the drive's cache,
// and only fullfsync goes further. Other systems ignore it.
const durable = "_pragma=synchronous(FULL)&_pragma=fullfsync(1)"

const maxConnections = 4

// ErrAbsent is Peek's answer when there is no store yet.
var ErrAbsent = errors.New("there is no store yet")

// Q runs statements: a DB, or a transaction on it.
type Q interface {
	Exec(query string, args ...any) (sql.Result, error)
	Query(query string, args ...any) (*sql.Rows, error)
}

// DB is an open store. Every commit is on disk before it returns, and wakes those who wait for changes.
type DB struct {
	sql  *sql.DB
	home home.Home
	use  *os.File    // This shared lock keeps a repair from replacing the store while it is open.
	kept *statements // It is nil without KeepStatements.
	// writing has this process's writers take turns, since SQLite would let them sleep and poll for its lock.
	writing sync.Mutex
}

// Open opens the store, creating and migrating it if need be. Its creation arms the handing over of mail.
func Open(h home.Home) (*DB, error) {
	if err := os.MkdirAll(h.Events(), 0o700); err != nil {
		return nil, explain(h, err)
	}
	if !files.Exists(h.Store()) {
		if err := create(h); err != nil {
			return nil, explain(h, err)
		}
	}
	db, err := Peek(h, 30*time.Second)
	if err != nil {
		return nil, err
	}
	if err := db.migrate(); err != nil {
		_ = db.Close()
		return nil, explain(h, err)
	}
	return db, nil
}

// Peek opens a store as it is, for hooks and the status line, and waits for a lock no longer than timeout.
func Peek(h home.Home, timeout time.Duration) (*DB, error) {
	info, err := os.Stat(h.Store())
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, ErrAbsent
	case err != nil:
		return nil, explain(h, err)
	case info.Size() == 0: // SQLite would start afresh, and delete the log.
		return nil, explain(h, errEmpty)
	}
	// If the lock cannot even be opened, opening the store fails too, with a better explanation.
	use, err := files.Share(useLockFile(h), timeout)
	if errors.Is(err, files.ErrLocked) {
		return nil, fault.Refuse("the store %s is being repaired, so nothing was stored", h.Store()).
			WithHint("run the command again when `handoff repair` has ended")
	}
	options := fmt.Sprintf("mode=rw&_txlock=immediate&_pragma=busy_timeout(%d)&%s", timeout.Milliseconds(), durable)
	conn, err := sql.Open("sqlite", fileURI(h.Store(), options))
	if err != nil {
		_ = use.Close()
		return nil, explain(h, err)
	}
	conn.SetMaxOpenConns(maxConnections)
	return &DB{sql: conn, home: h, use: use}, nil
}

func useLockFile(h home.Home) string { return h.Path("store.lock") }

// fileURI is the URI of the file at an absolute path.
func fileURI(path, query string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: query}).String()
}

// Close closes the store.
func (db *DB) Close() error {
	defer db.use.Close()
	return db.sql.Close()
}

// Exec runs one statement as a transaction of its own.
func (db *DB) Exec(query string, args ...any) (result sql.Result, err error) {
	err = db.Write(func(tx Q) error {
		result, err = tx.Exec(query, args...)
		return err
	})
	return result, err
}

// Query reads outside any transaction, and so waits for no writer.
func (db *DB) Query(query string, args ...any) (*sql.Rows, error) {
	if statement := db.prepared(query); statement != nil {
		rows, err := statement.Query(args...)
		return rows, explain(db.home, err)
	}
	rows, err := db.sql.Query(query, args...)
	return rows, explain(db.home, err)
}

// Write runs work as one transaction, which holds the write lock from its start.
func (db *DB) Write(work func(tx Q) error) error {
	changed, err := db.commit(work)
	if changed {
		db.home.Announce()
	}
	return err
}

// WriteQuietly is Write for a change that nobody waits for. It wakes no one.
func (db *DB) WriteQuietly(work func(tx Q) error) error {
	_, err := db.commit(work)
	return err
}

func (db *DB) commit(work func(tx Q) error) (changed bool, err error) {
	db.writing.Lock()
	defer db.writing.Unlock()
	begun, err := db.sql.Begin()
	if err != nil {
		return false, explain(db.home, err)
	}
	defer func() { _ = begun.Rollback() }()
	tx := &transaction{Tx: begun, db: db}
	if err := work(tx); err != nil {
		return false, explain(db.home, err)
	}
	if err := begun.Commit(); err != nil {
		return false, explain(db.home, err)
	}
	return tx.changed, nil
}

// transaction notes whether it has changed a row, since only then is anybody woken.
type transaction struct {
	*sql.Tx
	db      *DB
	changed bool
}

func (tx *transaction) Query(query string, args ...any) (*sql.Rows, error) {
	if statement := tx.db.prepared(query); statement != nil {
		return tx.Stmt(statement).Query(args...)
	}
	return tx.Tx.Query(query, args...)
}

func (tx *transaction) Exec(query string, args ...any) (result sql.Result, err error) {
	if statement := tx.db.prepared(query); statement != nil {
		result, err = tx.Stmt(statement).Exec(args...)
	} else {
		result, err = tx.Tx.Exec(query, args...)
	}
	if err != nil {
		return nil, err
	}
	if n, _ := result.RowsAffected(); n > 0 {
		tx.changed = true
	}
	return result, nil
}

// All runs a query and scans each row. scan must not use the store.
func All[T any](q Q, scan func(*sql.Rows) (T, error), query string, args ...any) ([]T, error) {
	rows, err := q.Query(query, args...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	list := []T{}
	for rows.Next() {
		item, err := scan(rows)
		if err != nil {
			return nil, err
		}
		list = append(list, item)
	}
	if db, ok := q.(*DB); ok {
		return list, explain(db.home, rows.Err())
	}
	return list, rows.Err()
}

// First is All for one row. With none it returns the zero value.
func First[T any](q Q, scan func(*sql.Rows) (T, error), query string, args ...any) (first T, err error) {
	list, err := All(q, scan, query, args...)
	if len(list) > 0 {
		first = list[0]
	}
	return first, err
}

// Column scans a row of one column.
func Column[T any](rows *sql.Rows) (value T, err error) {
	err = rows.Scan(&value)
	return value, err
}
