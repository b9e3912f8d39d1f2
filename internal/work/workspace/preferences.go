package workspace

import (
	"cmp"

	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// A preference is a choice about panes that is kept after they close. It names a row of the table looks.
type preference struct{ scope, subject, kind string }

func layoutOf(scope string) preference { return preference{scope: scope, kind: "layout"} }
func windowOf(scope string) preference { return preference{scope: scope, kind: "window"} }
func labelOf(key team.Key) preference {
	return preference{scope: key.Scope, subject: key.Name, kind: "label"}
}

// get returns the choice, or the fallback. A choice that cannot be read is not worth a failure.
func (p preference) get(q store.Q, fallback string) string {
	value, _ := store.First(q, store.Column[string],
		"SELECT value FROM looks WHERE scope = ? AND subject = ? AND kind = ?", p.scope, p.subject, p.kind)
	return cmp.Or(value, fallback)
}

func (p preference) set(q store.Q, value string) error {
	_, err := q.Exec("REPLACE INTO looks (scope, subject, kind, value) VALUES (?, ?, ?, ?)", p.scope, p.subject, p.kind, value)
	return err
}
