package claude

import (
	"slices"
	"strings"

	"handoff/internal/client"
	"handoff/internal/client/transcript"
	"handoff/internal/platform/screen"
)

const planMode = "plan"

// permissionModeName is a mode as flags name it, and as the screen shows it.
type permissionModeName struct{ name, shown string }

// modes lists the permission modes, the one that allows least first, each with its words under the input line.
func modes() []permissionModeName {
	return []permissionModeName{
		{planMode, "plan mode on"}, {"dontAsk", "don't ask on"}, {"default", "manual mode on"},
		{"acceptEdits", "accept edits on"}, {"auto", "auto mode on"}, {"bypassPermissions", "bypass permissions on"},
	}
}

func modeNamed(name string) client.Mode {
	return client.Mode{Name: name, ReadOnly: name == planMode, Args: []string{"--permission-mode", name}}
}

// LastMode implements client.ModeKeeper. Hooks miss a change after the last turn, and the transcript learns of one
// only at a prompt or a clean exit. Where the two differ, the mode that allows less counts.
func (Client) LastMode(s client.Session) client.Mode {
	var recorded string
	transcript.LastLine(s.Transcript, `"permissionMode"`, func(line []byte) bool {
		recorded = decodeLine(line).permissionMode
		return recorded != ""
	})
	for _, mode := range modes() {
		if mode.name == s.Mode || mode.name == recorded {
			return modeNamed(mode.name)
		}
	}
	return client.Mode{}
}

// ShownMode implements client.ModeShower.
func (Client) ShownMode(s screen.Screen) client.Mode {
	for y := len(s.Rows) - 1; y > s.CursorY; y-- {
		words := strings.TrimLeft(s.Row(y).String(), " ⏸⏵")
		for _, mode := range modes() {
			if strings.HasPrefix(words, mode.shown) {
				return modeNamed(mode.name)
			}
		}
	}
	return client.Mode{}
}

// ReadOnlyMode implements client.ModeKeeper.
func (Client) ReadOnlyMode(client.Mode) client.Mode { return modeNamed(planMode) }

// WithoutMode implements client.ModeKeeper. A person who started with permissions bypassed can still switch back to that.
func (Client) WithoutMode(args []string) []string {
	const skip, allowSkipping = "--dangerously-skip-permissions", "--allow-dangerously-skip-permissions"
	mode, rest := client.Option(args, "--permission-mode")
	if mode == "bypassPermissions" || slices.Contains(rest, skip) {
		return append(client.WithoutSwitches(rest, skip), allowSkipping)
	}
	return rest
}
