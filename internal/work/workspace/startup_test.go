package workspace

import (
	"strings"
	"testing"
	"time"
)

func TestANewClientIsWatchedOnlyUntilItsFateIsKnown(t *testing.T) {
	const wait = 10 * time.Second
	for name, c := range map[string]struct {
		seen startup
		want bool
	}{
		"up":                            {startup{input: true, hooked: true}, true},
		"a hook, but it may still exit": {startup{hooked: true, age: time.Second}, false},
		"an input before its dialog":    {startup{input: true, drawnFor: time.Second, age: time.Minute}, false},
		"an input, and no hook comes":   {startup{input: true, drawnFor: wait}, true},
		"help that looks like a dialog": {startup{dialog: true}, false},
		"a dialog that stands":          {startup{dialog: true, drawnFor: time.Second}, true},
		"nothing that we know":          {startup{age: wait}, true},
	} {
		c.seen.timeout, c.seen.hookWait = wait, wait
		if got := c.seen.isSettled(); got != c.want {
			t.Errorf("%s: settled is %v", name, got)
		}
	}
}

func TestExitOutputKeepsBothEndsAndDropsThePrompt(t *testing.T) {
	got := shortenOutput("Unknown argument: x\n" + strings.Repeat("  --flag  does a thing\n", 200) + "exit status 1\ndev@box:~/shop$ \n\n")
	if !strings.HasPrefix(got, "Unknown argument: x") || !strings.HasSuffix(got, "exit status 1") {
		t.Errorf("the output is %q", got)
	}
}
