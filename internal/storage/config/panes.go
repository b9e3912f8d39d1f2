package config

// Panes holds the settings of terminals.
type Panes struct {
	// Terminal is "tmux" to have start make a tmux session even in iTerm2, whose own splits it otherwise uses.
	Terminal string `json:"terminal" untrusted:"any" words:"auto tmux"`
}

func defaultPanes() Panes { return Panes{Terminal: "auto"} }
