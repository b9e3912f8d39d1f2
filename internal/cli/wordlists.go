package cli

import (
	"slices"

	"github.com/spf13/pflag"
)

// wordLists lets a list flag take every word up to the next flag, as in `--tags a b`.
// pflag takes one word and leaves the others among the arguments, so each flag notes how many arguments came before it.
type wordLists struct {
	flags *pflag.FlagSet
	uses  []flagUse
}

// flagUse is one flag on the command line.
type flagUse struct {
	list       *[]string // nil for a flag of one value
	value      string
	argsBefore int
}

// observedValue is a flag's value that reports each time it is set.
type observedValue struct {
	pflag.Value
	onSet func(value string)
}

func (v observedValue) Set(value string) error {
	v.onSet(value)
	return v.Value.Set(value)
}

// newWordLists is called once all flags are declared. lists names the list flags among them, and where their words go.
func newWordLists(flags *pflag.FlagSet, lists map[string]*[]string) *wordLists {
	w := &wordLists{flags: flags}
	flags.VisitAll(func(f *pflag.Flag) {
		f.Value = observedValue{Value: f.Value, onSet: func(value string) {
			w.uses = append(w.uses, flagUse{list: lists[f.Name], value: value, argsBefore: flags.NArg()})
		}}
	})
	return w
}

// take fills the lists, and returns the arguments that belong to none. Those after -- never belong to a list.
func (w *wordLists) take(args []string) []string {
	end := len(args)
	if dash := w.flags.ArgsLenAtDash(); dash >= 0 {
		end = dash
	}
	var rest []string
	into, from := &rest, 0
	for _, use := range w.uses {
		*into = append(*into, args[from:use.argsBefore]...)
		into, from = &rest, use.argsBefore
		if use.list != nil {
			into = use.list
			*into = append(*into, use.value)
		}
	}
	*into = append(*into, args[from:end]...)
	return slices.Concat(rest, args[end:])
}
