package config

// Team holds the settings of clients and mail.
type Team struct {
	Agents map[string]Agent `json:"agents"`
	Mail   Mail             `json:"mail"`
}

// Agent describes a client without hooks, or changes a built-in one field by field.
type Agent struct {
	Command      string `json:"command"`
	ReadyPattern string `json:"readyPattern"`
	ExitCommand  string `json:"exitCommand"`
}

// Mail holds the limits that halt a scope whose agents burn tokens to no effect. Zero turns one off.
type Mail struct {
	MaxHops         int `json:"max_hops"`
	MaxRingsPerHour int `json:"max_rings_per_hour"`
}

func defaultTeam() Team {
	return Team{Mail: Mail{MaxHops: 20, MaxRingsPerHour: 200}}
}
