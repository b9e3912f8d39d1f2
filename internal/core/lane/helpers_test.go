package lane

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/platform/fault"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
	"handoff/internal/storage/trash"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// shop is a temporary repository with a handoff home of its own.
type shop struct {
	t    *testing.T
	root string
	home home.Home
	// settings are changed in every Repo that the test opens.
	settings func(*config.Config)
}

// newShop changes the environment, so the test cannot be parallel.
func newShop(t *testing.T) *shop {
	t.Helper()
	fixture.Slow(t)
	s := &shop{t: t, root: fixture.Repo(t), home: home.Home{Dir: fixture.Dir(t)}, settings: func(*config.Config) {}}
	t.Setenv("HANDOFF_TMP", fixture.Dir(t))
	return s
}

// open reads the repository afresh, as each command does.
func (s *shop) open() *Repo {
	s.t.Helper()
	r, err := Open(s.t.Context(), s.home, s.root)
	fixture.Must(s.t, err)
	s.settings(r.Settings)
	return r
}

func (s *shop) create(opts CreateOptions) ([]CreateResult, error) {
	return s.open().Create(s.t.Context(), opts)
}

// add makes a lane, and returns its folder.
func (s *shop) add(name string) string {
	s.t.Helper()
	made, err := s.create(CreateOptions{Lanes: []Spec{{Name: name}}})
	fixture.Must(s.t, err)
	return made[0].Dir
}

func (s *shop) close(name string, opts CloseOptions) (CloseResult, error) {
	return s.open().Close(s.t.Context(), name, opts)
}

func (s *shop) merge(name string, opts MergeOptions) (MergeResult, error) {
	return s.open().Merge(s.t.Context(), name, opts)
}

// sync returns each lane's step by its name.
func (s *shop) sync(opts SyncOptions) map[string]Step {
	s.t.Helper()
	result, err := s.open().Sync(s.t.Context(), opts)
	fixture.Must(s.t, err)
	steps := map[string]Step{}
	for _, step := range result.Lanes {
		steps[step.Lane] = step
	}
	return steps
}

func (s *shop) setGate(command string) { s.settings = func(c *config.Config) { c.Gate = command } }

func (s *shop) git(args ...string) string {
	s.t.Helper()
	return fixture.Git(s.t, s.root, args...)
}

// commit commits one file in the worktree at dir.
func (s *shop) commit(dir, file, text string) {
	s.t.Helper()
	fixture.Write(s.t, filepath.Join(dir, file), text)
	fixture.Commit(s.t, dir, "Write "+file)
}

// trashed names the files in the trash.
func (s *shop) trashed() []string {
	s.t.Helper()
	entries, err := trash.In(s.home.Dir).List()
	fixture.Must(s.t, err)
	var names []string
	for _, entry := range entries {
		names = append(names, entry.Names...)
	}
	return names
}

func writeProgram(t *testing.T, file, script string) {
	t.Helper()
	fixture.Write(t, file, "#!/bin/sh\n"+script+"\n")
	fixture.Must(t, os.Chmod(file, 0o755))
}

// wantRefusal demands a refusal whose cause has these words.
func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || fault.Of(err).Exit != fault.Refused || !strings.Contains(err.Error(), words) {
		t.Fatalf("got %v, want a refusal with %q", err, words)
	}
}

// want compares two values as they print, so a nil list equals an empty one.
func want(t *testing.T, what string, got, wanted any) {
	t.Helper()
	if fmt.Sprint(got) != fmt.Sprint(wanted) {
		t.Errorf("%s: got %v, want %v", what, got, wanted)
	}
}
