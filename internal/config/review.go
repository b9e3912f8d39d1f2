package config

// Review holds the settings of the implement and audit loop.
type Review struct{}

func defaultReview() Review { return Review{} }
