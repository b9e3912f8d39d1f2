package install

import (
	"slices"
	"strings"
)

// isEarlierCopy reports whether a file of ours holds a line that we have withdrawn, and no line of the user's.
func (t target) isEarlierCopy(now []byte) bool {
	rest := string(t.withoutWithdrawn(now))
	if len(rest) == len(now) {
		return false
	}
	current := slices.Collect(strings.Lines(t.content))
	for line := range strings.Lines(rest) {
		if !slices.Contains(current, line) {
			return false
		}
	}
	return true
}

// withoutWithdrawn takes out the lines that an earlier version wrote and that allowed too much.
func (t target) withoutWithdrawn(now []byte) []byte {
	kept := make([]byte, 0, len(now))
	for line := range strings.Lines(string(now)) {
		if !slices.Contains(t.withdrawn, strings.TrimSpace(line)+"\n") {
			kept = append(kept, line...)
		}
	}
	return kept
}
