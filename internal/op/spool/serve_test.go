package spool

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
	"testing"

	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// serve answers the named agents until the test ends, and returns their spools.
func serve(t *testing.T, handle Handler, names ...string) []string {
	h := home.Home{Dir: t.TempDir(), Drop: t.TempDir()}
	var dirs []string
	for _, name := range names {
		dirs = append(dirs, h.Spool("shop", name))
		if err := os.MkdirAll(h.Spool("shop", name), 0o700); err != nil {
			t.Fatal(err)
		}
	}
	var server sync.WaitGroup
	t.Cleanup(server.Wait)
	server.Go(func() { (&Server{Home: h, Handle: handle}).Serve(t.Context()) })
	return dirs
}

func TestARequestThatPanicsIsAnsweredAndEndsNobody(t *testing.T) {
	divide := func(_ context.Context, _ team.Key, _ string, r Request) (any, error) {
		n, _ := strconv.Atoi(string(r.In))
		return 6 / n, nil
	}
	dir := serve(t, divide, "impl")[0]
	_, err := Call(t.Context(), dir, Request{In: json.RawMessage("0")})
	if err == nil || fault.Of(err).Exit != fault.Internal || !strings.Contains(err.Error(), "divide by zero") {
		t.Errorf("the answer is %v", err)
	}
	if out, err := Call(t.Context(), dir, Request{In: json.RawMessage("2")}); string(out) != "3" {
		t.Errorf("the next answer is %s, %v", out, err)
	}
}

func TestAnAgentThatUsesAllItsSlotsHoldsUpNoOther(t *testing.T) {
	waiting := make(chan struct{}, maxRunning)
	handle := func(ctx context.Context, from team.Key, _ string, r Request) (any, error) {
		if r.Op == "wait" {
			waiting <- struct{}{}
			<-ctx.Done()
		}
		return from.Name, nil
	}
	dirs := serve(t, handle, "impl", "audit")
	for n := range maxRunning {
		if err := files.Write(filepath.Join(dirs[0], strconv.Itoa(n)+askedExt), []byte(`{"op": "wait"}`), 0o600); err != nil {
			t.Fatal(err)
		}
		<-waiting
	}
	if name, err := Call(t.Context(), dirs[1], Request{Op: "name"}); string(name) != `"audit"` {
		t.Errorf("the other agent's answer is %s, %v", name, err)
	}
}
