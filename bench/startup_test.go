//go:build bench

package bench

import (
	"testing"

	"handoff/internal/rig"
)

// What every command pays before it does any work.
func TestStartUp(t *testing.T) {
	w := rig.New(t)
	ours, empty := interleave(200, command(w, rig.Cmd{Args: []string{"handoff", "--version"}}), emptyProgram(w))
	report(row{name: "start-up CPU, against an empty Go program", unit: "ms", ours: ours.cpu, baseline: empty.cpu})
}
