package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// A test that is renamed must not drop out of the gate unnoticed.
func TestEveryTestOfTheGateExists(t *testing.T) {
	t.Parallel()
	files, err := filepath.Glob(rig.Source("e2e", "*_test.go"))
	if err != nil {
		t.Fatal(err)
	}
	var source strings.Builder
	for _, file := range files {
		source.WriteString(page(t, file))
	}
	for _, name := range rig.GateTests(t) {
		test, _, _ := strings.Cut(name, "/")
		if !strings.Contains(source.String(), "\nfunc "+test+"(") {
			t.Errorf("e2e/gate.txt names %s, which is no test", test)
		}
	}
}
