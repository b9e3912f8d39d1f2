package digest

import (
	"os"
	"path/filepath"
	"testing"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
)

func TestALimitedAgentsWorkIsOfferedToAnotherInstalledClient(t *testing.T) {
	for installed, want := range map[string]string{
		"codex":    "handoff next impl --launch --client codex",
		"copilot":  "handoff next impl --launch --client copilot",
		"opencode": "",
		"claude":   "",
		"cat":      "",
	} {
		bin := t.TempDir()
		fixture.Must(t, os.WriteFile(filepath.Join(bin, installed), nil, 0o700))
		g := gatherer{Request: &delivery.Request{Caller: delivery.Caller{Env: proc.Env{"PATH=" + bin}}}}
		if got := g.commandToTakeOver(&team.Agent{Name: "impl", Client: "claude"}); got != want {
			t.Errorf("with %s installed it offers %q, want %q", installed, got, want)
		}
	}
}
