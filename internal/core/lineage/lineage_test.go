package lineage

import (
	"testing"
	"time"

	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

func openStore(t *testing.T) *store.DB {
	fixture.Slow(t)
	db, err := store.Open(home.Home{Dir: t.TempDir(), Drop: t.TempDir()})
	fixture.Must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// write stores a document of the scope shop, made at the given second.
func write(t *testing.T, db *store.DB, id, author string, second int64) {
	t.Helper()
	fixture.Must(t, Insert(db, &Document{Record: Record{ID: id, Scope: "shop", Path: id + ".md", Author: author, Created: time.Unix(second, 0)}}))
}

func wasSucceeded(t *testing.T, db *store.DB, session string) bool {
	t.Helper()
	succeeded, err := WasSucceeded(db, session)
	fixture.Must(t, err)
	return succeeded
}

func TestADocumentIsStoredOnce(t *testing.T) {
	db := openStore(t)
	write(t, db, "d1", "first", 1)
	write(t, db, "d1", "second", 2)
	stored, err := Get(db, "d1")
	fixture.Must(t, err)
	fixture.Want(t, "its author", stored.Author, "first")
}

func TestASessionsLatestDocumentGoesByTimeAndNeedsAnAuthor(t *testing.T) {
	db := openStore(t)
	write(t, db, "late", "one", 9)
	write(t, db, "early", "one", 1)
	write(t, db, "anonymous", "", 5)
	latest, err := LatestBy(db, "one")
	fixture.Must(t, err)
	fixture.Want(t, "the latest", latest.ID, "late")
	if found, err := LatestBy(db, ""); found != nil || err != nil {
		t.Errorf("no session has written %+v, %v", found, err)
	}
}

func TestASessionHasOneOriginAndIsGivenItOnce(t *testing.T) {
	db := openStore(t)
	write(t, db, "d1", "one", 1)
	write(t, db, "d2", "one", 2)
	fixture.Must(t, AddSuccessor(db, Successor{Session: "two", Document: "d1"}))
	fixture.Must(t, AddSuccessor(db, Successor{Session: "two", Document: "d2"}))
	origin, err := OriginOf(db, "two")
	fixture.Must(t, err)
	fixture.Want(t, "its origin", origin.ID, "d1")
	for _, want := range []bool{true, false} {
		first, err := MarkGiven(db, "two")
		fixture.Must(t, err)
		fixture.Want(t, "given for the first time", first, want)
	}
}

func TestASessionIsSucceededUntilItTakesWorkOverAgain(t *testing.T) {
	db := openStore(t)
	write(t, db, "d1", "one", 1)
	fixture.Want(t, "with only a document", wasSucceeded(t, db, "one"), false)
	fixture.Must(t, AddSuccessor(db, Successor{Session: "two", Document: "d1"}))
	fixture.Want(t, "with a successor", wasSucceeded(t, db, "one"), true)
	write(t, db, "d2", "two", 2)
	fixture.Must(t, AddSuccessor(db, Successor{Session: "one", Document: "d2"}))
	fixture.Want(t, "after it has taken the work back", wasSucceeded(t, db, "one"), false)
	fixture.Want(t, "the session that gave it back", wasSucceeded(t, db, "two"), true)
}

func TestALinkOfAnImportedChainReplacesNoSession(t *testing.T) {
	db := openStore(t)
	fixture.Must(t, Insert(db, &Document{Record: Record{ID: "imported", Scope: "shop", Author: "one"}}))
	fixture.Must(t, AddSuccessor(db, Successor{Session: "two", Document: "imported"}))
	fixture.Want(t, "succeeded", wasSucceeded(t, db, "one"), false)
}

func TestAMovedDirectoryChangesOnlyItsOwnScopesDocuments(t *testing.T) {
	db := openStore(t)
	for id, scope := range map[string]string{"d1": "shop", "d2": "blog"} {
		fixture.Must(t, Insert(db, &Document{Record: Record{ID: id, Scope: scope, Dir: "/old"}}))
	}
	fixture.Must(t, MoveDir(db, "shop", "/old", "/new"))
	for scope, want := range map[string]string{"shop": "/new", "blog": "/old"} {
		dirs, err := Dirs(db, scope)
		fixture.Must(t, err)
		fixture.Want(t, scope, dirs, []string{want})
	}
}
