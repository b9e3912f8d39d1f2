package decision

import (
	"fmt"
	"strings"

	"go.yaml.in/yaml/v3"
)

// field is one top-level key of a decision file, with the lines that belong to it.
type field struct {
	Key   string // in lower case
	Line  int    // counted from 1
	value string
	more  []string
}

// splitFields splits a decision file, with LF line ends, into its keys. Values are parsed one by one
// and on demand, since the Node tool wrote bare text that YAML rejects or takes for something else.
func splitFields(text string) ([]field, error) {
	var fields []field
	margin, lineOf := "", map[string]int{}
	for i, line := range strings.Split(text, "\n") {
		trimmed := strings.TrimSpace(line)
		if len(fields) == 0 {
			margin = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
		}
		line = strings.TrimPrefix(line, margin)
		key, value, isKey := strings.Cut(line, ":")
		switch {
		case strings.HasPrefix(line, "<<<<<<<"):
			return nil, fmt.Errorf("line %d: a merge conflict is not resolved", i+1)
		case strings.HasPrefix(line, "#"), strings.TrimRight(line, " \t") == "---", line == "...":
		case len(fields) == 0 && (trimmed == "" || line[0] == '%'):
		case len(fields) > 0 && (trimmed == "" || strings.ContainsAny(line[:1], " \t-]}")):
			last := &fields[len(fields)-1]
			last.more = append(last.more, line)
		case !isKey:
			return nil, fmt.Errorf("line %d: expected `key: value`, or an indent if the line continues the one above", i+1)
		default:
			key = strings.ToLower(strings.Trim(key, "\"' \t"))
			if first := lineOf[key]; first > 0 {
				return nil, fmt.Errorf("line %d: %s is already set on line %d", i+1, key, first)
			}
			lineOf[key] = i + 1
			fields = append(fields, field{Key: key, Line: i + 1, value: strings.TrimSpace(value)})
		}
	}
	return fields, nil
}

// Text returns the field's value as one text.
func (f field) Text() (string, error) {
	rest := strings.TrimSpace(strings.Join(f.more, "\n"))
	var text string
	if f.value == "" {
		if rest == "" || strings.HasPrefix(rest, "- ") {
			return strings.Join(trimEach(f.more), "\n"), nil
		}
		f.value, f.more = splitFirst(rest)
	}
	switch {
	case strings.ContainsAny(f.value[:1], `"'|>`):
		err := f.decode(&text)
		if err == nil {
			return strings.TrimRight(text, "\n"), nil
		}
		if text, ok := looseQuotes(f.value); ok && rest == "" {
			return text, nil
		}
		return "", fmt.Errorf("line %d: %s: %w", f.Line, f.Key, err)
	case len(trimEach(f.more)) > 0 && f.decode(&text) == nil:
		return text, nil
	}
	return strings.Join(append([]string{uncomment(f.value)}, trimEach(f.more)...), " "), nil
}

// List returns the field's value as a list. A single text is a list of one.
func (f field) List() (items []string, err error) {
	lines := trimEach(f.more)
	if strings.HasPrefix(f.value, "[") || f.value == "" && len(lines) > 0 && lines[0][0] == '[' {
		if err := f.decode(&items); err != nil {
			return nil, fmt.Errorf("line %d: %s: %w", f.Line, f.Key, err)
		}
		return items, nil
	}
	if f.value == "null" || f.value == "~" {
		return nil, nil
	}
	parts := []field{f}
	if f.value == "" || f.value[0] == '#' {
		parts = f.items()
	}
	for _, part := range parts {
		item, err := part.Text()
		if err != nil {
			return nil, err
		}
		if item != "" {
			items = append(items, item)
		}
	}
	return items, nil
}

// items splits a block list at each dash that is indented no deeper than the first.
func (f field) items() (items []field) {
	depth := 0
	for i, line := range f.more {
		text := strings.TrimLeft(line, " \t")
		indent := len(line) - len(text)
		switch {
		case len(items) == 0 && (text == "" || text[0] == '#'), strings.HasPrefix(text, "#") && indent <= depth:
		case len(items) == 0, strings.HasPrefix(text, "-") && indent <= depth:
			depth = indent
			items = append(items, field{Key: f.Key, Line: f.Line + 1 + i, value: strings.TrimSpace(strings.TrimPrefix(text, "-"))})
		default:
			last := &items[len(items)-1]
			last.more = append(last.more, line)
		}
	}
	return items
}

// decode reads the value as YAML. The error leaves out the parser's line, which counts from the key.
func (f field) decode(into any) error {
	var doc struct{ V yaml.Node }
	err := yaml.Unmarshal([]byte("v: "+f.value+"\n"+strings.Join(f.more, "\n")+"\n"), &doc)
	if err == nil {
		err = doc.V.Decode(into)
	}
	if err == nil {
		return nil
	}
	cause := err.Error()
	if i := strings.LastIndex(cause, ": "); i >= 0 {
		cause = cause[i+2:]
	}
	return fmt.Errorf("not valid YAML (%s); check its quotes, brackets and indent", cause)
}

// looseQuotes reads a quoted line as the Node tool did, raw control characters and unknown escapes included.
func looseQuotes(value string) (string, bool) {
	if len(value) < 2 || value[0] != value[len(value)-1] {
		return "", false
	}
	if value[0] == '\'' {
		return value[1 : len(value)-1], true
	}
	return strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\n`, "\n").Replace(value[1 : len(value)-1]), value[0] == '"'
}

// uncomment drops a comment after a bare value. "Fix #12" has none.
func uncomment(value string) string {
	value, _, _ = strings.Cut(value, " # ")
	return strings.TrimSpace(value)
}

func splitFirst(text string) (string, []string) {
	lines := strings.Split(text, "\n")
	return strings.TrimSpace(lines[0]), lines[1:]
}

// trimEach returns the lines that are neither blank nor comments, without their indent.
func trimEach(lines []string) (kept []string) {
	for _, line := range lines {
		if line = strings.TrimSpace(line); line != "" && !strings.HasPrefix(line, "# ") {
			kept = append(kept, line)
		}
	}
	return kept
}
