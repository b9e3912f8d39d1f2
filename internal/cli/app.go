package cli

import (
	"encoding/json"
	"fmt"
	"io"
	"os"

	"golang.org/x/term"

	"handoff/internal/delivery"
)

// app is what commands share. It opens nothing until a command asks.
type app struct {
	in       *os.File
	out, err *os.File
	parsed   bool   // the flags and arguments were accepted, so an error is no usage error
	scope    string // --scope
	opened   *delivery.Desk
}

// print writes a line of data.
func (a *app) print(format string, args ...any) { fmt.Fprintf(a.out, format+"\n", args...) }

// remark writes a line that is not data.
func (a *app) remark(format string, args ...any) { fmt.Fprintf(a.err, format+"\n", args...) }

func (a *app) printJSON(value any) error { return writeJSON(a.out, value, "  ") }

func writeJSON(w io.Writer, value any, indent string) error {
	enc := json.NewEncoder(w)
	enc.SetEscapeHTML(false)
	enc.SetIndent("", indent)
	return enc.Encode(value)
}

func isTerminal(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }
