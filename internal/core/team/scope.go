package team

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/store"
)

// Scope is one project's team.
type Scope struct {
	Name string
	// Repository is git's common directory, or a folder without git. It is empty for a scope that was made by name.
	Repository string
	Root       string    // the main worktree, whose settings count; empty outside any project
	Session    string    // the terminal session that start made
	Progress   time.Time // the latest known human prompt or change in a lane
}

const scopeColumns = "SELECT name, coalesce(repository, ''), root, session, progress_at FROM scopes "

func scanScope(rows *sql.Rows) (s Scope, err error) {
	var progress int64
	err = rows.Scan(&s.Name, &s.Repository, &s.Root, &s.Session, &progress)
	s.Progress = time.UnixMilli(progress)
	return s, err
}

// Scopes lists every scope by name.
func Scopes(q store.Q) ([]Scope, error) { return store.All(q, scanScope, scopeColumns+"ORDER BY name") }

// GetScope returns the scope of that name, or one with no name.
func GetScope(q store.Q, name string) (Scope, error) {
	return store.First(q, scanScope, scopeColumns+"WHERE name = ?", name)
}

// ScopeAt returns the stored scope of the repository that holds dir, or one with no name. Without git, that is
// the scope that was started in dir or the nearest folder above it.
func ScopeAt(q store.Q, dir string) (Scope, error) {
	if w, ok := git.Find(dir); ok {
		return scopeOf(q, w.CommonDir)
	}
	for dir = files.Real(dir); ; dir = filepath.Dir(dir) {
		if s, err := scopeOf(q, dir); err != nil || s.Name != "" || dir == filepath.Dir(dir) {
			return s, err
		}
	}
}

// scopeOf also finds a folder under another spelling: in another letter case, on a second mount, or behind a link.
func scopeOf(q store.Q, repository string) (Scope, error) {
	exact, err := store.First(q, scanScope, scopeColumns+"WHERE repository = ?", repository)
	if err != nil || exact.Name != "" {
		return exact, err
	}
	scopes, err := Scopes(q)
	if err != nil {
		return Scope{}, err
	}
	for _, s := range scopes {
		if s.Repository != "" && files.Same(s.Repository, repository) {
			return s, nil
		}
	}
	return Scope{}, nil
}

// CreateScope stores a scope for the repository or folder at dir unless it has one: its name made legal, with a
// suffix if another has that name.
func CreateScope(tx store.Q, dir string) (Scope, error) {
	if s, err := ScopeAt(tx, dir); err != nil || s.Name != "" {
		return s, err
	}
	repository, root := files.Real(dir), files.Real(dir)
	if w, ok := git.Find(dir); ok {
		repository, root = w.CommonDir, w.Main()
	}
	base := defaultScopeName(repository)
	for n := 1; ; n++ {
		name := base
		if n > 1 {
			name = fmt.Sprintf("%s-%d", base, n)
		}
		// A scope that was made by name in this very project, or in none, becomes the project's.
		result, err := tx.Exec(`INSERT INTO scopes (name, repository, root) VALUES (?1, ?2, ?3)
			ON CONFLICT (name) DO UPDATE SET repository = ?2, root = ?3 WHERE repository IS NULL AND root IN ('', ?3)`, name, repository, root)
		if err != nil {
			return Scope{}, err
		}
		if stored, _ := result.RowsAffected(); stored > 0 {
			return GetScope(tx, name)
		}
	}
}

// defaultScopeName names a scope after its folder, whether the repository is shop/.git, the bare shop.git or just shop.
func defaultScopeName(repository string) string {
	folder := strings.TrimSuffix(repository, string(filepath.Separator)+".git")
	return SanitizeName(strings.TrimSuffix(filepath.Base(folder), ".git"))
}

// EnsureScope stores a scope by name unless it exists. One that has no project yet takes the repository at dir, if there is one.
func EnsureScope(tx store.Q, name, dir string) (Scope, error) {
	if err := CheckName("scope", name); err != nil {
		return Scope{}, err
	}
	root := ""
	if w, ok := git.Find(dir); ok && dir != "" {
		root = w.Main()
	}
	_, err := tx.Exec(`INSERT INTO scopes (name, root) VALUES (?1, ?2)
		ON CONFLICT (name) DO UPDATE SET root = ?2 WHERE root = '' AND ?2 != ''`, name, root)
	if err != nil {
		return Scope{}, err
	}
	return GetScope(tx, name)
}

// SetSession records the terminal session that holds a scope's panes.
func SetSession(q store.Q, scope, session string) error {
	_, err := q.Exec("UPDATE scopes SET session = ?1 WHERE name = ?2 AND session != ?1", session, scope)
	return err
}

// NoteProgress records a human prompt or a change in a lane.
func NoteProgress(q store.Q, scope string, at time.Time) error {
	_, err := q.Exec("UPDATE scopes SET progress_at = ? WHERE name = ?", at.UnixMilli(), scope)
	return err
}

// RememberScope remembers a scope for a terminal or a session.
func RememberScope(q store.Q, place, scope string) error {
	_, err := q.Exec("REPLACE INTO places (place, scope) VALUES (?, ?)", place, scope)
	return err
}

// RememberedScope returns what RememberScope stored, or "".
func RememberedScope(q store.Q, place string) (string, error) {
	return store.First(q, store.Column[string], "SELECT scope FROM places WHERE place = ?", place)
}
