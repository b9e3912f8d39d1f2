package lane

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"strings"
	"sync"
	"testing"

	"handoff/internal/rig/fixture"
)

func TestWhatTheGateWritesInTheMergesWorktreeIsNotKept(t *testing.T) {
	s := newShop(t)
	s.commit(s.root, ".gitignore", "dist/\n")
	s.commit(s.add("ann"), "cart.go", "cart\n")
	s.setGate("mkdir dist && echo built >dist/app.js && echo passed >report.xml && echo formatted >>cart.go")
	r := s.open()
	_, err := r.Merge(t.Context(), "ann", MergeOptions{})
	fixture.Must(t, err)
	want(t, "the trash", s.trashed(), "[]")
	want(t, "the notices", r.Notices, "[]")
	want(t, "the merged file", fixture.Read(t, s.root+"/cart.go"), "cart\n")
}

func TestTheWorktreeOfAnInterruptedMergeGoesToTheTrash(t *testing.T) {
	s := newShop(t)
	s.commit(s.add("ann"), "cart.go", "cart\n")
	s.setGate("echo idea >notes; echo started; sleep 60")
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := s.open().Merge(ctx, "ann", MergeOptions{Output: onWrite(cancel)})
	if !errors.Is(err, context.Canceled) {
		t.Fatalf("got %v", err)
	}
	want(t, "the trash", s.trashed(), "[notes]")
}

func TestFilesInAMergesWorktreeAreKeptWhileSomebodyWorksThere(t *testing.T) {
	s := newShop(t)
	s.commit(s.add("ann"), "cart.go", "cart\n")
	// The gate goes on only once the person's shell has come.
	s.setGate("echo started; until [ -e notes ]; do sleep 0.01; done")
	r := s.open()
	visit := sync.OnceFunc(func() {
		dir, _ := os.ReadFile(r.scratchNote())
		shell := exec.CommandContext(t.Context(), "sh", "-c", "echo idea >notes; exec sleep 60")
		shell.Dir = string(dir)
		if err := shell.Start(); err != nil {
			t.Error(err)
		}
		t.Cleanup(func() { _ = shell.Wait() })
	})
	_, err := r.Merge(t.Context(), "ann", MergeOptions{Output: onWrite(visit)})
	fixture.Must(t, err)
	want(t, "the trash", s.trashed(), "[notes]")
}

// onWrite is a writer that only calls itself.
type onWrite func()

func (f onWrite) Write(data []byte) (int, error) {
	f()
	return len(data), nil
}

func TestTheCutOfALongOutputLeavesNoPartOfASecret(t *testing.T) {
	const secret = "first-half-second-half"
	for after := tailBytes - len(secret) - 1; after <= tailBytes; after++ {
		output := &tailWriter{}
		_, err := output.Write([]byte(strings.Repeat("a", 3*tailBytes) + secret + strings.Repeat("z", after)))
		fixture.Must(t, err)
		if tail := output.tail([]string{secret}); strings.ContainsAny(tail, "f-") {
			t.Fatalf("with %d bytes after the secret, the tail begins %q", after, tail[:30])
		}
	}
}
