package standin

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"os/signal"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"golang.org/x/term"

	"handoff/internal/platform/plain"
)

// sigwinch has this number on Linux and macOS, and no name on Windows.
const sigwinch = syscall.Signal(28)

// ui is the stand-in's terminal: a history, and under it an input line or a dialog.
type ui struct {
	prompts chan string
	restore *term.State
	deafFor time.Duration

	mu      sync.Mutex
	history []string
	input   []rune
	working bool
	dialog  chan string // It gets the key that answers the open dialog.
}

func openUI(deafFor time.Duration) (*ui, error) {
	restore, err := term.MakeRaw(int(os.Stdin.Fd()))
	if err != nil {
		return nil, fmt.Errorf("the stand-in needs a terminal: %w", err)
	}
	fmt.Print("\x1b[?1049h\x1b[?2004h")
	u := &ui{prompts: make(chan string, 256), restore: restore, deafFor: deafFor, working: true}
	resized := make(chan os.Signal, 1)
	signal.Notify(resized, sigwinch)
	go func() {
		for range resized {
			u.change(func() {})
		}
	}()
	go u.readKeys()
	return u, nil
}

func (u *ui) close() {
	u.mu.Lock() // The lock is never released, so that nothing is drawn on the shell's screen.
	fmt.Print("\x1b[?2004l\x1b[?1049l")
	_ = term.Restore(int(os.Stdin.Fd()), u.restore)
}

func (u *ui) change(apply func()) {
	u.mu.Lock()
	defer u.mu.Unlock()
	apply()
	u.draw()
}

func (u *ui) work(on bool) { u.change(func() { u.working = on }) }

func (u *ui) show(text string) {
	if text = strings.TrimRight(plain.Text(text), " \n"); text != "" {
		u.change(func() { u.history = append(u.history[max(0, len(u.history)-200):], text) })
	}
}

func (u *ui) ask(ctx context.Context) string {
	answer := make(chan string, 1)
	u.change(func() { u.dialog = answer })
	select {
	case key := <-answer:
		return key
	case <-ctx.Done():
		return ""
	}
}

func (u *ui) readKeys() {
	defer close(u.prompts)
	in := bufio.NewReader(os.Stdin)
	var pasting bool
	var pasted time.Time
	for {
		key, _, err := in.ReadRune()
		if err != nil || key == '\x04' || key == '\x03' {
			return
		}
		if key == '\x1b' && in.Buffered() >= 5 {
			if mark, _ := in.Peek(5); string(mark) == "[200~" || string(mark) == "[201~" {
				pasting, pasted = mark[3] == '0', time.Now()
				_, _ = in.Discard(5)
				continue
			}
		}
		u.mu.Lock()
		u.press(key, pasting, time.Since(pasted) < u.deafFor)
		if in.Buffered() <= len("\x1b[201~") {
			u.draw()
		}
		u.mu.Unlock()
	}
}

func (u *ui) press(key rune, pasting, ignoresEnter bool) {
	switch {
	case u.dialog != nil:
		u.dialog <- string(key)
		u.dialog = nil
	case pasting, key == '\n', key >= ' ' && key != '\x7f':
		u.input = append(u.input, key)
	case key == '\r' && !ignoresEnter && len(u.input) > 0:
		u.history = append(u.history, "\x1b[2m"+promptMark+plain.Line(string(u.input), 60))
		u.prompts <- string(u.input)
		u.input = nil
	case key == '\x7f':
		u.input = u.input[:max(0, len(u.input)-1)]
	case key == '\x15':
		u.input = nil
	}
}

func (u *ui) draw() {
	width, height, err := term.GetSize(int(os.Stdout.Fd()))
	if err != nil || width < 8 {
		width, height = 80, 24
	}
	input := wrap(promptMark+plain.Text(string(u.input)), width-1)
	rule, hint := strings.Repeat("─", width), "stand-in: no model, no account"
	if u.working {
		hint = workingHint
	}
	foot := slices.Concat([]string{rule}, input, []string{rule, hint})
	if u.dialog != nil {
		foot = []string{"Allow this tool call?", "", dialogHint}
	}
	rows := slices.Concat(wrap(strings.Join(u.history, "\n"), width-1), foot)
	rows = rows[max(0, len(rows)-height):]
	fmt.Printf("\x1b[H%s\x1b[J\x1b[%d;%dH", strings.Join(rows, "\x1b[m\x1b[K\r\n"), len(rows)-2, len([]rune(input[len(input)-1]))+1)
}

func wrap(text string, width int) (rows []string) {
	for line := range strings.SplitSeq(text, "\n") {
		rest := []rune(line)
		for ; len(rest) > width; rest = rest[width:] {
			rows = append(rows, string(rest[:width]))
		}
		rows = append(rows, string(rest))
	}
	return rows
}
