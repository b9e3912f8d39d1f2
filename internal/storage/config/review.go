package config

// Review holds the settings of the implement and audit loop.
type Review struct {
	Loop Loop `json:"review"`
}

// Loop is what stands under the key "review".
type Loop struct {
	// MaxRounds is how many hand-backs one step may take. Zero is no limit.
	MaxRounds int `json:"max_rounds" untrusted:"lower"`
	// ReadOnly has the auditor's client keep it from editing.
	ReadOnly bool `json:"read_only" untrusted:"on"`
}

func defaultReview() Review { return Review{Loop: Loop{MaxRounds: 5, ReadOnly: true}} }
