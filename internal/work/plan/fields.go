package plan

import (
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"handoff/internal/platform/plain"
)

const maxID = 40

// field is a line such as "check: make test", or a part of "(id: form, after: table)".
type field struct{ name, value string }

func fieldNames() []string { return []string{"id", "after", "check", "client"} }

var (
	fieldLinePattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)^(?:[-*+]\s+)?(?:\*\*)?(id|after|check|client)(?:\*\*)?\s*:(?:\*\*)?(.*)`)
	})
	// fieldStartPattern finds where each field begins, inside brackets.
	fieldStartPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?i)(?:^\s*|[,;]\s*|\s+)(id|after|check|client)\s*:`)
	})
	labelPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([a-z]+(?:[ _-][a-z]+)?): *\S`) })
)

func fieldOn(l line) (field, bool) {
	found := fieldLinePattern().FindStringSubmatch(strings.TrimSpace(l.text))
	if found == nil || l.isCode {
		return field{}, false
	}
	return field{name: strings.ToLower(found[1]), value: found[2]}, true
}

// readItem takes the fields out of an item's lines. What is left is its title and its body.
func readItem(g group) (Item, error) {
	item := Item{Line: g.first.number, Ticked: g.ticked}
	title, err := item.takeBrackets(g.title, item.Line)
	if err != nil {
		return Item{}, err
	}
	var body []line
	indent, titleGoesOn := MaxText, true
	for _, l := range g.rest {
		if f, isField := fieldOn(l); isField {
			if err := item.set(f, l.number); err != nil {
				return Item{}, err
			}
			continue
		}
		if !l.isCode {
			if err := item.refuseMistyped(strings.TrimSpace(l.text), l.number); err != nil {
				return Item{}, err
			}
		}
		if l.isBlank() || l.isCode || l.marker().isBullet {
			titleGoesOn = false
		}
		if titleGoesOn {
			if l.text, err = item.takeBrackets(l.text, l.number); err != nil {
				return Item{}, err
			}
		}
		if !l.isBlank() && !l.continues {
			indent = min(indent, l.indent)
		}
		body = append(body, l)
	}
	item.Title, item.Body = strings.TrimSpace(title), joinLines(body, indent)
	if item.Title == "" {
		item.Title, item.Body, _ = strings.Cut(strings.TrimSpace(item.Body), "\n")
	}
	switch {
	case item.Ticked:
	case item.Title == "":
		return Item{}, refuseAt(item.Line, "the task has no text").WithHint("say what is to be done, or remove the line")
	case len(item.Title)+len(item.Body) > MaxText:
		return Item{}, refuseAt(item.Line, "the task is longer than the limit of 64 KiB").WithHint("move the details to a file that it names")
	}
	return item, nil
}

// takeBrackets sets the fields that stand in brackets, and returns the text without them. Code such as find(id: 3) is left alone.
func (item *Item) takeBrackets(text string, number int) (string, error) {
	var kept strings.Builder
	inCode, afterGap := false, true
	for at := 0; at < len(text); at++ {
		c := text[at]
		if c == '(' && afterGap && !inCode {
			inside, closed := bracketed(text[at:])
			fields := fieldsIn(inside)
			if len(fields) > 0 && !closed {
				return "", refuseAt(number, "the bracket before %q is never closed", fields[0].name+":").WithHint("end it with )")
			}
			if !closed {
				kept.WriteString(text[at:])
				break
			}
			if err := item.setAll(fields, inside, number); err != nil {
				return "", err
			}
			if len(fields) == 0 {
				kept.WriteString("(" + inside + ")")
			}
			at += len(inside) + 1
			continue
		}
		inCode = inCode != (c == '`')
		afterGap = c == ' ' || c == '\t'
		kept.WriteByte(c)
	}
	return kept.String(), nil
}

// bracketed returns what stands between the bracket that a text starts with and its partner.
func bracketed(text string) (inside string, closed bool) {
	depth := 0
	for at, c := range text {
		switch c {
		case '(':
			depth++
		case ')':
			if depth--; depth == 0 {
				return text[1:at], true
			}
		}
	}
	return text[1:], false
}

