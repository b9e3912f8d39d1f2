package config

// Succession holds the settings of next.
type Succession struct {
	Next Next `json:"next" untrusted:"any"`
}

// Next says how large a session document is, and how long its successor may take to come up.
type Next struct {
	TokenBudget int `json:"token_budget"`
	WaitSeconds int `json:"wait_seconds"`
}

func defaultSuccession() Succession { return Succession{Next{TokenBudget: 4000, WaitSeconds: 100}} }
