package client

import (
	"regexp"
	"strings"
	"sync"

	"handoff/internal/platform/screen"
)

// ScreenState is what a screen rule makes of a screen. The zero ScreenState says that the screen is not known:
// it shows neither the client's input nor a dialog.
type ScreenState struct {
	Activity Activity
	Empty    bool   // The input line is there, and nothing is in it.
	Limited  bool   // With Asking, the dialog tells of a usage limit.
	Dialog   Dialog // With Asking, it names the dialog if that is a known one.
}

// Dialog names a dialog that keeps a client from starting.
type Dialog string

// The dialogs that have a name.
const (
	FolderTrust Dialog = "folder trust"
	HookReview  Dialog = "hook review"
)

// DialogWords are the words by which a client's dialog is known. They come from its choices, which show in the smallest pane.
type DialogWords struct {
	Dialog Dialog
	Words  string
}

// NameDialog returns the first of the known dialogs whose words are at the foot of the screen, however they wrap, or "".
func NameDialog(s screen.Screen, known ...DialogWords) Dialog {
	const tallestDialog = 14
	foot := screen.Squeeze(s.Foot(tallestDialog))
	for _, k := range known {
		if strings.Contains(foot, screen.Squeeze(k.Words)) {
			return k.Dialog
		}
	}
	return ""
}

// Every client's dialogs end in a line that says what Enter or Esc does, or mark one of their numbered choices.
var (
	keyHint = sync.OnceValue(func() *regexp.Regexp {
		const actions = `accept|back|cancel|clear|close|confirm|continue|dismiss|exit|go back|quit|select|skip|submit`
		return regexp.MustCompile(`(?i)\b(enter|esc)( to)? (` + actions + `)\b`)
	})
	markedChoice = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(^| )[❯›●] \d+\. \S`) })
)

// WithoutInput reads a screen on which the client's input was not found. It is a dialog only if it looks like one.
func WithoutInput(s screen.Screen, known ...DialogWords) ScreenState {
	const hintRows, choiceRows = 5, 12
	dialog := NameDialog(s, known...)
	if dialog != "" || keyHint().MatchString(s.Foot(hintRows)) || markedChoice().MatchString(s.Foot(choiceRows)) {
		return ScreenState{Activity: Asking, Dialog: dialog}
	}
	return ScreenState{}
}

// BoxHolds is InputHolds for an input line that stands between two rules, behind a mark.
func BoxHolds(s screen.Screen, mark, text string) bool {
	rows, _ := s.Box()
	input, marked := strings.CutPrefix(screen.Join(rows, 0), mark)
	return marked && screen.Squeeze(input) == screen.Squeeze(text)
}
