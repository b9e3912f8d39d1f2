package relay

import (
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// maxPartialBodies is how many unfinished bodies are kept for each host.
const maxPartialBodies = 4

// assemble keeps the parts of a body until the last has come. A part may be repeated, and the next try may cut the body otherwise.
func assemble(tx store.Q, host string, it item) (body []byte, whole bool, err error) {
	if len(it.Body) == it.Size {
		return it.Body, true, nil
	}
	body, err = store.First(tx, store.Column[[]byte], "SELECT body FROM parts WHERE host = ? AND id = ?", host, it.ID)
	if err != nil {
		return nil, false, err
	}
	end := it.Offset + len(it.Body)
	isLast, leavesGap, isRepeat := end == it.Size, it.Offset > len(body), end <= len(body)
	if leavesGap && isLast {
		return nil, false, fault.Refuse("a part of the message is missing")
	}
	if leavesGap || isRepeat {
		return nil, false, nil
	}
	body = append(body[:it.Offset], it.Body...)
	if !isLast {
		return nil, false, savePartialBody(tx, host, it.ID, body)
	}
	if _, err := tx.Exec("DELETE FROM parts WHERE host = ? AND id = ?", host, it.ID); err != nil {
		return nil, false, err
	}
	return body, true, nil
}

func savePartialBody(tx store.Q, host, id string, body []byte) error {
	if _, err := tx.Exec("REPLACE INTO parts (host, id, body) VALUES (?, ?, ?)", host, id, body); err != nil {
		return err
	}
	_, err := tx.Exec("DELETE FROM parts WHERE n IN (SELECT n FROM parts WHERE host = ? ORDER BY n DESC LIMIT -1 OFFSET ?)",
		host, maxPartialBodies)
	return err
}
