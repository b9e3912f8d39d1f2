package config

// Tmux says what `handoff setup` writes into ~/.handoff/tmux.conf. Only the user's own file counts, since all projects share a tmux server.
type Tmux struct {
	Mouse        bool `json:"mouse"`
	Keybindings  bool `json:"keybindings"`
	Clipboard    bool `json:"clipboard"`
	PaneLabels   bool `json:"paneLabels"`
	HeavyBorders bool `json:"heavyBorders"`
	Scrollback   uint `json:"scrollback"`
}

func defaultTmux() Tmux {
	return Tmux{Mouse: true, Keybindings: true, Clipboard: true, PaneLabels: true, HeavyBorders: true, Scrollback: 10000}
}
