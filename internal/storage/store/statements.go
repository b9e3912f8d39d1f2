package store

import (
	"database/sql"
	"sync"
	"time"
)

// maxStatements bounds the memory of a process whose statements vary in their text.
const maxStatements = 256

// statements keeps SQL in its parsed form, since parsing takes longer than running most of ours.
type statements struct {
	mu     sync.Mutex
	byText map[string]*sql.Stmt
}

// KeepStatements makes the store quicker for a process that runs the same statements again and again.
// Call it before the first use.
func (db *DB) KeepStatements() {
	db.kept = &statements{byText: map[string]*sql.Stmt{}}
	// Statements belong to a connection, so those that a busy time has opened stay until it is over.
	db.sql.SetMaxIdleConns(maxConnections)
	db.sql.SetConnMaxIdleTime(time.Minute)
}

// prepared returns the kept statement for a query. It returns nil if the query is to be run from its text,
// which also reports an error in it.
func (db *DB) prepared(query string) *sql.Stmt {
	if db.kept == nil {
		return nil
	}
	statement, hasRoom := db.kept.get(query)
	if statement != nil || !hasRoom {
		return statement
	}
	// The lock is not held here, since preparing may wait for a connection whose user needs the lock.
	statement, err := db.sql.Prepare(query)
	if err != nil {
		return nil
	}
	return db.kept.add(query, statement)
}

func (s *statements) get(query string) (statement *sql.Stmt, hasRoom bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byText[query], len(s.byText) < maxStatements
}

// add returns the statement that is kept, which is another goroutine's if that came first.
func (s *statements) add(query string, statement *sql.Stmt) *sql.Stmt {
	s.mu.Lock()
	defer s.mu.Unlock()
	if first := s.byText[query]; first != nil {
		_ = statement.Close()
		return first
	}
	s.byText[query] = statement
	return statement
}
