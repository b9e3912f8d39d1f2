package config

import (
	"encoding/json"

	"handoff/internal/fault"
)

// Tmux says what `handoff setup` writes into ~/.handoff/tmux.conf.
type Tmux struct {
	Mouse        bool `json:"mouse"`
	Keybindings  bool `json:"keybindings"`
	Clipboard    bool `json:"clipboard"`
	PaneLabels   bool `json:"paneLabels"`
	HeavyBorders bool `json:"heavyBorders"`
	Scrollback   int  `json:"scrollback"`
}

// Tmux reads the user's own file only, since a tmux server is shared by all projects.
func (c *Config) Tmux() (Tmux, error) {
	t := Tmux{Mouse: true, Keybindings: true, Clipboard: true, PaneLabels: true, HeavyBorders: true, Scrollback: 10000}
	data, err := json.Marshal(c.user.lookup("tmux"))
	if err != nil || json.Unmarshal(data, &t) != nil || t.Scrollback < 0 {
		return t, fault.Refuse(`%s: "tmux" has a value of the wrong kind`, c.user.path).Try("give scrollback a number of lines, and its other keys true or false")
	}
	return t, nil
}
