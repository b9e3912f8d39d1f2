// Package lineage stores the session documents, and which session went on from which of them.
// It owns the tables documents and successors.
package lineage

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"strings"
	"time"

	"handoff/internal/storage/store"
)

// Record is what the store knows of a session document. Its JSON is printed, so fields are only ever added.
type Record struct {
	ID      string    `json:"id"`
	Scope   string    `json:"scope"`
	Path    string    `json:"path"` // It is empty for a link of an imported chain.
	Created time.Time `json:"created"`
	Summary string    `json:"summary"`
	Number  int       `json:"number"` // It is the number of the session that the document is for.

	Author string `json:"author"` // It is the session that hands over.
	Client string `json:"client"`
	Agent  string `json:"agent"`
	Lane   string `json:"lane"`
	Dir    string `json:"dir"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
}

// UncutPath returns the file that holds the session's notes whole, if the document had to cut them.
func (r Record) UncutPath() string { return strings.TrimSuffix(r.Path, ".md") + ".uncut.md" }

// Intent is what the work is for, cleared of secrets. The next document inherits it.
type Intent struct {
	Goal         string   `json:"goal"`         // It is the first request of the line of work.
	Instructions []string `json:"instructions"` // They are the user's later words, oldest first.
	Task         string   `json:"task"`         // It is the main task from a session's notes.
	Context      string   `json:"context"`      // It is the key context from a session's notes.
}

// Document is a Record with its Intent.
type Document struct {
	Record
	Intent Intent `json:"intent"`
}

func scanDocument(rows *sql.Rows) (*Document, error) {
	data, err := store.Column[[]byte](rows)
	if err != nil {
		return nil, err
	}
	document := &Document{}
	if err := json.Unmarshal(data, document); err != nil {
		return nil, fmt.Errorf("decode a stored document: %w", err)
	}
	return document, nil
}

// Insert stores a document, unless one with its id is stored already.
func Insert(q store.Q, d *Document) error {
	data, err := json.Marshal(d)
	if err != nil {
		return fmt.Errorf("encode the document %s: %w", d.ID, err)
	}
	_, err = q.Exec("INSERT OR IGNORE INTO documents (id, scope, author, created, data) VALUES (?, ?, ?, ?, ?)",
		d.ID, d.Scope, d.Author, d.Created.UnixMilli(), string(data))
	return err
}

// Get returns the document with an id, or nil.
func Get(q store.Q, id string) (*Document, error) {
	return store.First(q, scanDocument, "SELECT data FROM documents WHERE id = ?", id)
}

// OriginOf returns the document that a session went on from, or nil.
func OriginOf(q store.Q, session string) (*Document, error) {
	return store.First(q, scanDocument, "SELECT data FROM successors JOIN documents ON id = document WHERE session = ?", session)
}

// LatestBy returns the last document that hands over a session, or nil.
func LatestBy(q store.Q, session string) (*Document, error) {
	return store.First(q, scanDocument, "SELECT data FROM documents WHERE author = ? AND author != '' ORDER BY created DESC", session)
}

// All returns the documents of every scope, oldest first.
func All(q store.Q) ([]*Document, error) {
	return store.All(q, scanDocument, "SELECT data FROM documents ORDER BY created, id")
}

// InScope returns a scope's documents, oldest first.
func InScope(q store.Q, scope string) ([]*Document, error) {
	return store.All(q, scanDocument, "SELECT data FROM documents WHERE scope = ? ORDER BY created, id", scope)
}

// Dirs returns the directories in which a scope's documents were written.
func Dirs(q store.Q, scope string) ([]string, error) {
	return store.All(q, store.Column[string], "SELECT DISTINCT coalesce(data ->> 'dir', '') FROM documents WHERE scope = ?", scope)
}

// MoveDir points a scope's documents at the new place of a directory.
func MoveDir(q store.Q, scope, from, to string) error {
	_, err := q.Exec("UPDATE documents SET data = json_set(data, '$.dir', ?3) WHERE scope = ?1 AND data ->> 'dir' = ?2", scope, from, to)
	return err
}
