package install

import (
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/rig/fixture"
)

func TestOnlyTheScriptOfTheSameNpmInstallCountsAsThisProgram(t *testing.T) {
	for folder, want := range map[string]string{
		"node_modules/handoff-agents-linux-x64":                             "handoff-agents handoff-agents-linux-x64",
		"node_modules/handoff-agents/node_modules/handoff-agents-linux-x64": "handoff-agents",
		"node_modules/other":       "",
		"handoff-agents-linux-x64": "",
	} {
		lib := t.TempDir()
		m := Machine{Handoff: filepath.Join(lib, folder, "bin/handoff")}
		script := filepath.Join(lib, "node_modules/handoff-agents/bin/handoff")
		another := filepath.Join(lib, "older/node_modules/handoff-agents/bin/handoff")
		for _, path := range []string{m.Handoff, script, another} {
			fixture.Write(t, path, "")
		}
		if got := strings.Join(m.NpmPackages(), " "); got != want {
			t.Errorf("in %s, the packages are %q", folder, got)
		}
		if m.isThisProgram(script) != (want != "") || m.isThisProgram(another) {
			t.Errorf("in %s, the wrong script counts as this program", folder)
		}
	}
}
