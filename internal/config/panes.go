package config

// Panes holds the settings of terminals.
type Panes struct{}

func defaultPanes() Panes { return Panes{} }
