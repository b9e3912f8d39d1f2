package team

import (
	"os"
	"path/filepath"
	"testing"
	"time"

	"handoff/internal/rig/fixture"
	"handoff/internal/storage/store"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func createScope(t *testing.T, db *store.DB, dir string) Scope {
	t.Helper()
	scope, err := CreateScope(db, dir)
	fixture.Must(t, err)
	return scope
}

func scopeNameAt(t *testing.T, db *store.DB, dir string) string {
	t.Helper()
	scope, err := ScopeAt(db, dir)
	fixture.Must(t, err)
	return scope.Name
}

func TestTwoRepositoriesOfOneNameGetTwoScopes(t *testing.T) {
	db, first, second := openStore(t), fixture.Repo(t), fixture.Repo(t)
	names := []string{createScope(t, db, first).Name, createScope(t, db, second).Name, createScope(t, db, first).Name}
	fixture.Want(t, "the scopes", names, []string{"shop", "shop-2", "shop"})
}

func TestEveryWorktreeAndSpellingOfARepositoryHasItsScope(t *testing.T) {
	db, root := openStore(t), fixture.Repo(t)
	fixture.Git(t, root, "worktree", "add", "-q", root+"_api")
	fixture.Must(t, os.Symlink(root, root+"_link"))
	fixture.Want(t, "the root of a scope made in a lane", createScope(t, db, root+"_api").Root, root)
	for _, dir := range []string{root, root + "_api", root + "_link"} {
		fixture.Want(t, dir, scopeNameAt(t, db, dir), "shop")
	}
}

func TestAFolderWithoutGitHasTheScopeOfTheNearestFolderAbove(t *testing.T) {
	db, top := openStore(t), fixture.Dir(t)
	fixture.Write(t, filepath.Join(top, "notes", "old", "a.md"), "")
	createScope(t, db, filepath.Join(top, "notes"))
	fixture.Want(t, "below it", scopeNameAt(t, db, filepath.Join(top, "notes", "old")), "notes")
	fixture.Want(t, "above it", scopeNameAt(t, db, top), "")
}

func TestAScopeMadeByNameBecomesOnlyItsOwnProjects(t *testing.T) {
	db, own, other := openStore(t), fixture.Repo(t), fixture.Repo(t)
	_, err := EnsureScope(db, "shop", own)
	fixture.Must(t, err)
	fixture.Want(t, "another project", createScope(t, db, other).Name, "shop-2")
	fixture.Want(t, "its own project", createScope(t, db, own).Name, "shop")
}

func TestAMarkTellsAMovedRepositoryFromACopy(t *testing.T) {
	db, root := openStore(t), fixture.Repo(t)
	fixture.Must(t, SetMark(db, createScope(t, db, root)))
	fixture.Must(t, os.CopyFS(root+"_copy", os.DirFS(root)))
	fixture.Must(t, os.Rename(root, root+"_moved"))
	moved, copied := ReadMark(root+"_moved/.git"), ReadMark(root+"_copy/.git")
	fixture.Want(t, "which is the original", []bool{moved.Original, copied.Original}, []bool{true, false})
	owner, err := moved.Scope(db)
	fixture.Must(t, err)
	fixture.Want(t, "the mark's scope", owner.Name, "shop")
}

func TestAMovedProjectTakesItsScopeAlong(t *testing.T) {
	db, root := openStore(t), fixture.Repo(t)
	scope := createScope(t, db, root)
	fixture.Must(t, os.Rename(root, root+"_moved"))
	_, err := Move(db, scope, root+"_moved")
	fixture.Must(t, err)
	fixture.Want(t, "the scope at the new place", scopeNameAt(t, db, root+"_moved"), "shop")
}

func TestNoHostIsOnlineOnceTheLinksLeaseHasRunOut(t *testing.T) {
	db := openStore(t)
	fixture.Must(t, Join(db, Server{Host: "laptop"}))
	fixture.Must(t, SetHost(db, "build", []RemoteAgent{{Scope: "shop", Name: "audit"}}))
	for lease, want := range map[time.Duration]int{time.Hour: 1, -time.Second: 0} {
		fixture.Must(t, LinkUp(db, "stream", lease))
		hosts, err := Hosts(db, "")
		fixture.Must(t, err)
		fixture.Want(t, "hosts with a lease of "+lease.String(), len(hosts), want)
	}
}

func TestLeavingAServerClosesEverySharedScope(t *testing.T) {
	db := openStore(t)
	_, err := EnsureScope(db, "shop", "")
	fixture.Must(t, err)
	fixture.Must(t, Join(db, Server{Host: "laptop"}))
	fixture.Must(t, SetShared(db, "shop", true))
	fixture.Must(t, Leave(db))
	shared, err := IsShared(db, "shop")
	fixture.Must(t, err)
	fixture.Want(t, "shared", shared, false)
}
