package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"handoff/internal/op"
)

// app is what commands share. It opens nothing until a command asks.
type app struct {
	in       *os.File
	out, err *os.File
	parsed   bool   // the flags and arguments were accepted, so an error is no usage error
	scope    string // --scope
	entry    *op.Entry
}

// print writes a line of data.
func (a *app) print(format string, args ...any) { fmt.Fprintf(a.out, format+"\n", args...) }

// remark writes a line that is not data.
func (a *app) remark(format string, args ...any) { fmt.Fprintf(a.err, format+"\n", args...) }

func (a *app) printJSON(value any) error { return writeJSON(a.out, value, "  ") }

func writeJSON(w io.Writer, value any, indent string) error {
	enc := json.NewEncoder(inert{w})
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	return enc.Encode(value)
}

// inert escapes the control characters that the JSON encoder lets through, and a terminal would obey. It is given whole values.
type inert struct{ io.Writer }

func (w inert) Write(data []byte) (int, error) {
	active := func(r rune) bool { return r > '~' && (unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)) }
	if !bytes.ContainsFunc(data, active) {
		return w.Writer.Write(data)
	}
	var escaped []byte
	for _, r := range string(data) {
		if active(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	_, err := w.Writer.Write(escaped)
	return len(data), err
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
