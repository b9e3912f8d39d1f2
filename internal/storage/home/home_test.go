package home

import (
	"os"
	"path/filepath"
	"testing"

	"handoff/internal/rig/fixture"
)

func TestTheHomeFollowsTheEnvironment(t *testing.T) {
	for _, test := range []struct{ own, state, want string }{
		{"", "", "/user/.local/state/handoff"},
		{"", "/state", "/state/handoff"},
		{"", "relative", "/user/.local/state/handoff"},
		{"/own", "/state", "/own"},
	} {
		t.Setenv("HOME", "/user")
		t.Setenv("HANDOFF_HOME", test.own)
		t.Setenv("XDG_STATE_HOME", test.state)
		if h, err := Find(); err != nil || h.Dir != test.want {
			t.Errorf("%+v: %s, %v", test, h.Dir, err)
		}
	}
}

func TestAHaltHoldsForItsScopeUntilItIsLifted(t *testing.T) {
	h := Home{Dir: t.TempDir(), Drop: filepath.Join(t.TempDir(), "drop")}
	fixture.Must(t, h.Resume("shop"))
	fixture.Must(t, h.Halt("shop", " a loop \n"))
	if h.Halted("shop") != "a loop" || h.Halted("blog") != "" {
		t.Errorf("shop: %q, blog: %q", h.Halted("shop"), h.Halted("blog"))
	}
	fixture.Must(t, h.Resume("shop"))
	if got := h.Halted("shop"); got != "" {
		t.Errorf("still halted: %q", got)
	}
}

func TestASwitchIsNotWrittenThroughALink(t *testing.T) {
	h := Home{Dir: t.TempDir(), Drop: t.TempDir()}
	notes := filepath.Join(t.TempDir(), "notes")
	fixture.Write(t, notes, "mine")
	fixture.Must(t, os.Symlink(notes, h.HaltFile("shop")))
	if got := h.Halted("shop"); got != NoReason {
		t.Errorf("a link halts with %q", got)
	}
	fixture.Must(t, h.Halt("shop", "stop"))
	if got := fixture.Read(t, notes); got != "mine" {
		t.Errorf("the link's target holds %q", got)
	}
}
