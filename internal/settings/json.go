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

func is(v *hujson.Value, value any) bool {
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

// command returns the steps from v to the entry's command.
func (e Entry) command(v *hujson.Value) []place {
	for i, c := range children(v) {
		if s := stringOf(c.value); s != "" && s == e.Command || strings.Contains(strings.NewReplacer("'", "", `"`, "").Replace(s), e.Mark) {
			return []place{{v, i}}
		}
		if inner := e.command(c.value); inner != nil {
			return append([]place{{v, i}}, inner...)
		}
	}
	return nil
}

// Command returns the marked command that a JSON file has for an entry, or "".
func Command(data []byte, e Entry) string {
	parsed, err := Parse("", data)
	f, ok := parsed.(*jsonFile)
	if err != nil || !ok || f.blank() {
		return ""
	}
	if steps, end := f.walk(e.Path); len(steps) == len(e.Path) {
		if found := e.command(end); found != nil {
			return stringOf(found[len(found)-1].value())
		}
	}
	return ""
}

// item returns the steps from a list to the entry, or for a hook to its command.
func (e Entry) item(list *hujson.Value) []place {
	if e.Mark != "" {
		return e.command(list)
	}
	for i, c := range slices.Backward(children(list)) {
		if is(c.value, e.Value) {
			return []place{{list, i}}
		}
	}
	return nil
}

func (f *jsonFile) Add(e *Entry) (Outcome, error) {
	if f.blank() {
		f.body = "{}" + f.newline
		if err := f.parse(); err != nil {
			return 0, err
		}
	}
	steps, end := f.walk(e.Path)
	missing := e.Path[len(steps):]
	switch {
	case len(missing) > 0 && end.Value.Kind() != '{':
		return 0, f.errorAt(end.StartOffset, "%s must be an object", strings.Join(e.Path[:len(steps)], "."))
	case len(missing) > 0:
		value := e.Value
		if e.Item {
			value = []any{value}
		}
		for _, key := range slices.Backward(missing[1:]) {
			value = map[string]any{key: value}
		}
		f.insert(end, encode(missing[0], "", "")+": ", value)
	case !e.Item && is(end, e.Value):
		return Present, nil
	case !e.Item:
		return Taken, nil
	case end.Value.Kind() != '[':
		return 0, f.errorAt(end.StartOffset, "%s must be a list", strings.Join(e.Path, "."))
	default:
		if found := e.item(end); found != nil {
			return f.update(found[len(found)-1].value(), e)
		}
		f.insert(end, "", e.Value)
	}
	e.Had = len(steps)
	return Added, f.parse()
}

// update changes a command where it stands, since Codex trusts a hook by its position.
func (f *jsonFile) update(found *hujson.Value, e *Entry) (Outcome, error) {
	if e.Mark == "" || stringOf(found) == e.Command {
		return Present, nil
	}
	f.splice(found.StartOffset, found.EndOffset, encode(e.Command, "", ""))
	return Added, f.parse()
}

func (f *jsonFile) indentAt(offset int) string {
	line := f.body[f.lineStart(offset):offset]
	return line[:len(line)-len(strings.TrimLeft(line, " \t"))]
}

// unit is the file's step of indentation, or "" for a file on one line.
func (f *jsonFile) unit() string {
	top := children(&f.root)
	if len(top) > 0 && f.indentAt(top[0].start) != "" {
		return f.indentAt(top[0].start)
	}
	if len(top) > 0 && !strings.Contains(f.body[f.root.StartOffset:f.root.EndOffset], "\n") {
		return ""
	}
	return "  "
}

// comma returns the offset of the comma that follows a container's child, or -1.
func (f *jsonFile) comma(c child) int {
	if at := c.value.EndOffset + len(c.value.AfterExtra); f.body[at] == ',' {
		return at
	}
	return -1
}

// insert adds a last child, after any comments, and laid out as its siblings are.
func (f *jsonFile) insert(parent *hujson.Value, key string, value any) {
	siblings, closing, unit := children(parent), parent.EndOffset-1, f.unit()
	outer := f.indentAt(parent.StartOffset)
	from, indent, ownLine, trailing := parent.StartOffset+1, outer+unit, unit != "", ""
	var last child
	if len(siblings) > 0 {
		last = siblings[len(siblings)-1]
		from, ownLine = last.value.EndOffset, strings.Contains(last.before, "\n")
		if ownLine {
			indent = f.indentAt(last.start)
		}
		if at := f.comma(last); at >= 0 {
			from, trailing = at+1, ","
		}
	}
	tail := f.body[from:closing]
	at := from + len(strings.TrimRight(tail, space))
	added := key + encode(value, "", "") + trailing
	switch {
	case ownLine || strings.Contains(tail, "//"):
		added = strings.ReplaceAll("\n"+indent+key+encode(value, indent, unit), "\n", f.newline) + trailing
		if len(siblings) == 0 && !strings.Contains(f.body[at:closing], "\n") {
			added += f.newline + outer
		}
	case len(siblings) > 0:
		added = " " + added
	}
	f.splice(at, at, added)
	if len(siblings) > 0 && trailing == "" {
		f.splice(last.value.EndOffset, last.value.EndOffset, ",")
	}
}

func (f *jsonFile) Remove(e Entry) error {
	steps, end := f.walk(e.Path)
	if len(steps) < len(e.Path) || e.Item && end.Value.Kind() != '[' {
		return nil
	}
	if e.Item {
		found := e.item(end)
		if found == nil {
			return nil
		}
		// A hook goes alone from a group that it shares with others.
		target := found[0]
		for _, step := range found[1:] {
			if step.parent.Value.Kind() == '[' && len(children(step.parent)) > 1 {
				target = step
			}
		}
		steps = append(steps, target)
	}
	last := len(steps) - 1
	for last > e.Had && f.alone(steps[last]) {
		last--
	}
	f.cut(steps[last])
	return f.parse()
}

// alone reports whether a child is all that its parent holds, comments included.
func (f *jsonFile) alone(p place) bool {
	c := children(p.parent)[p.index]
	return strings.Trim(f.body[p.parent.StartOffset+1:c.start]+f.body[c.value.EndOffset:p.parent.EndOffset-1], space+",") == ""
}

// cut is the inverse of insert. Comments beside the child stay.
func (f *jsonFile) cut(p place) {
	if f.alone(p) {
		f.splice(p.parent.StartOffset+1, p.parent.EndOffset-1, "")
		return
	}
	siblings := children(p.parent)
	c := siblings[p.index]
	from, to, comma := c.start, c.value.EndOffset, f.comma(c)
	if comma >= 0 {
		f.splice(comma, comma+1, "")
	}
	// The line break ahead of it may be what ends a comment.
	if !strings.Contains(c.before, "//") || strings.HasPrefix(strings.TrimLeft(f.body[to:], " \t\r"), "\n") {
		from -= len(c.before) - len(strings.TrimRight(c.before, space))
	}
	f.splice(from, to, "")
	if comma < 0 && p.index > 0 {
		comma = f.comma(siblings[p.index-1])
		f.splice(comma, comma+1, "")
	}
}
