package e2e

import (
	"path/filepath"
	"regexp"
	"testing"

	"handoff/internal/rig"
)

func TestTheDemoRunsWithAndWithoutATerminal(t *testing.T) {
	c := newCrew(t)
	out := c.Handoff("demo").OK()
	if !regexp.MustCompile(`(?s)impl → audit +task, done.*audit → impl +answer, read`).MatchString(out) {
		t.Errorf("the demo printed %q", out)
	}
	c.mentions(out, "The field needs a label", "the check", "$ handoff\nshop: 3 landed")
	window := c.Terminal(rig.Cmd{Args: []string{"handoff", "demo"}})
	window.WaitFor("stand-in: no model")
	window.WaitFor("Add the coupon form")
	if code := window.WaitExit(); code != 0 || !window.Shows("Try it with your own agents") || c.Exists("~/.local/state/handoff") {
		t.Errorf("the demo ended with %d, or used the person's own home", code)
	}
	c.mentions(window.Screen(), "shop: 3 landed")
	if left, _ := filepath.Glob(c.Getenv("TMPDIR") + "/handoff-demo*"); len(left) > 0 {
		t.Errorf("the demo has left %q", left)
	}
}
