package config

// Briefs holds the settings of init, export and watch.
type Briefs struct {
	// ExcludePatterns adds up over the layers, where any other list is replaced.
	ExcludePatterns []string `json:"exclude_patterns" untrusted:"any"`
	// MaxDiffLines limits each file's diff. At 0 a budget is the limit, and without one 50 lines are.
	MaxDiffLines     int      `json:"max_diff_lines" untrusted:"any"`
	DiffContextLines int      `json:"diff_context_lines" untrusted:"any"`
	MemoryFiles      []string `json:"memory_files" untrusted:"any"`

	Compression Compression `json:"compression" untrusted:"any"`
	Daemon      Daemon      `json:"daemon" untrusted:"any"`
}

// Compression says when and how a brief is fitted to a budget.
type Compression struct {
	Enabled           bool   `json:"enabled"`
	TokenBudget       int    `json:"token_budget"`
	PriorityThreshold string `json:"priority_threshold"`
}

// Daemon says when watch rewrites the brief.
type Daemon struct {
	DebounceMS         int `json:"debounce_ms"`
	ChangeThreshold    int `json:"change_threshold"`
	MaxRegenIntervalMS int `json:"max_regen_interval_ms"`
}

func defaultBriefs() Briefs {
	return Briefs{
		DiffContextLines: 3,
		MemoryFiles:      []string{"CLAUDE.md", "AGENTS.md", ".cursorrules", "GEMINI.md"},
		Compression:      Compression{TokenBudget: 8000, PriorityThreshold: "low"},
		Daemon:           Daemon{DebounceMS: 2000, ChangeThreshold: 3, MaxRegenIntervalMS: 60000},
	}
}
