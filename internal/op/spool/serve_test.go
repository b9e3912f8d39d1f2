package spool

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// serve answers op for the named agents until the test ends, and returns their spools.
func serve(t *testing.T, op Handler, names ...string) (dirs []string) {
	h := home.Home{Dir: t.TempDir(), Drop: t.TempDir()}
	o, err := delivery.Open(h)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = o.DB.Close() })
	for _, name := range names {
		dirs = append(dirs, h.Spool("shop", name))
		if err := cmp.Or(team.Save(o.DB, &team.Agent{Scope: "shop", Name: name}), os.MkdirAll(h.Spool("shop", name), 0o700)); err != nil {
			t.Fatal(err)
		}
	}
	var server sync.WaitGroup
	t.Cleanup(server.Wait)
	server.Go(func() { (&Server{Service: o, Ops: []Handler{op}}).Serve(t.Context()) })
	return dirs
}

func TestARequestThatPanicsIsAnsweredAndEndsNobody(t *testing.T) {
	op := Op[int, int]{"divide", func(_ *delivery.Request, _ context.Context, n int) (int, error) { return 6 / n, nil }}
	dir := serve(t, op, "impl")[0]
	if _, err := op.Call(t.Context(), dir, "", 0); err == nil || fault.Of(err).Exit != fault.Internal || !strings.Contains(err.Error(), "divide by zero") {
		t.Errorf("the answer is %v", err)
	}
	if n, err := op.Call(t.Context(), dir, "", 2); n != 3 {
		t.Errorf("the next answer is %d, %v", n, err)
	}
}

func TestAnAgentThatUsesAllItsSlotsHoldsUpNoOther(t *testing.T) {
	waiting := make(chan struct{}, maxRunning)
	op := Op[bool, string]{"wait", func(d *delivery.Request, ctx context.Context, waits bool) (string, error) {
		if waits {
			waiting <- struct{}{}
			<-ctx.Done()
		}
		return d.Agent.Name, nil
	}}
	dirs := serve(t, op, "impl", "audit")
	for n := range maxRunning {
		if err := files.Write(filepath.Join(dirs[0], strconv.Itoa(n)+asked), []byte(`{"op": "wait", "in": true}`), 0o600); err != nil {
			t.Fatal(err)
		}
		<-waiting
	}
	if name, err := op.Call(t.Context(), dirs[1], "", false); name != "audit" {
		t.Errorf("the other agent's answer is %q, %v", name, err)
	}
}
