package orchestrate

import (
	"os"
	"testing"

	"handoff/internal/core/delivery"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// newRequest returns a person's request in a new repository, on a store of its own.
func newRequest(t *testing.T) *delivery.Request {
	t.Helper()
	root := fixture.Repo(t)
	fixture.Home(t)
	t.Setenv("HANDOFF_TMP", fixture.Dir(t))
	h, err := home.Find()
	fixture.Must(t, err)
	s, err := delivery.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = s.DB.Close() })
	r, err := s.NewRequest(delivery.Caller{Kind: delivery.KindPerson, Dir: root, Env: os.Environ()}, "")
	fixture.Must(t, err)
	return r
}

// fakeGH puts a gh on PATH that runs this script.
func fakeGH(t *testing.T, script string) {
	t.Helper()
	dir := fixture.Dir(t)
	fixture.Write(t, dir+"/gh", "#!/bin/sh\n"+script+"\n")
	fixture.Must(t, os.Chmod(dir+"/gh", 0o755))
	t.Setenv("PATH", dir+":"+os.Getenv("PATH"))
}
