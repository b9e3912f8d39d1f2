package client

import (
	"slices"
	"strings"
)

// Without returns args without these flags, each with its value if one follows, and without a first prompt.
func Without(args []string, flags ...string) (kept []string) {
	for i := 0; i < len(args) && args[i] != "--"; i++ {
		flag, _, joined := strings.Cut(args[i], "=")
		switch {
		case slices.Contains(flags, flag):
			if !joined && i+1 < len(args) && !strings.HasPrefix(args[i+1], "-") {
				i++
			}
		case len(kept) > 0 || strings.HasPrefix(flag, "-"):
			kept = append(kept, args[i])
		}
	}
	return kept
}
