package notify

import (
	"encoding/json"
	"os"
	"time"

	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// told is what the person has heard of. It outlives the courier.
type told struct {
	Events map[string]time.Time `json:"events"` // until when each key is kept
	Rev    int64                `json:"rev"`    // the last change of mail that was considered
}

func toldFile(h home.Home) string { return h.Path("notified.json") }

func readTold(h home.Home) (t told) {
	data, _ := os.ReadFile(toldFile(h))
	_ = json.Unmarshal(data, &t) // without the file, nothing has been told
	return t
}

func (t *told) has(key string) bool {
	_, ok := t.Events[key]
	return ok
}

// sift returns the events that are new, records them, and forgets those that are over. They are new also if the record cannot be saved.
func (t *told) sift(h home.Home, events []event) (news []event, err error) {
	next := map[string]time.Time{}
	for key, until := range t.Events {
		if until.After(time.Now()) {
			next[key] = until
		}
	}
	for _, e := range events {
		if next[e.key] = e.until; !t.has(e.key) {
			news = append(news, e)
		}
	}
	if len(news) == 0 && len(next) == len(t.Events) {
		return nil, nil
	}
	t.Events = next
	data, err := json.Marshal(t)
	if err == nil {
		err = files.Write(toldFile(h), data, 0o600)
	}
	return news, err
}
