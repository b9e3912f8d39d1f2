package decision

import (
	"strings"
	"testing"
)

func FuzzFields(f *testing.F) {
	for _, seed := range []string{"id: a\ntitle: Fix #12: \"now\"\ntags:\n  - a\n  # b\n  - 'c\n", "  context: |\n    one\n\n    two\n",
		"tags: [a,\n]\nTags: b", "%YAML 1.2\n---\ntitle:\n\u00a0\n...", "a: &x [*x]", "<<<<<<< ours", "title: \"\\q\x1b\""} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, text string) {
		fields, err := splitFields(text)
		problems, last := []error{err}, 0
		for _, field := range fields {
			if field.line <= last || field.line > strings.Count(text, "\n")+1 {
				t.Errorf("%q is on line %d, after line %d", field.key, field.line, last)
			}
			_, textErr := field.text()
			_, listErr := field.list()
			problems, last = append(problems, textErr, listErr), field.line
		}
		for _, err := range problems {
			if err != nil && !strings.HasPrefix(err.Error(), "line ") {
				t.Errorf("no line is named in %q", err)
			}
		}
	})
}
