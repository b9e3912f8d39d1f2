package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// matrixWorld is a repository whose scope shop has the agent impl. The tests run in it, with empty standard streams.
type matrixWorld struct {
	t       *testing.T
	root    string
	service *delivery.Service
	agent   *team.Agent
	inputs  map[string]any // for each row, an input that an entry point has made
}

// entryPoint is one way into the table.
type entryPoint struct {
	name, folder string
	kinds        []delivery.Kind // the callers that can come through it
	ways         map[string]way  // by the row that each reaches
	advice       string          // what to add for a row that has no way
}

// way is one command, tool call or key press.
type way struct {
	text string
	full bool // the stub has to fill its outputs for the way to go on
	run  func(ctx context.Context, t *testing.T, kind delivery.Kind, stub *rowStub)
}

func newMatrixWorld(t *testing.T) *matrixWorld {
	w := &matrixWorld{t: t, root: fixture.Repo(t), inputs: map[string]any{}}
	fixture.Home(t)
	t.Setenv("HANDOFF_TMP", fixture.Dir(t))
	t.Chdir(w.root)
	h, err := home.Find()
	fixture.Must(t, err)
	w.service, err = delivery.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = w.service.DB.Close() })
	// With its lock held the courier counts as running, so no command starts one.
	lock, err := files.TryLock(h.CourierLock())
	fixture.Must(t, err)
	t.Cleanup(func() { _ = lock.Close() })
	w.agent = &team.Agent{Scope: "shop", Name: "impl", Client: "claude", Hooked: true, Session: client.Session{ID: "own", Dir: w.root}}
	fixture.Must(t, w.service.DB.Write(func(tx store.Q) error {
		if _, err := team.CreateScope(tx, w.root); err != nil {
			return err
		}
		if err := team.Save(tx, w.agent); err != nil {
			return err
		}
		return team.BindSession(tx, w.agent)
	}))
	return w
}

// sessionOf returns the session by which a caller is known as this kind.
func sessionOf(kind delivery.Kind) string {
	return map[delivery.Kind]string{delivery.KindAgent: "own", delivery.KindGuest: "other"}[kind]
}

// become makes this process a person, an agent or a guest.
func become(t *testing.T, kind delivery.Kind) {
	t.Setenv(clients.Named("claude").Traits().SessionVar, sessionOf(kind))
}

// entryOf returns the entry of a caller that is known from the start. The courier and nobody come in no other way.
func (w *matrixWorld) entryOf(kind delivery.Kind) *op.Entry {
	caller := delivery.Caller{Kind: kind, Dir: w.root, Env: os.Environ()}
	return op.EntryFor(&delivery.Request{Service: w.service, Caller: caller, Scope: "shop"})
}

// explorer is no real kind. It stands for a person whose entry is ready, which saves opening the store.
const explorer delivery.Kind = 99

// explore returns the rows that a way reaches. Its context has ended already, so that no command waits for anything.
func (w *matrixWorld) explore(t *testing.T, way way) *rowStub {
	ctx, stop := context.WithCancel(t.Context())
	stop()
	stub := &rowStub{full: way.full, stop: stop, done: ctx.Done()}
	w.take(ctx, t, way, explorer, stub)
	return stub
}

// follow takes a way as one kind of caller, until it reaches the row or is refused.
func (w *matrixWorld) follow(t *testing.T, way way, row string, kind delivery.Kind) *rowStub {
	ctx, stop := context.WithTimeout(t.Context(), 20*time.Second)
	defer stop()
	stub := &rowStub{full: way.full, awaits: row, stop: stop, done: ctx.Done()}
	w.take(ctx, t, way, kind, stub)
	if errors.Is(ctx.Err(), context.DeadlineExceeded) {
		t.Errorf("%s: it hangs for %s", way.text, kind)
	}
	return stub
}

func (w *matrixWorld) take(ctx context.Context, t *testing.T, way way, kind delivery.Kind, stub *rowStub) {
	become(t, kind)
	defer silenceStreams(t)()
	// The stub's outputs need not be ones that a row can give, so printing them may panic.
	_ = fault.Caught(func() error {
		way.run(op.WithStub(ctx, stub), t, kind, stub)
		return nil
	})
}

// waysByRow explores the candidates, and keeps for each row the first that reaches it.
func (w *matrixWorld) waysByRow(candidates []way) map[string]way {
	ways := map[string]way{}
	for _, way := range candidates {
		for _, call := range w.explore(w.t, way).calls {
			if _, known := ways[call.row]; !known {
				ways[call.row], w.inputs[call.row] = way, call.in
			}
		}
	}
	return ways
}

// silenceStreams gives the process a short text as its input and discards its output, until restore is called.
func silenceStreams(t *testing.T) (restore func()) {
	text := filepath.Join(os.Getenv("HOME"), "input")
	fixture.Write(t, text, "hello\n")
	in, err := os.Open(text)
	fixture.Must(t, err)
	out, err := os.OpenFile(os.DevNull, os.O_WRONLY, 0)
	fixture.Must(t, err)
	stdin, stdout, stderr := os.Stdin, os.Stdout, os.Stderr
	os.Stdin, os.Stdout, os.Stderr = in, out, out
	return func() {
		os.Stdin, os.Stdout, os.Stderr = stdin, stdout, stderr
		_, _ = in.Close(), out.Close()
	}
}
