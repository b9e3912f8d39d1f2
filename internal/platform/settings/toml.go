package settings

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"
	"github.com/pelletier/go-toml/v2/unstable"
)

type tomlFile struct {
	text
	values map[string]any
}

func (f *tomlFile) Empty() bool { return strings.Trim(f.body, space) == "" }

func (f *tomlFile) parse() error {
	f.values = nil
	if err := CheckTOMLSize(f.body); err != nil {
		return err
	}
	err := toml.Unmarshal([]byte(f.body), &f.values)
	if err == nil {
		return nil
	}
	e := &Error{1, strings.TrimPrefix(err.Error(), "toml: ")}
	if at, ok := errors.AsType[*toml.DecodeError](err); ok {
		e.Line, _ = at.Position()
	}
	return e
}

func (f *tomlFile) lookup(path []string) (value any) {
	value = f.values
	for _, key := range path {
		table, _ := value.(map[string]any)
		value = table[key]
	}
	return value
}

func (f *tomlFile) Has(e Entry) bool {
	value := f.lookup(e.Path)
	if equal(value, e.Value) {
		return true
	}
	return e.Command != "" && strings.Contains(encode(value, "", ""), encode(e.Command, "", ""))
}

func (*tomlFile) Marked(Entry) string { return "" }

// Update takes out an unedited table that differs in more than its command, for Add to write afresh.
func (f *tomlFile) Update(old, e Entry) error {
	unedited := equal(f.lookup(old.Path), old.Value)
	if !f.Has(old) || equal(old.Value, e.Value) {
		return nil
	}
	command := encode(e.Command, "", "")
	repoint := strings.NewReplacer(encode(old.Command, "", ""), command, "'"+old.Command+"'", command)
	for _, s := range slices.Backward(f.statements(old.Path)) {
		f.splice(s.from, s.to, repoint.Replace(f.body[s.from:s.to]))
	}
	if err := f.parse(); err != nil {
		return err
	}
	if !unedited || equal(f.lookup(e.Path), e.Value) {
		return nil
	}
	return f.Remove(e)
}

// Add appends a table whose keys are bare, and whose values are strings, numbers or lists of them.
func (f *tomlFile) Add(e *Entry) (Outcome, error) {
	if f.Has(*e) {
		return Present, nil
	} else if f.lookup(e.Path) != nil {
		return Taken, nil
	}
	table, _ := e.Value.(map[string]any)
	lines := []string{"[" + strings.Join(e.Path, ".") + "]"}
	for _, key := range slices.Sorted(maps.Keys(table)) {
		lines = append(lines, key+" = "+encode(table[key], "", ""))
	}
	before := *f
	if f.body != "" {
		f.body += f.newline
	}
	f.body += strings.Join(lines, f.newline) + f.newline
	if f.parse() == nil && equal(f.lookup(e.Path), e.Value) {
		return Added, nil
	}
	*f = before
	at := 0
	if clashes := f.statements(e.Path[:1]); len(clashes) > 0 {
		at = clashes[0].from
	}
	return 0, f.errorAt(at, "%s must be written as tables, such as [%[1]s.NAME]", e.Path[0])
}

// statement is the lines of one header or assignment.
type statement struct {
	from, to int
	header   bool
}

// statements returns all that define something at or beneath path.
func (f *tomlFile) statements(path []string) (found []statement) {
	p := unstable.Parser{KeepComments: true}
	p.Reset([]byte(f.body))
	var table []string
	open := false
	endAt := func(offset int) {
		if open {
			last := &found[len(found)-1]
			last.to = len(strings.TrimRight(f.body[:offset], space))
			last.to += strings.IndexByte(f.body[last.to:], '\n') + 1
		}
	}
	for p.NextExpression() {
		node := p.Expression()
		var key []string
		at := node.Raw
		if node.Kind != unstable.Comment {
			for parts := node.Key(); parts.Next(); {
				key, at = append(key, string(parts.Node().Data)), parts.Node().Raw
			}
		}
		from := f.lineStart(int(at.Offset))
		endAt(from)
		header := node.Kind == unstable.Table || node.Kind == unstable.ArrayTable
		if header {
			table = key
		} else if key != nil {
			key = slices.Concat(table, key)
		}
		open = len(key) >= len(path) && slices.Equal(key[:len(path)], path)
		if open {
			found = append(found, statement{from: from, header: header})
		}
	}
	endAt(len(f.body))
	return found
}

func (f *tomlFile) Remove(e Entry) error {
	if !f.Has(e) {
		return nil
	}
	for _, s := range slices.Backward(f.statements(e.Path)) {
		// The line break that Add put ahead of the header goes too, unless it is needed.
		before := f.body[:s.from]
		if s.header && strings.HasSuffix(before, "\n"+f.newline) {
			s.from -= len(f.newline)
		}
		f.splice(s.from, s.to, "")
	}
	return f.parse()
}
