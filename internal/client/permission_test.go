package client

import (
	"slices"
	"testing"
)

func TestRightsPermitOnlyPlainAllowedCommands(t *testing.T) {
	rights := Rights{Allow: []string{"go test", "make", " "}}
	for script, want := range map[string]bool{
		"go test ./...":                         true,
		"go test ./... 2>&1 >/dev/null && make": true,
		"handoff handback <<'E'\n$(rm x)\nE":    true,
		`handoff task add 'a $(b)' "c"`:         true,
		"":                                      false,
		"go testify":                            false,
		"go run x.go":                           false,
		"./make":                                false,
		"make; rm x":                            false,
		"make | sh":                             false,
		"make $(rm x)":                          false,
		"make > ~/.profile":                     false,
		"make >&x":                              false,
		"PATH=. make":                           false,
		"(make)":                                false,
		"make() { rm x; }; make":                false,
		"make 'open":                            false,
		"handoff handback <<E\n$(rm x)\nE":      false,
		"handoff task approve cart":             false,
		"handoff do --budget 1000M":             false,
		"handoff handback <<'E'\ntext\nE\nrm x\n": false,
	} {
		if got := rights.Permits(PermissionRequest{Command: script}); got != want {
			t.Errorf("%q is permitted: %t", script, got)
		}
	}
}

func TestTheSuggestedPrefixesPermitTheScript(t *testing.T) {
	for script, want := range map[string][]string{
		"npm test -- cart && make":        {"npm test"},
		"pytest | tail -3":                {"pytest", "tail -3"},
		"node 'a b.js'":                   {"node"},
		"npm test && npm test -- --watch": {"npm test"},
		"npm test > out.txt":              nil,
	} {
		got := PrefixesFor(script, []string{"make"})
		if !slices.Equal(got, want) || RunsOnly(script, append(got, "make")) != (want != nil) {
			t.Errorf("for %q it suggests %q", script, got)
		}
	}
}
