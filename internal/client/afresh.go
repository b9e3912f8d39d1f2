package client

import (
	"slices"
	"strings"
)

// Flags says how many words a client's flags take. A flag that is in neither list takes one.
type Flags struct {
	Switches []string // take none
	Lists    []string // take all up to the next flag
}

// Without returns args without these flags and their values, and without a first prompt, which is any word that is no flag's value.
func (f Flags) Without(args []string, drop ...string) (kept []string) {
	for len(args) > 0 && args[0] != "--" {
		flag, _, _ := strings.Cut(args[0], "=")
		end := 1 + f.values(args[0], args[1:])
		if isFlag(flag) && !slices.Contains(drop, flag) {
			kept = append(kept, args[:end]...)
		}
		args = args[end:]
	}
	return kept
}

// values counts the words of rest that belong to arg.
func (f Flags) values(arg string, rest []string) int {
	if !isFlag(arg) || strings.Contains(arg, "=") || slices.Contains(f.Switches, arg) {
		return 0
	}
	words := slices.IndexFunc(rest, isFlag)
	if words < 0 {
		words = len(rest)
	}
	if slices.Contains(f.Lists, arg) {
		return words
	}
	return min(words, 1)
}

func isFlag(arg string) bool { return strings.HasPrefix(arg, "-") }
