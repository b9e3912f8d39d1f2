package client

import (
	"slices"
	"strings"
)

// Flags says how many words a client's flags take. A flag that is in neither list takes one.
type Flags struct {
	Switches []string // These flags take no value.
	Lists    []string // These flags take every word up to the next flag.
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

// Option returns the value of the last of these flags in args, given as `--flag value` or `--flag=value`,
// and args without any of them.
func Option(args []string, flags ...string) (value string, rest []string) {
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			return value, append(rest, args[i:]...)
		}
		flag, joined, isJoined := strings.Cut(args[i], "=")
		switch {
		case !slices.Contains(flags, flag):
			rest = append(rest, args[i])
		case isJoined:
			value = joined
		case i+1 < len(args):
			i++
			value = args[i]
		default:
			rest = append(rest, args[i])
		}
	}
	return value, rest
}

// WithoutSwitches returns args without these flags, which take no value.
func WithoutSwitches(args []string, switches ...string) []string {
	return slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return slices.Contains(switches, arg) })
}
