package proc

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"handoff/internal/rig/fixture"
)

func TestChangingAnEnvironmentLeavesTheOriginal(t *testing.T) {
	env := Env{"A=1", "AB=2", "A=3"}
	if got := env.Get("A"); got != "3" {
		t.Errorf("of two values the last counts, but got %s", got)
	}
	if got := env.With("A=4=5").Without("AB"); !slices.Equal(got, Env{"A=4=5"}) {
		t.Errorf("got %q", got)
	}
	if !slices.Equal(env, Env{"A=1", "AB=2", "A=3"}) {
		t.Errorf("the original is now %q", env)
	}
}

func TestPathFirstNamesEachFolderOnce(t *testing.T) {
	if got := (Env{"PATH=/a:/b"}).PathFirst("/c:/b").Get("PATH"); got != "/c:/b:/a" {
		t.Errorf("got %s", got)
	}
}

func TestAnAgentCannotPlantAToolThatWeRunForIt(t *testing.T) {
	project, system := t.TempDir(), t.TempDir()
	for _, dir := range []string{filepath.Join(project, "bin"), system} {
		fixture.Must(t, os.MkdirAll(dir, 0o755))
		fixture.Must(t, os.WriteFile(filepath.Join(dir, "git"), []byte("#!/bin/sh\n"), 0o755))
	}
	ctx := OnBehalf(t.Context(), func() Env { return Env{"PATH=bin:" + project + "/bin:" + system} }, project)
	cmd := Tool(ctx, "git")
	if cmd.Path != filepath.Join(system, "git") || Env(cmd.Env).Get("PATH") != system {
		t.Errorf("it would run %s with %q", cmd.Path, cmd.Env)
	}
}

func TestAReusedPidIsAnotherProcess(t *testing.T) {
	self, ok := Get(os.Getpid())
	if !ok || !self.Alive() {
		t.Fatal("this process is not found")
	}
	if (ID{PID: self.PID, Start: "earlier"}).Alive() {
		t.Error("a process with another start time passes for this one")
	}
}

func TestNamesFromLsofAreUnescaped(t *testing.T) {
	if got := unescape(`/caf\xc3\xa9/a\\b`); got != `/café/a\b` {
		t.Errorf("got %q", got)
	}
}
