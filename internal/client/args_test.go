package client

import (
	"slices"
	"strings"
	"testing"

	"handoff/internal/platform/screen"
)

func TestOptionTakesTheLastValueAndLeavesTheRest(t *testing.T) {
	for _, test := range []struct{ args, value, rest string }{
		{"-m a x --model=b=c y", "b=c", "x y"},
		{"--models a", "", "--models a"},
		{"x --model", "", "x --model"},
		{"-m a -- -m b", "a", "-- -m b"},
	} {
		value, rest := Option(strings.Fields(test.args), "-m", "--model")
		if value != test.value || strings.Join(rest, " ") != test.rest {
			t.Errorf("%q gave %q and %q", test.args, value, rest)
		}
	}
}

func TestARingIsFoundHoweverItWraps(t *testing.T) {
	ring := NewRing(BySocket)
	if got := RingsIn(screen.Squeeze("❯ " + ring[:17] + "\n  " + ring[17:])); !slices.Equal(got, []string{ring}) {
		t.Errorf("found %q, want %q", got, ring)
	}
	if kind := RingKindOf(ring + "\n"); kind != BySocket {
		t.Errorf("its kind is %q", kind)
	}
}

func TestAnEditedHookCommandIsNoLongerOurs(t *testing.T) {
	command := HookCommand("/opt/my tools/handoff", "claude")
	if !IsHookCommand(command, "claude") || IsHookCommand(command+" || true", "claude") || IsHookCommand(command, "codex") {
		t.Errorf("%s is not told from an edited copy", command)
	}
}
