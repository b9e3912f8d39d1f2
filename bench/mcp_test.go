//go:build bench

package bench

import (
	"testing"

	"handoff/internal/rig"
)

// What each session of a client pays for the server, which builds its tools' schemas and then sees its input end.
func TestMCPStartUp(t *testing.T) {
	w := rig.New(t)
	ours, plain := interleave(100, command(w, rig.Cmd{Args: []string{"handoff", "mcp"}}), command(w, rig.Cmd{Args: []string{"handoff", "--version"}}))
	report(row{name: "MCP server start-up CPU, against --version", unit: "ms", ours: ours.cpu, baseline: plain.cpu})
}
