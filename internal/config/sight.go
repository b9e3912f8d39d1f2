package config

// Sight holds the settings of the status line and notifications.
type Sight struct{}

func defaultSight() Sight { return Sight{} }
