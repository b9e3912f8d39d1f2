package rig

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
)

// keyTime is how long a person waits for a key to show before they press it again. Clients drop keys that come just as a dialog opens.
const keyTime = 3 * time.Second

var selectedRow = regexp.MustCompile(`[❯›●] [^│\n]*`)

// Choose waits for a dialog that offers a choice, moves down to it and presses Enter, as a person would.
func (p *Pane) Choose(choice string) {
	p.w.T.Helper()
	p.WaitFor(choice)
	opening := p.selection()
	p.Select(choice)
	p.w.Eventually("the dialog to take the choice "+choice, func() bool {
		if !p.press("Enter", func() bool { return !p.isSelected(choice) }) {
			return false
		}
		// A dialog that has only just opened can go back to its first choice, and is then still unanswered.
		if wentBack := p.Shows(choice) && slices.Equal(p.selection(), opening); wentBack {
			p.Select(choice)
			return false
		}
		return true
	})
}

// Select waits for a dialog that offers a choice, and moves down to it.
func (p *Pane) Select(choice string) {
	p.w.T.Helper()
	p.WaitFor(choice)
	p.w.Eventually("the choice "+choice, func() bool {
		if !p.isSelected(choice) {
			before := p.selection()
			p.press("Down", func() bool { return !slices.Equal(p.selection(), before) })
		}
		return p.isSelected(choice)
	})
}

func (p *Pane) isSelected(choice string) bool {
	return slices.ContainsFunc(p.selection(), func(row string) bool { return strings.Contains(row, choice) })
}

// Answer types words into the selected choice of a dialog, and submits them.
func (p *Pane) Answer(words string) {
	p.w.T.Helper()
	p.Type(words)
	var row string
	p.w.Eventually("the choice to show "+words, func() bool {
		rows := slices.DeleteFunc(p.selection(), func(row string) bool { return !strings.Contains(row, words) })
		if len(rows) > 0 {
			row = rows[0]
		}
		return row != ""
	})
	// The words may come back in the conversation, but not with the choice's number.
	p.PressUntilGone("Enter", row)
}

// Dismiss waits for a dialog that shows a text, and closes it with Esc.
func (p *Pane) Dismiss(text string) {
	p.w.T.Helper()
	p.WaitFor(text)
	p.PressUntilGone("Escape", text)
}

// PressUntil presses a key in a dialog until the screen shows a text.
func (p *Pane) PressUntil(key, text string) {
	p.w.T.Helper()
	p.w.Eventually(fmt.Sprintf("%s to bring up %q", key, text), func() bool {
		return p.press(key, func() bool { return p.Shows(text) })
	})
}

// PressUntilGone presses a key in a dialog until a text has left the screen.
func (p *Pane) PressUntilGone(key, text string) {
	p.w.T.Helper()
	p.w.Eventually(fmt.Sprintf("%s to take %q away", key, text), func() bool {
		return p.press(key, func() bool { return !p.Shows(text) })
	})
}

// selection returns the rows that bear a client's mark for the selected choice.
func (p *Pane) selection() []string { return selectedRow.FindAllString(p.Screen(), -1) }

// press presses a key, and reports whether it took effect within keyTime.
func (p *Pane) press(key string, took func() bool) bool {
	p.w.T.Helper()
	p.Keys(key)
	for deadline := time.Now().Add(keyTime); time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if took() {
			return true
		}
	}
	return false
}

// AcceptHookReview waits for Codex's review of new hooks, and trusts them as a person would.
func (p *Pane) AcceptHookReview() {
	p.w.T.Helper()
	p.Choose("2. Trust all")
	p.WaitGone("Hooks need review")
}
