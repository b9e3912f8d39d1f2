package workspace

import (
	"cmp"

	"handoff/internal/store"
	"handoff/internal/team"
)

// A look is a choice about panes that outlives them.
type look struct{ scope, subject, kind string }

func layoutOf(scope string) look { return look{scope, "", "layout"} }
func windowOf(scope string) look { return look{scope, "", "window"} }
func labelOf(k team.Key) look    { return look{k.Scope, k.Name, "label"} }

// or returns the choice, or the default. A choice that cannot be read is not worth a failure.
func (l look) or(q store.Q, fallback string) string {
	value, _ := store.First(q, store.Column[string], "SELECT value FROM looks WHERE scope = ? AND subject = ? AND kind = ?", l.scope, l.subject, l.kind)
	return cmp.Or(value, fallback)
}

func (l look) set(q store.Q, value string) error {
	_, err := q.Exec("REPLACE INTO looks (scope, subject, kind, value) VALUES (?, ?, ?, ?)", l.scope, l.subject, l.kind, value)
	return err
}
