package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/term"

	"handoff/internal/platform/plain"
)

// print writes a line of data to standard output.
func (a *app) print(format string, args ...any) { fmt.Fprintf(a.out, format+"\n", args...) }

// remark writes a line that is not data to standard error.
func (a *app) remark(format string, args ...any) { fmt.Fprintf(a.err, format+"\n", args...) }

// printText prints other people's words, ending in a newline. A terminal gets none of their control characters.
func (a *app) printText(text string) error {
	if isTerminal(a.out) {
		text = plain.Text(text)
	}
	_, err := fmt.Fprintln(a.out, strings.TrimSuffix(text, "\n"))
	return err
}

func (a *app) printJSON(value any) error { return writeJSON(a.out, value, "  ") }

func writeJSON(w io.Writer, value any, indent string) error {
	enc := json.NewEncoder(controlEscaper{w})
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	return enc.Encode(value)
}

// controlEscaper escapes the control characters that the JSON encoder lets through and a terminal would obey.
// The encoder writes each value whole, so no character is split between two writes.
type controlEscaper struct{ io.Writer }

func (w controlEscaper) Write(data []byte) (int, error) {
	if !bytes.ContainsFunc(data, isUnescapedControl) {
		return w.Writer.Write(data)
	}
	var escaped []byte
	for _, r := range string(data) {
		if isUnescapedControl(r) {
			escaped = fmt.Appendf(escaped, `\u%04x`, r)
		} else {
			escaped = utf8.AppendRune(escaped, r)
		}
	}
	_, err := w.Writer.Write(escaped)
	return len(data), err
}

func isUnescapedControl(r rune) bool {
	if r <= '~' {
		return false
	}
	return unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r)
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
