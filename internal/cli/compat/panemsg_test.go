package compat

import (
	"strings"
	"testing"
)

// Every word that is no flag of pane-msg's reaches the body, in order.
func FuzzPaneMsgArguments(f *testing.F) {
	f.Add("shop:1.2 --type task --unknown fix it --ref")
	f.Add("impl --silent --force-nudge  two  spaces")
	f.Add("--timeout NaN --interval=-1")
	f.Fuzz(func(t *testing.T, line string) {
		p := &pane{args: strings.Split(line, " ")}
		if total, step, _, err := p.seconds("timeout", 1, 1); err == nil && (total < 0 || step <= 0) {
			t.Errorf("%q waits %v in steps of %v", line, total, step)
		}
		d, _, err := p.draft()
		if _, rest, _ := strings.Cut(line, " "); err == nil && (d.To != p.args[0] || !strings.Contains(rest, "--") && d.Body != rest) {
			t.Errorf("%q is %+v", line, d)
		}
	})
}
