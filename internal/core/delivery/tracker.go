package delivery

import (
	"fmt"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
)

// Tracker tells which agents a change in the store or the switches concerns, so that one busy agent does not cost
// a look at all the others. Its zero value is ready for use.
type Tracker struct {
	rev     int64
	records map[team.Key]string
	stopped map[string]string // It has the StopReason of each scope.
}

// Changed returns those of the keys, which are folded, whose agent, mail or switches have changed since the last call.
func (t *Tracker) Changed(s *Service, keys []team.Key) (map[team.Key]bool, error) {
	if len(keys) == 0 {
		*t = Tracker{} // The next call then reports every key, as the first does.
		return nil, nil
	}
	// The number is read first, so a change that comes during this call is at worst reported twice.
	rev, err := mail.Rev(s.DB)
	if err != nil {
		return nil, fmt.Errorf("look for changed mail: %w", err)
	}
	changed := map[team.Key]bool{}
	if t.records != nil && rev != t.rev {
		boxes, err := mail.BoxesChangedSince(s.DB, t.rev)
		if err != nil {
			return nil, fmt.Errorf("look for changed mail: %w", err)
		}
		for _, box := range boxes {
			changed[team.Key(box).Fold()] = true
		}
	}
	records, err := team.Records(s.DB)
	if err != nil {
		return nil, fmt.Errorf("look for changed agents: %w", err)
	}
	stopped := map[string]string{}
	found := map[team.Key]bool{}
	for _, key := range keys {
		if _, known := stopped[key.Scope]; !known {
			stopped[key.Scope] = s.StopReason(key.Scope)
		}
		if changed[key] || records[key] != t.records[key] || stopped[key.Scope] != t.stopped[key.Scope] {
			found[key] = true
		}
	}
	*t = Tracker{rev: rev, records: records, stopped: stopped}
	return found, nil
}
