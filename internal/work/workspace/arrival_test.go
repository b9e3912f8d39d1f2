package workspace

import (
	"strings"
	"testing"
	"time"
)

func TestANewClientIsWatchedOnlyUntilItsFateIsKnown(t *testing.T) {
	const wait = 10 * time.Second
	for name, c := range map[string]struct {
		seen arrival
		want bool
	}{
		"up":                            {arrival{input: true, hooked: true}, true},
		"a hook, but it may still exit": {arrival{hooked: true, age: time.Second}, false},
		"an input before its dialog":    {arrival{input: true, drawn: time.Second, age: time.Minute}, false},
		"an input, and no hook comes":   {arrival{input: true, drawn: wait}, true},
		"help that looks like a dialog": {arrival{dialog: true}, false},
		"a dialog that stands":          {arrival{dialog: true, drawn: time.Second}, true},
		"nothing that we know":          {arrival{age: wait}, true},
	} {
		c.seen.patience, c.seen.hookWait = wait, wait
		if got := c.seen.settled(); got != c.want {
			t.Errorf("%s: settled is %v", name, got)
		}
	}
}

func TestLastWordsKeepBothEndsAndDropThePrompt(t *testing.T) {
	got := gist("Unknown argument: x\n" + strings.Repeat("  --flag  does a thing\n", 200) + "exit status 1\ndev@box:~/shop$ \n\n")
	if !strings.HasPrefix(got, "Unknown argument: x") || !strings.HasSuffix(got, "exit status 1") {
		t.Errorf("the gist is %q", got)
	}
}
