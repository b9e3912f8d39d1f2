package config

import "handoff/internal/storage/home"

// Team holds the settings of clients and mail.
type Team struct {
	Agents map[string]Agent `json:"agents"`
	Mail   Mail             `json:"mail"`
	// LogMaxKB is the size past which a log is set aside, in place of the one before. Zero is never.
	LogMaxKB int64 `json:"log_max_kb"`
}

// Agent describes a client without hooks, or changes a built-in one field by field.
type Agent struct {
	Command      string `json:"command" untrusted:"launch"`
	ReadyPattern string `json:"readyPattern" untrusted:"launch"`
	OneLine      bool   `json:"oneLine" untrusted:"on"` // it has no bracketed paste, so a newline would submit
	ExitCommand  string `json:"exitCommand"`
}

// Mail holds the settings of delivery.
type Mail struct {
	// The limits that halt a scope whose agents burn tokens to no effect. Zero turns one off.
	MaxHops         int `json:"max_hops" untrusted:"lower"`
	MaxRingsPerHour int `json:"max_rings_per_hour" untrusted:"lower"`
	// LimitRetrySeconds is the first pause after a usage limit with no known end. It doubles up to 32 times that.
	LimitRetrySeconds int `json:"limit_retry_seconds"`
	// KeepDays is how long finished mail is kept. Zero is for ever.
	KeepDays int `json:"keep_days"`
}

func defaultTeam() Team {
	return Team{LogMaxKB: 4096, Mail: Mail{MaxHops: 20, MaxRingsPerHour: 200, LimitRetrySeconds: 60}}
}

// LogLimit is the user's LogMaxKB in bytes. Logs belong to no project, and are written even when the settings cannot be read.
func LogLimit(h home.Home) int64 {
	c, _ := LoadLenient(h, "")
	return c.LogMaxKB << 10
}
