package install

import (
	"fmt"

	"handoff/internal/platform/plain"
	"handoff/internal/storage/trash"
)

// largeTrash is the size in bytes from which the trash is worth a word.
const largeTrash = 1_000_000_000

// Trash names the size of the trash once it is large. Nothing empties it but the person.
func (m Machine) Trash() []Finding {
	entries, err := trash.In(m.Home.Dir).List()
	if err != nil {
		return []Finding{NewFinding("trash", Warn, err, "")}
	}
	if trash.Total(entries) < largeTrash {
		return nil
	}
	text := fmt.Sprintf("it holds %s in %s", trash.Size(trash.Total(entries)), plain.Count(len(entries), "entry"))
	return []Finding{{Check: "trash", Status: Warn, Text: text, Fix: "look through `handoff trash`, then run `handoff trash empty`"}}
}
