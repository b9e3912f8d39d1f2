package config

// Briefs holds the settings of init, export and watch.
type Briefs struct {
	// ExcludePatterns adds up over the layers, where any other list is replaced.
	ExcludePatterns []string `json:"exclude_patterns"`
}

func defaultBriefs() Briefs {
	return Briefs{}
}
