package team

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/store"
)

// A Mark is a file in a repository's git directory by which its team knows it after a move. A clone has none.
// A copy has the same one, but in a directory with another inode than the mark names.
type Mark struct {
	ID       string
	Original bool // it is in the very directory in which it was written
}

const (
	markFile  = "handoff-id"
	markPlace = "repository " // With the id after it, this is the mark's key in the table places.
)

// ReadMark returns the mark in a common git directory, or one with no ID.
func ReadMark(repository string) Mark {
	if repository == "" {
		return Mark{}
	}
	data, _ := files.Read(filepath.Join(repository, markFile), 1<<10) // Most repositories have none.
	id, inode, _ := strings.Cut(strings.TrimSpace(string(data)), " ")
	return Mark{ID: id, Original: id != "" && inode == files.Inode(repository)}
}

// Scope returns the scope that knows the mark, or one with no name.
func (m Mark) Scope(q store.Q) (Scope, error) {
	if m.ID == "" {
		return Scope{}, nil
	}
	return store.First(q, scanScope, scopeColumns+"WHERE name = (SELECT scope FROM places WHERE place = ?)", markPlace+m.ID)
}

// MarksOf returns the ids of the marks that a scope knows. It has several if a new clone took its repository's place.
func MarksOf(q store.Q, scope string) ([]string, error) {
	return store.All(q, store.Column[string],
		"SELECT substr(place, length(?1) + 1) FROM places WHERE scope = ?2 AND place LIKE ?1 || '%'", markPlace, scope)
}

// SetMark marks the scope's repository as its own. A git directory that cannot be written stays without a mark,
// and its team is then only known by its path.
func SetMark(tx store.Q, scope Scope) error {
	if scope.Repository == "" || !files.Exists(filepath.Join(scope.Repository, "HEAD")) {
		return nil
	}
	mark := ReadMark(scope.Repository)
	owner, err := mark.Scope(tx)
	if err != nil {
		return fmt.Errorf("look up the mark of %s: %w", scope.Root, err)
	}
	if owner.Name == scope.Name && mark.Original {
		return nil
	}
	ownedByAnother := owner.Name != "" && owner.Name != scope.Name
	if ownedByAnother || !mark.Original {
		mark.ID = strings.ToLower(rand.Text())
	}
	text := mark.ID + " " + files.Inode(scope.Repository) + "\n"
	if written := files.Write(filepath.Join(scope.Repository, markFile), []byte(text), 0o644) == nil; !written {
		return nil
	}
	return RememberScope(tx, markPlace+mark.ID, scope.Name)
}

// DropMark takes the mark out of a copy, so that it does not pass for the original once that has gone.
func DropMark(repository string) {
	_ = os.Remove(filepath.Join(repository, markFile)) // A copy that cannot be written is recognised anew each time.
}

// Move gives the scopes of one project its new folder. A scope that had that folder is left without one.
// It returns the scopes that have moved.
func Move(tx store.Q, from Scope, root string) ([]Scope, error) {
	repository := root
	if w, ok := git.Find(root); ok {
		repository = w.CommonDir
	}
	moved, err := store.All(tx, scanScope, scopeColumns+"WHERE root = ?1 AND (repository IS NULL OR name = ?2)", from.Root, from.Name)
	if err != nil {
		return nil, fmt.Errorf("list the scopes of %s: %w", from.Root, err)
	}
	for _, statement := range []string{
		"UPDATE scopes SET repository = NULL WHERE repository = :repository",
		"UPDATE scopes SET root = :root WHERE root = :was AND (repository IS NULL OR name = :name)",
		"UPDATE scopes SET repository = :repository WHERE name = :name",
		"DELETE FROM places WHERE scope = :name AND place LIKE :marks",
	} {
		_, err := tx.Exec(statement, sql.Named("repository", repository), sql.Named("root", root), sql.Named("was", from.Root),
			sql.Named("name", from.Name), sql.Named("marks", markPlace+"%"))
		if err != nil {
			return nil, fmt.Errorf("move scope %s to %s: %w", from.Name, root, err)
		}
	}
	return moved, SetMark(tx, Scope{Name: from.Name, Root: root, Repository: repository})
}
