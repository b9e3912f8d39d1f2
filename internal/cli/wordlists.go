package cli

import (
	"slices"

	"github.com/spf13/pflag"
)

// wordLists lets a list flag take every word up to the next flag, as in `--tags a b`.
// pflag takes one word and leaves the others among the arguments, so each flag notes how many came before it.
type wordLists struct {
	flags *pflag.FlagSet
	seen  []flagUse
}

type flagUse struct {
	list  *[]string // nil for a flag of one value
	value string
	after int
}

type notedValue struct {
	pflag.Value
	note func(string)
}

func (v notedValue) Set(value string) error {
	v.note(value)
	return v.Value.Set(value)
}

// newWordLists is called once all flags are declared, with the names of the lists among them.
func newWordLists(flags *pflag.FlagSet, lists map[string]*[]string) *wordLists {
	w := &wordLists{flags: flags}
	flags.VisitAll(func(f *pflag.Flag) {
		f.Value = notedValue{f.Value, func(value string) { w.seen = append(w.seen, flagUse{lists[f.Name], value, flags.NArg()}) }}
	})
	return w
}

// take fills the lists and returns the arguments that belong to none.
func (w *wordLists) take(args []string) (rest []string) {
	end := len(args)
	if dash := w.flags.ArgsLenAtDash(); dash >= 0 {
		end = dash
	}
	into, from := &rest, 0
	for _, use := range append(w.seen, flagUse{after: end}) {
		*into = append(*into, args[from:use.after]...)
		into, from = &rest, use.after
		if use.list != nil {
			into = use.list
			*into = append(*into, use.value)
		}
	}
	return slices.Concat(rest, args[end:])
}
