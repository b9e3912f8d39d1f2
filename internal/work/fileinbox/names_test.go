package fileinbox

import (
	"fmt"
	"strings"
	"testing"

	"handoff/internal/platform/plain"
)

// A copy is known for its inbox's, and an inbox's name is either its one address or a refusal on one printable line.
func FuzzInboxNames(f *testing.F) {
	for _, seed := range []string{"impl.shop", "impl", "impl.a b", "a.b.c", ".", "user.shop", "handoff.shop", "impl.\x1b[2J\n", "impl.shop.txt.1.taken"} {
		f.Add(seed, uint32(7))
	}
	f.Fuzz(func(t *testing.T, middle string, stamp uint32) {
		name := "to-" + middle + ".txt"
		if inbox, at, ok := parseCopyName(copyName(name, int64(stamp))); !ok || inbox != name || at != int64(stamp) {
			t.Errorf("the copy of %q is of %q at %d", name, inbox, at)
		}
		to, err := addressOf(name)
		if err == nil && inboxName(to.Name, to.Scope) != name {
			t.Errorf("%q goes to %+v", name, to)
		} else if text := fmt.Sprint(err); plain.Text(text) != text || strings.Contains(text, "\n") {
			t.Errorf("%q is refused with %q", name, text)
		}
	})
}
