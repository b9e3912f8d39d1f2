package home

// Documents holds a scope's session documents, which its agents may read.
func (h Home) Documents(scope string) string { return h.Path("documents", scope) }
