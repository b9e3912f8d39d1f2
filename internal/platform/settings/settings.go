// Package settings adds entries to other programs' JSON and TOML files, and takes them out again.
// It splices bytes, so comments, order, indentation and line endings stay as they are.
package settings

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const bom = "\ufeff"

// Entry is a value that belongs in a file.
type Entry struct {
	Path  []string `json:"path"`
	Value any      `json:"value"`
	// Item makes Value one item of the list at Path. TOML entries are whole tables, and never items.
	Item bool `json:"item,omitempty"`
	// Command is the string inside Value that runs our program. Whatever holds it is this entry, even if the user has added to it.
	Command string `json:"command,omitempty"`
	// Mark is the words that a hook's command has wherever the program lives, and whoever wrote it.
	Mark string `json:"mark,omitempty"`
	// Had is how many steps of Path the file had before. Remove takes the rest away once they are empty.
	Had int `json:"had"`
}

// Same reports whether two entries are one, or versions of one.
func (e Entry) Same(other Entry) bool {
	if !slices.Equal(e.Path, other.Path) {
		return false
	}
	if !e.Item {
		return true
	}
	sameMark := e.Mark != "" && e.Mark == other.Mark
	return sameMark || equal(e.Value, other.Value)
}

// marks reports whether a command has the entry's Mark as whole words: session-handoff is another program.
func (e Entry) marks(command string) bool {
	inName := func(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_-.", r) }
	words := strings.FieldsFunc(command, func(r rune) bool { return !inName(r) })
	return e.Mark != "" && strings.Contains(" "+strings.Join(words, " ")+" ", " "+e.Mark+" ")
}

// Outcome is what Add found.
type Outcome int

// The outcomes of Add.
const (
	Added   Outcome = iota
	Present         // it was there already
	Taken           // its key has another value, or another command has its Mark; that one stays
)

// File is the text of a settings file that parses.
type File interface {
	// Has reports whether an entry is there.
	Has(e Entry) bool
	// Marked returns the first command at an entry's path that has its Mark, or "".
	Marked(e Entry) string
	// Add puts an entry after its siblings, and sets its Had if it was new.
	Add(e *Entry) (Outcome, error)
	// Update turns an earlier version of an entry, if it is there, into this one. Of one that the user has edited it changes only the command.
	Update(old, e Entry) error
	// Remove takes an entry out, if it is there.
	Remove(e Entry) error
	// Empty reports whether nothing is left, not even a comment.
	Empty() bool
	Bytes() []byte
}

// Error says why a file cannot be edited.
type Error struct {
	Line  int
	Cause string
}

func (e *Error) Error() string { return fmt.Sprintf("line %d: %s", e.Line, e.Cause) }

// Parse reads TOML if name ends in .toml, and else JSON, which may have comments and trailing commas.
func Parse(name string, data []byte) (File, error) {
	if bytes.HasPrefix(data, []byte{0xff, 0xfe}) || bytes.HasPrefix(data, []byte{0xfe, 0xff}) {
		return nil, &Error{1, "it is saved as UTF-16, and must be UTF-8"}
	}
	t := text{newline: "\n"}
	var marked bool
	if t.body, marked = strings.CutPrefix(string(data), bom); marked {
		t.bom = bom
	}
	for at, r := range t.body {
		if r == utf8.RuneError && !strings.HasPrefix(t.body[at:], "\ufffd") {
			return nil, t.errorAt(at, "it is not UTF-8 text")
		}
	}
	if strings.Contains(t.body, "\r\n") {
		t.newline = "\r\n"
	}
	if strings.HasSuffix(name, ".toml") {
		f := &tomlFile{text: t}
		return f, f.parse()
	}
	f := &jsonFile{text: t}
	return f, f.parse()
}

type text struct{ bom, body, newline string }

func (t *text) Bytes() []byte { return []byte(t.bom + t.body) }

func (t *text) splice(from, to int, with string) { t.body = t.body[:from] + with + t.body[to:] }

func (t *text) errorAt(offset int, format string, args ...any) error {
	return &Error{1 + strings.Count(t.body[:min(offset, len(t.body))], "\n"), fmt.Sprintf(format, args...)}
}

func (t *text) lineStart(offset int) int { return strings.LastIndexByte(t.body[:offset], '\n') + 1 }

const space = " \t\r\n"

// encode writes JSON, on one line if unit is empty.
func encode(value any, indent, unit string) string {
	var out strings.Builder
	enc := json.NewEncoder(&out)
	enc.SetEscapeHTML(false)
	if unit != "" {
		enc.SetIndent(indent, unit)
	}
	_ = enc.Encode(value) // a value that JSON cannot hold writes nothing, and fails the parse that follows
	return strings.TrimSuffix(out.String(), "\n")
}

// equal compares values as JSON would hold them.
func equal(a, b any) bool { return encode(a, "", "") == encode(b, "", "") }
