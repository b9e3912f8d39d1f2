package decision

import (
	"fmt"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"
)

// field is one top-level key of a decision file, with the lines that belong to it. Values are parsed one by one
// and on demand, since handoff-cli wrote bare text that YAML rejects or takes for something else.
type field struct {
	key   string   // in lower case
	line  int      // counted from 1
	value string   // what follows the key on its line
	more  []string // the lines that continue the value
}

// splitFields splits a decision file, with LF line endings, into its keys.
func splitFields(text string) ([]field, error) {
	var fields []field
	lineOf := map[string]int{}
	margin := "" // The whole file may be indented as far as its first key.
	for i, line := range strings.Split(text, "\n") {
		number, beforeFirstKey := i+1, len(fields) == 0
		if beforeFirstKey {
			margin = line[:indentOf(line)]
		}
		line = strings.TrimPrefix(line, margin)
		switch {
		case strings.HasPrefix(line, "<<<<<<<"):
			return nil, fmt.Errorf("line %d: a merge conflict is not resolved", number)
		case isCommentOrMarker(line), beforeFirstKey && isPreamble(line):
			continue
		case !beforeFirstKey && continuesValue(line):
			last := &fields[len(fields)-1]
			last.more = append(last.more, line)
			continue
		}
		key, value, isKey := strings.Cut(line, ":")
		if !isKey {
			return nil, fmt.Errorf("line %d: expected `key: value`, or an indent if the line continues the one above", number)
		}
		key = strings.ToLower(strings.Trim(key, "\"' \t"))
		if first := lineOf[key]; first > 0 {
			return nil, fmt.Errorf("line %d: %s is already set on line %d", number, key, first)
		}
		lineOf[key] = number
		fields = append(fields, field{key: key, line: number, value: strings.TrimSpace(value)})
	}
	return fields, nil
}

// lineOfKey returns the line of a key, or 0 if the file lacks it.
func lineOfKey(fields []field, key string) int {
	if at := slices.IndexFunc(fields, func(f field) bool { return f.key == key }); at >= 0 {
		return fields[at].line
	}
	return 0
}

func indentOf(line string) int { return len(line) - len(strings.TrimLeft(line, " \t")) }

// isCommentOrMarker reports whether a line is a comment at the margin, or marks the start or end of a YAML document.
func isCommentOrMarker(line string) bool {
	return strings.HasPrefix(line, "#") || strings.TrimRight(line, " \t") == "---" || line == "..."
}

// isPreamble reports whether a line is blank or a directive such as %YAML.
func isPreamble(line string) bool { return strings.TrimSpace(line) == "" || line[0] == '%' }

// continuesValue reports whether a line is blank or indented, is an item of a list, or closes a bracket.
func continuesValue(line string) bool {
	return strings.TrimSpace(line) == "" || strings.ContainsAny(line[:1], " \t-]}")
}

func isNull(value string) bool { return value == "null" || value == "~" }

// text returns the field's value as one text.
func (f field) text() (string, error) {
	rest := strings.TrimSpace(strings.Join(f.more, "\n"))
	if f.value == "" {
		if rest == "" || strings.HasPrefix(rest, "- ") {
			return strings.Join(contentLines(f.more), "\n"), nil
		}
		// The value starts on the line after its key.
		lines := strings.Split(rest, "\n")
		f.value, f.more = strings.TrimSpace(lines[0]), lines[1:]
	}
	if isQuotedOrBlock := strings.ContainsAny(f.value[:1], `"'|>`); isQuotedOrBlock {
		return f.quotedText(rest == "")
	}
	return f.bareText(), nil
}

// quotedText reads a value in quotes or a block. One that is on its key's line alone may break YAML's rules on escapes.
func (f field) quotedText(onKeysLine bool) (string, error) {
	var text string
	if err := f.decode(&text); err != nil {
		if loose, ok := unquoteLoosely(f.value); ok && onKeysLine {
			return loose, nil
		}
		return "", err
	}
	return strings.TrimRight(text, "\n"), nil
}

// bareText takes a value of one line literally. One of several lines is read as YAML if it can be, and otherwise joined.
func (f field) bareText() string {
	first, _, _ := strings.Cut(f.value, " # ") // A comment needs a blank after its mark, so "Fix #12" has none.
	first = strings.TrimSpace(first)
	more := contentLines(f.more)
	if len(more) == 0 {
		return first
	}
	var text string
	if err := f.decode(&text); err != nil {
		return first + " " + strings.Join(more, " ")
	}
	return text
}

// list returns the field's value as a list. A single text is a list of one.
func (f field) list() ([]string, error) {
	var items []string
	if f.isBracketedList() {
		if err := f.decode(&items); err != nil {
			return nil, err
		}
		return items, nil
	}
	if isNull(f.value) {
		return nil, nil
	}
	parts := []field{f}
	if f.value == "" || f.value[0] == '#' {
		parts = f.splitItems()
	}
	for _, part := range parts {
		item, err := part.text()
		if err != nil {
			return nil, err
		}
		if item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}

func (f field) isBracketedList() bool {
	if f.value != "" {
		return f.value[0] == '['
	}
	lines := contentLines(f.more)
	return len(lines) > 0 && lines[0][0] == '['
}

// splitItems splits a block list at each dash that is indented no deeper than the item before it.
func (f field) splitItems() []field {
	var items []field
	itemIndent := 0
	for i, line := range f.more {
		indent := indentOf(line)
		text := line[indent:]
		atItemLevel := len(items) == 0 || indent <= itemIndent
		switch {
		case len(items) == 0 && text == "", atItemLevel && strings.HasPrefix(text, "#"):
			continue
		case len(items) == 0, atItemLevel && strings.HasPrefix(text, "-"):
			itemIndent = indent
			items = append(items, field{key: f.key, line: f.line + 1 + i, value: strings.TrimSpace(strings.TrimPrefix(text, "-"))})
		default:
			last := &items[len(items)-1]
			last.more = append(last.more, line)
		}
	}
	return items
}

// decode reads the value as YAML.
func (f field) decode(into any) error {
	var doc struct{ V yaml.Node }
	if err := yaml.Unmarshal([]byte("v: "+f.value+"\n"+strings.Join(f.more, "\n")+"\n"), &doc); err != nil {
		return f.invalidYAML(err)
	}
	if err := doc.V.Decode(into); err != nil {
		return f.invalidYAML(err)
	}
	return nil
}

// invalidYAML names the field's line in place of the parser's, which counts from the key.
func (f field) invalidYAML(err error) error {
	cause := err.Error()
	if i := strings.LastIndex(cause, ": "); i >= 0 {
		cause = cause[i+2:]
	}
	return fmt.Errorf("line %d: %s: not valid YAML (%s); check its quotes, brackets and indent", f.line, f.key, cause)
}

// unquoteLoosely reads a quoted line as handoff-cli did, raw control characters and unknown escapes included.
func unquoteLoosely(value string) (string, bool) {
	if len(value) < 2 || value[0] != value[len(value)-1] {
		return "", false
	}
	inner := value[1 : len(value)-1]
	switch value[0] {
	case '\'':
		return inner, true
	case '"':
		return strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n").Replace(inner), true
	}
	return "", false
}

// contentLines returns the lines that are neither blank nor comments, without their indent.
func contentLines(lines []string) []string {
	var kept []string
	for _, line := range lines {
		line = strings.TrimSpace(line)
		if line != "" && !strings.HasPrefix(line, "# ") {
			kept = append(kept, line)
		}
	}
	return kept
}
