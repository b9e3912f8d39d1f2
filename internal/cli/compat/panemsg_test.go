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
		in := &invocation{args: strings.Split(line, " ")}
		if wait, err := in.parseWait("timeout", 1, 1); err == nil {
			if wait.total < 0 || wait.interval <= 0 {
				t.Errorf("%q waits %v in steps of %v", line, wait.total, wait.interval)
			}
		}
		parsed, err := in.parseSend()
		if err != nil {
			return
		}
		_, rest, _ := strings.Cut(line, " ")
		lostWords := !strings.Contains(rest, "--") && parsed.Body != rest
		if parsed.To != in.args[0] || lostWords {
			t.Errorf("%q is %+v", line, parsed)
		}
	})
}
