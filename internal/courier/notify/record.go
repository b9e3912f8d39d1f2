package notify

import (
	"encoding/json"
	"os"
	"time"

	"handoff/internal/platform/files"
	"handoff/internal/storage/home"
)

// record is what the person has been told. It is kept in a file, so that a new courier repeats nothing.
type record struct {
	Events map[string]time.Time `json:"events"` // Each key is kept until its time, or while its event lasts.
	Rev    int64                `json:"rev"`    // This is the last change of mail that was considered.
	// TaskEvent is the last event of a task or a run that was considered.
	TaskEvent int64 `json:"task_event"`
}

func recordFile(h home.Home) string { return h.Path("notified.json") }

func readRecord(h home.Home) record {
	// Without a readable file, nothing has been told.
	var r record
	data, _ := os.ReadFile(recordFile(h))
	_ = json.Unmarshal(data, &r)
	return r
}

func (r *record) save(h home.Home) error {
	data, err := json.Marshal(r)
	if err != nil {
		return err
	}
	return files.Write(recordFile(h), data, 0o600)
}

func (r *record) has(key string) bool {
	_, ok := r.Events[key]
	return ok
}

// update records the events that hold now and forgets those that are over. It returns the new ones.
func (r *record) update(events []event, now time.Time) (fresh []event, changed bool) {
	next := map[string]time.Time{}
	for key, until := range r.Events {
		if until.After(now) {
			next[key] = until
		}
	}
	for _, e := range events {
		next[e.key] = e.until
		if !r.has(e.key) {
			fresh = append(fresh, e)
		}
	}
	if len(fresh) == 0 && len(next) == len(r.Events) {
		return nil, false
	}
	r.Events = next
	return fresh, true
}

// limitLookBack moves Rev to where a courier starts reading, given the store's latest change.
func (r *record) limitLookBack(latest int64, firstRound bool) {
	if r.Rev > latest { // The store has been replaced.
		r.Rev = 0
	}
	if firstRound {
		r.Rev = max(r.Rev, latest-maxLookBack)
	}
}
