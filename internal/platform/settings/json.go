package settings

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

type jsonFile struct {
	text
	root hujson.Value
}

func (f *jsonFile) blank() bool { return strings.Trim(f.body, space) == "" }

func (f *jsonFile) Empty() bool {
	return f.blank() || strings.Join(strings.Fields(f.body), "") == "{}"
}

func (f *jsonFile) parse() (err error) {
	if f.blank() {
		f.root = hujson.Value{}
		return nil
	}
	if err := CheckJSONSize(f.body); err != nil {
		return err
	}
	// The newline ends a comment on the last line.
	if f.root, err = hujson.Parse([]byte(f.body + "\n")); err != nil {
		e := &Error{Cause: errors.Unwrap(err).Error()}
		_, _ = fmt.Sscanf(err.Error(), "hujson: line %d", &e.Line)
		e.Line = min(e.Line, 1+strings.Count(strings.TrimRight(f.body, space), "\n"))
		return e
	}
	if _, ok := f.root.Value.(*hujson.Object); !ok {
		return f.errorAt(f.root.StartOffset, "the file must hold one object")
	}
	return nil
}

// child is a member of an object or an item of a list.
type child struct {
	key    string
	start  int
	before string // the space and comments ahead of it
	value  *hujson.Value
}

func children(v *hujson.Value) (all []child) {
	switch c := v.Value.(type) {
	case *hujson.Object:
		for i, m := range c.Members {
			all = append(all, child{stringOf(&m.Name), m.Name.StartOffset, string(m.Name.BeforeExtra), &c.Members[i].Value})
		}
	case *hujson.Array:
		for i, item := range c.Elements {
			all = append(all, child{"", item.StartOffset, string(item.BeforeExtra), &c.Elements[i]})
		}
	}
	return all
}

func stringOf(v *hujson.Value) string {
	if literal, ok := v.Value.(hujson.Literal); ok && literal.Kind() == '"' {
		return literal.String()
	}
	return ""
}

// hasValue reports whether v, without its comments, is this value.
func hasValue(v *hujson.Value, value any) bool {
	standard := v.Clone()
	standard.Standardize()
	var decoded any
	return json.Unmarshal(standard.Pack(), &decoded) == nil && equal(decoded, value)
}

// place is a child, by its parent and its index.
type place struct {
	parent *hujson.Value
	index  int
}

func (p place) value() *hujson.Value { return children(p.parent)[p.index].value }

// walk follows path as far as it goes. Of two equal keys the last counts, as for the clients.
func (f *jsonFile) walk(path []string) (steps []place, end *hujson.Value) {
	end = &f.root
	for _, key := range path {
		step := place{end, -1}
		for i, c := range children(end) {
			if c.key == key && end.Value.Kind() == '{' {
				step.index = i
			}
		}
		if step.index < 0 {
			break
		}
		steps, end = append(steps, step), step.value()
	}
	return steps, end
}

// find returns the steps from v to the first string that is wanted.
func find(v *hujson.Value, wanted func(string) bool) []place {
	for i, c := range children(v) {
		if s := stringOf(c.value); s != "" && wanted(s) {
			return []place{{v, i}}
		}
		if inner := find(c.value, wanted); inner != nil {
			return append([]place{{v, i}}, inner...)
		}
	}
	return nil
}

// locate returns the steps from the root to an entry, and from there on to its command if it has one.
// Both are nil if the entry is not there.
func (f *jsonFile) locate(e Entry) (steps, toCommand []place) {
	steps, end := f.walk(e.Path)
	if len(steps) < len(e.Path) {
		return nil, nil
	}
	toCommand = find(end, func(s string) bool { return s == e.Command })
	if !e.Item {
		if toCommand != nil || hasValue(end, e.Value) {
			return steps, toCommand
		}
		return nil, nil
	}
	if end.Value.Kind() != '[' {
		return nil, nil
	}
	if toCommand != nil {
		return append(steps, toCommand[0]), toCommand[1:]
	}
	if e.Command != "" {
		return nil, nil
	}
	for i, item := range slices.Backward(children(end)) {
		if hasValue(item.value, e.Value) {
			return append(steps, place{end, i}), nil
		}
	}
	return nil, nil
}

func (f *jsonFile) Has(e Entry) bool {
	steps, _ := f.locate(e)
	return steps != nil
}

func (f *jsonFile) Marked(e Entry) string {
	if steps, end := f.walk(e.Path); len(steps) == len(e.Path) {
		if found := find(end, e.marks); found != nil {
			return stringOf(found[len(found)-1].value())
		}
	}
	return ""
}
