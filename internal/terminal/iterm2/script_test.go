package iterm2

import (
	"regexp"
	"testing"
)

// The script cannot run without a Mac, so this reads it. A loop over iTerm2's own lists yields positions, which name
// another pane as soon as the person switches windows.
func TestTheScriptNamesPanesByIDAlone(t *testing.T) {
	byPosition := regexp.MustCompile(`(?m)^[^-\n]*(repeat with \w+ in (every )?(window|tab|session)s?\b|\b(window|session) (\d|[a-z]+[A-Z])).*`)
	if found := byPosition.FindAllString(script, -1); found != nil {
		t.Errorf("these lines go by position: %q", found)
	}
	calls := regexp.MustCompile(`my (?:act\(argv, |describe\()(my \w+|\w+)`).FindAllStringSubmatch(script, -1)
	for _, call := range calls {
		if call[1] != "my sessionByID" && call[1] != "aSession" {
			t.Errorf("%s is given a pane that was not named by its id", call[0])
		}
	}
	if len(calls) == 0 {
		t.Error("the script acts on no pane")
	}
}
