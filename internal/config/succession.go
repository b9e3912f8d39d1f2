package config

// Succession holds the settings of next.
type Succession struct{}

func defaultSuccession() Succession { return Succession{} }
