package gemini

import (
	"strings"

	"handoff/internal/client"
	"handoff/internal/platform/screen"
)

const planMode = "plan"

func modeNamed(name string) client.Mode {
	return client.Mode{Name: name, ReadOnly: name == planMode, Args: []string{"--approval-mode", name}}
}

// LastMode implements client.ModeKeeper. No hook and no record tells the mode, so it is the one last seen on the screen.
func (Client) LastMode(s client.Session) client.Mode {
	if s.Mode == "" {
		return client.Mode{}
	}
	return modeNamed(s.Mode)
}

// ShownMode implements client.ModeShower. The words stand just above the input, one column from the edge,
// where neither a draft nor the model's text begins.
func (Client) ShownMode(s screen.Screen) client.Mode {
	const reach = 12 // So many rows leave room for a draft.
	shown := map[string]string{" plan": planMode, " Shift+Tab to accept edits": "default", " auto-accept edits": "auto_edit", " YOLO": "yolo"}
	for y := s.CursorY - 1; y >= s.CursorY-reach; y-- {
		row := s.Row(y).String() + " "
		for words, name := range shown {
			if strings.HasPrefix(row, words+" ") {
				return modeNamed(name)
			}
		}
	}
	return client.Mode{}
}

// ReadOnlyMode implements client.ModeKeeper.
func (Client) ReadOnlyMode(client.Mode) client.Mode { return modeNamed(planMode) }

// WithoutMode implements client.ModeKeeper.
func (Client) WithoutMode(args []string) []string {
	_, args = client.Option(args, "--approval-mode")
	return client.WithoutSwitches(args, "--yolo", "-y")
}