// fieldsIn divides what stands in brackets into fields. It returns none unless it starts with one.
func fieldsIn(text string) (fields []field) {
	starts := fieldStartPattern().FindAllStringSubmatchIndex(text, -1)
	if len(starts) == 0 || starts[0][0] != 0 {
		return nil
	}
	for i, start := range starts {
		end := len(text)
		if i+1 < len(starts) {
			end = starts[i+1][0]
		}
		fields = append(fields, field{name: strings.ToLower(text[start[2]:start[3]]), value: text[start[1]:end]})
	}
	return fields
}

func (item *Item) setAll(fields []field, written string, number int) error {
	if len(fields) == 0 {
		return item.refuseMistyped(written, number)
	}
	for _, f := range fields {
		if err := item.set(f, number); err != nil {
			return err
		}
	}
	return nil
}

// refuseMistyped catches a text that was meant as a field. As prose it would silently lose an order or a check.
func (item *Item) refuseMistyped(text string, number int) error {
	found := labelPattern().FindStringSubmatch(text)
	if found == nil || item.Ticked {
		return nil
	}
	label, meant := found[1], ""
	if slices.Contains([]string{"depends", "depends on", "depends_on", "depends-on", "deps", "blocked by"}, label) {
		meant = "after"
	}
	for _, name := range fieldNames()[1:] {
		if isSlipFor(label, name) {
			meant = name
		}
	}
	if meant == "" {
		return nil
	}
	return refuseAt(number, "%q is no field of a task", label+":").WithHint("write %q, or reword it if it is prose", meant+":")
}

// isSlipFor reports whether a word is the name with one letter missing, or with two neighbours swapped.
func isSlipFor(word, name string) bool {
	for i := 1; i < len(name); i++ {
		missing := name[:i] + name[i+1:]
		swapped := name[:i-1] + name[i:i+1] + name[i-1:i] + name[i+1:]
		if word == missing || word == swapped {
			return true
		}
	}
	return false
}

// set gives the item a field. A ticked item is never worked on, so nothing in it is refused.
func (item *Item) set(f field, number int) error {
	value := unquote(strings.TrimSpace(f.value))
	if item.Ticked {
		if f.name == "id" {
			item.ID = value
		}
		return nil
	}
	if value == "" {
		return refuseAt(number, "nothing follows %q", f.name+":").WithHint("put its value on the same line")
	}
	switch f.name {
	case "id":
		return item.setID(value, number)
	case "after":
		for _, name := range strings.FieldsFunc(value, isNameSeparator) {
			if name != "and" {
				item.After = append(item.After, Reference{Name: name, Line: number})
			}
		}
	case "check":
		if item.Check != "" {
			value = "(" + item.Check + ") && (" + value + ")"
		}
		item.Check = value
	case "client":
		if item.Client != "" {
			return refuseAt(number, "the task has two clients").WithHint("keep one; those of `--client` take over from it")
		}
		item.Client = value
	}
	return nil
}

func (item *Item) setID(id string, number int) error {
	if item.ID != "" {
		return refuseAt(number, "the task has two ids, %s and %s", item.ID, plain.Line(id, maxID)).WithHint("keep one")
	}
	if len(id) > maxID || strings.ContainsFunc(id, isNameSeparator) {
		return refuseAt(number, "%q cannot be an id", plain.Line(id, 2*maxID)).WithHint("use one word of at most %d letters, such as coupon-form", maxID)
	}
	item.ID = id
	return nil
}

func isNameSeparator(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune(",;`&", r) }

// unquote takes off the backticks that set a whole value as code.
func unquote(value string) string {
	inner := strings.Trim(value, "`")
	if !strings.HasPrefix(value, "`") || !strings.HasSuffix(value, "`") || strings.Contains(inner, "`") {
		return value
	}
	return strings.TrimSpace(inner)
}
