package rig

import (
	"os"
	"strings"
	"testing"
)

const (
	// envGate is set by `make test`, which has ten minutes.
	envGate = "RIG_GATE"
	// leftOut is the reason by which scripts/test tells a test that the gate leaves out from one that could not run.
	leftOut = "left to `make test-all`"
)

// Slow keeps a test that needs no real client, but takes long, out of `make test` and `make quick`.
func Slow(t testing.TB) {
	t.Helper()
	if testing.Short() || os.Getenv(envGate) != "" {
		t.Skip(leftOut)
	}
}

// GateTests returns the tests on real clients that `make test` runs. A name covers its subtests.
func GateTests(t testing.TB) []string {
	t.Helper()
	list, err := os.ReadFile(Source("e2e", "gate.txt"))
	if err != nil {
		t.Fatal(err)
	}
	var names []string
	for line := range strings.Lines(string(list)) {
		name, _, _ := strings.Cut(line, "#")
		names = append(names, strings.Fields(name)...)
	}
	return names
}

// admitClients skips a test on real clients that this run leaves out.
func admitClients(t testing.TB) {
	t.Helper()
	if testing.Short() {
		t.Skip(leftOut)
	}
	if os.Getenv(envGate) == "" {
		return
	}
	for _, name := range GateTests(t) {
		if strings.HasPrefix(t.Name()+"/", name+"/") {
			return
		}
	}
	t.Skip(leftOut)
}
