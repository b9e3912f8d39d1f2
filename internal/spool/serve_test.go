package spool

import (
	"cmp"
	"context"
	"os"
	"strings"
	"sync"
	"testing"

	"handoff/internal/delivery"
	"handoff/internal/fault"
	"handoff/internal/home"
	"handoff/internal/team"
)

func TestARequestThatPanicsIsAnsweredAndEndsNobody(t *testing.T) {
	h := home.Home{Dir: t.TempDir(), Drop: t.TempDir()}
	o, err := delivery.Open(h)
	if err != nil {
		t.Fatal(err)
	}
	defer o.DB.Close()
	dir := h.Spool("shop", "impl")
	if err := cmp.Or(team.Save(o.DB, &team.Agent{Scope: "shop", Name: "impl"}), os.MkdirAll(dir, 0o700)); err != nil {
		t.Fatal(err)
	}
	op := Op[int, int]{"divide", func(_ *delivery.Desk, _ context.Context, n int) (int, error) { return 6 / n, nil }}
	var server sync.WaitGroup
	defer server.Wait()
	ctx, stop := context.WithCancel(t.Context())
	defer stop()
	server.Go(func() { (&Server{Office: o, Ops: []Handler{op}}).Serve(ctx) })
	if _, err := op.Call(ctx, dir, "", 0); err == nil || fault.Of(err).Exit != fault.Ours || !strings.Contains(err.Error(), "divide by zero") {
		t.Errorf("the answer is %v", err)
	}
	if n, err := op.Call(ctx, dir, "", 2); n != 3 {
		t.Errorf("the next answer is %d, %v", n, err)
	}
}
