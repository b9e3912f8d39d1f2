// Package succession carries a session's work on into a fresh session, of any client.
package succession

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// Record is what the store knows of a session document.
type Record struct {
	ID      string    `json:"id"`
	Scope   string    `json:"scope"`
	Path    string    `json:"path"` // empty for a link of an imported chain
	Created time.Time `json:"created"`
	Summary string    `json:"summary"`
	Number  int       `json:"number"` // that of the session that it is for

	Author string `json:"author"` // the session that it hands over from
	Client string `json:"client"`
	Agent  string `json:"agent"`
	Lane   string `json:"lane"`
	Dir    string `json:"dir"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
}

// stored is a Record with what the next document inherits, should the successor never get to write notes.
type stored struct {
	Record
	Intent intent `json:"intent"`
}

func scanStored(rows *sql.Rows) (*stored, error) {
	data, err := store.Column[[]byte](rows)
	s := &stored{}
	return s, cmp.Or(err, json.Unmarshal(data, s))
}

func get(q store.Q, id string) (*stored, error) {
	return store.First(q, scanStored, "SELECT data FROM documents WHERE id = ?", id)
}

// origin returns the document that a session went on from, or nil.
func origin(q store.Q, session string) (*stored, error) {
	return store.First(q, scanStored, "SELECT data FROM successors JOIN documents ON id = document WHERE session = ?", session)
}

func (s *stored) insert(q store.Q) error {
	data, err := json.Marshal(s)
	if err == nil {
		_, err = q.Exec("INSERT OR IGNORE INTO documents (id, scope, author, created, data) VALUES (?, ?, ?, ?, ?)",
			s.ID, s.Scope, s.Author, s.Created.UnixMilli(), string(data))
	}
	return err
}

const (
	filePrefix = "succession-"
	// continues is in both of a successor's prompts, the short one and the Starting Prompt.
	continues = "Continue from session handoff."
)

func documentPath(h home.Home, scope, id string) string {
	return filepath.Join(h.Documents(scope), filePrefix+id+".md")
}

func writeFile(path, text string, mode os.FileMode) error {
	err := os.MkdirAll(filepath.Dir(path), 0o700)
	if err == nil {
		err = files.Write(path, []byte(text), mode)
	}
	if err != nil {
		return fault.Refuse("cannot write %s: %w", path, err).WithHint("check that you may write there, and that the disk has room")
	}
	return nil
}

// shortPrompt is what a launched successor is started with.
func (r Record) shortPrompt() string {
	return fmt.Sprintf("[LANE=%s] %s Read %s as your first action.", r.Lane, continues, r.Path)
}

// documentIn returns the id of the document that a successor's prompt names, or "".
func documentIn(prompt string) string {
	_, rest, _ := strings.Cut(prompt, continues)
	line, _, _ := strings.Cut(rest, "\n")
	at := strings.LastIndex(line, filePrefix)
	if at < 0 {
		return ""
	}
	if id, _, ok := strings.Cut(line[at+len(filePrefix):], ".md"); ok && mail.IsID(id) {
		return id
	}
	return ""
}
