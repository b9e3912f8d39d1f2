package gemini

import (
	"os"
	"strings"

	"golang.org/x/term"
)

const (
	// resetStyle is an escape sequence that draws nothing.
	resetStyle = "\x1b[m"
	// overflowBytes is more than a pseudo-terminal holds unread.
	overflowBytes = 96 << 10
)

// AwaitReader returns once Gemini CLI has read what this command printed. Outside its shell tool it does nothing.
//
// Gemini CLI runs a command on a pseudo-terminal, and drops whatever is still unread 200 ms after the command ends.
// On a busy machine that can be all of it, fetched mail included. A program cannot ask how much is unread, but a
// write that overflows the terminal's buffer returns only after everything before it has been read.
func AwaitReader(outputs ...*os.File) {
	if os.Getenv("GEMINI_CLI") == "" {
		return
	}
	for _, out := range outputs {
		if term.IsTerminal(int(out.Fd())) {
			_, _ = out.WriteString(strings.Repeat(resetStyle, overflowBytes/len(resetStyle))) // A closed terminal has no reader.
			return
		}
	}
}
