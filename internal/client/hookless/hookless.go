// Package hookless is any client that can only be typed into.
package hookless

import (
	"cmp"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"handoff/internal/client"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/screen"
)

// Client is a program without hooks, under the name that the settings or the list of clients give it.
type Client struct {
	Name    string
	Program []string
	Install string
	Ready   string                     // It is the readyPattern, unless the settings give one.
	Prompt  func(text string) []string // It returns the arguments that give a first prompt, and may be nil.
}

// Traits implements client.Client.
func (c Client) Traits() client.Traits {
	return client.Traits{Name: c.Name, Program: c.Program, Hookless: true, Install: c.Install}
}

// Launch adds only a first prompt to the user's command.
func (c Client) Launch(l client.Launch) (client.Command, error) {
	if l.Prompt != "" && c.Prompt != nil {
		return client.Command{Args: slices.Concat(l.Args, c.Prompt(l.Prompt))}, nil
	}
	return client.Command{Args: l.Args}, nil
}

// Event implements client.Client.
func (Client) Event(string, []byte, proc.Env) (client.Event, error) {
	return client.Event{}, errors.New("this client has no hooks")
}

// CanCarry implements client.Client.
func (Client) CanCarry(client.Event, string) bool { return false }

// Answer implements client.Client.
func (Client) Answer(client.Event, client.Answer) client.Output { return client.Output{} }

// Record implements client.Client.
func (Client) Record([]byte, bool) client.Record { return client.Record{} }

// Status implements client.Client.
func (Client) Status(client.Session) (client.Status, bool) { return client.Status{}, false }

// Refusal implements client.Client.
func (Client) Refusal(client.Session) string { return "" }

// RingMethods implements client.Client. It is never rung.
func (Client) RingMethods(client.Session) []client.RingMethod { return nil }

// ReadScreen takes the input for empty if the cursor's row matches the readyPattern, or with none is only a prompt mark.
// Anything else may be a draft, a dialog or work in progress, and there is no telling which.
func (c Client) ReadScreen(s screen.Screen, session client.Session) client.ScreenState {
	row := strings.TrimRightFunc(s.Row(s.CursorY).String(), unicode.IsSpace)
	if isReady(row, cmp.Or(session.Ready, c.Ready)) {
		return client.ScreenState{Activity: client.Waiting, Empty: true}
	}
	return client.ScreenState{Activity: client.Working}
}

func isReady(row, readyPattern string) bool {
	if readyPattern == "" {
		return slices.Contains([]string{">", ">>", ">>>", "❯", "›", "»", "→"}, strings.Trim(row, " \u00a0│┃"))
	}
	pattern, err := regexp.Compile(readyPattern)
	if err != nil {
		return false
	}
	// A pattern may end in the space after the prompt mark, which a captured row has lost.
	return pattern.MatchString(row) || pattern.MatchString(row+" ")
}

// InputHolds reports whether the cursor stands right behind the end of text, which is unique,
// or behind the "[Pasted …]" label that stands for a long paste.
func (Client) InputHolds(s screen.Screen, text string) bool {
	bare := func(text string) string {
		return strings.NewReplacer("│", "", "┃", "").Replace(screen.Squeeze(text))
	}
	row := bare(s.Row(s.CursorY).String())
	if row == "" {
		return false
	}
	if label := strings.TrimLeft(row, ">❯›»→"); strings.HasPrefix(label, "[Pasted") && strings.Index(label, "]") == len(label)-1 {
		return true
	}
	end := bare(text)
	end = end[max(0, len(end)-16):]
	// Some clients repeat their prompt on every row of the input.
	var unprompted string
	for y := s.CursorY - 3; y <= s.CursorY; y++ {
		_, typed, _ := strings.Cut(s.Row(y).String(), "> ")
		unprompted += typed
	}
	return strings.HasSuffix(bare(s.Text(s.CursorY-3, s.CursorY+1)), end) || strings.HasSuffix(bare(unprompted), end)
}
