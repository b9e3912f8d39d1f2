package settings

import (
	"slices"
	"strings"

	"github.com/tailscale/hujson"
)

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
	case f.Has(*e):
		return Present, nil
	case !e.Item, f.Marked(*e) != "":
		return Taken, nil
	case end.Value.Kind() != '[':
		return 0, f.errorAt(end.StartOffset, "%s must be a list", strings.Join(e.Path, "."))
	default:
		f.insert(end, "", e.Value)
	}
	e.Had = len(steps)
	return Added, f.parse()
}

// Update changes an entry where it stands, since Codex trusts a hook by its position.
func (f *jsonFile) Update(old, e Entry) error {
	for {
		steps, inner := f.locate(old)
		if steps == nil {
			return nil
		}
		switch v := steps[len(steps)-1].value(); {
		case !equal(old.Value, e.Value) && v.IsStandard() && hasValue(v, old.Value):
			unit := f.unit()
			if !strings.Contains(f.body[v.StartOffset:v.EndOffset], "\n") {
				unit = ""
			}
			f.splice(v.StartOffset, v.EndOffset, strings.ReplaceAll(encode(e.Value, f.indentAt(v.StartOffset), unit), "\n", f.newline))
			return f.parse()
		case len(inner) == 0 || old.Command == e.Command:
			return nil
		}
		command := inner[len(inner)-1].value()
		f.splice(command.StartOffset, command.EndOffset, encode(e.Command, "", ""))
		if err := f.parse(); err != nil {
			return err
		}
	}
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
	from := parent.StartOffset + 1
	indent := outer + unit
	ownLine := unit != ""
	trailing := "" // The new child gets a trailing comma only if the last one has one.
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
	steps, inner := f.locate(e)
	if steps == nil {
		return nil
	}
	// A hook goes alone from a group that it shares with others.
	shared := false
	for _, step := range inner {
		if e.Item && step.parent.Value.Kind() == '[' && len(children(step.parent)) > 1 {
			steps[len(steps)-1], shared = step, true
		}
	}
	last := len(steps) - 1
	for last > e.Had && f.alone(steps[last]) {
		last--
	}
	f.cut(steps[last])
	if err := f.parse(); err != nil || !shared {
		return err
	}
	return f.Remove(e)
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
