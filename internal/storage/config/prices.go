package config

// Price is what a model costs, in dollars for a million tokens. A part that is nil is not set.
// It has no tag "untrusted", so a repository's prices count only once its file is trusted.
type Price struct {
	Input      *float64 `json:"input"`
	Output     *float64 `json:"output"`
	CacheRead  *float64 `json:"cache_read"`
	CacheWrite *float64 `json:"cache_write"`
}
