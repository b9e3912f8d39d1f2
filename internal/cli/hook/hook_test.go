package hook

import (
	"errors"
	"strings"
	"testing"

	"handoff/internal/client"
	"handoff/internal/client/standin"
	"handoff/internal/platform/files"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

func TestMain(m *testing.M) { fixture.Main(m) }

func runPrompt(h home.Home, payload string, env ...string) (client.Output, error) {
	return run(h, standin.Client{}, "prompt", strings.NewReader(payload), env)
}

const prompt = `{"session_id": "one", "prompt": "hello"}`

func TestAHookPrintsNothingAndCreatesNoStore(t *testing.T) {
	h := home.Home{Dir: t.TempDir(), Drop: t.TempDir()}
	for payload, want := range map[string]error{"": nil, prompt: store.ErrAbsent} {
		out, err := runPrompt(h, payload)
		if !errors.Is(err, want) || len(out.Stdout) > 0 || out.Exit != 0 || files.Exists(h.Store()) {
			t.Errorf("for %q it printed %q, exited %d and failed with %v", payload, out.Stdout, out.Exit, err)
		}
	}
}

func TestOnlyASessionThatWeLaunchedHearsOfADamagedStore(t *testing.T) {
	h := home.Home{Dir: t.TempDir(), Drop: t.TempDir()}
	fixture.Write(t, h.Store(), "")
	if out, _ := runPrompt(h, prompt, home.SpoolVar+"=spool"); !strings.Contains(string(out.Stdout), "handoff repair") {
		t.Errorf("ours is told %q", out.Stdout)
	}
	if out, _ := runPrompt(h, prompt); len(out.Stdout) > 0 {
		t.Errorf("another is told %q", out.Stdout)
	}
}
