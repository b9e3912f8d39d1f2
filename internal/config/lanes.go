package config

// Lanes holds the settings of lanes, sync and merge.
type Lanes struct{}

func defaultLanes() Lanes { return Lanes{} }
