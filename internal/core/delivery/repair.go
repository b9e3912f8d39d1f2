package delivery

import (
	"cmp"
	"fmt"
	"strings"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// RepairResult is what became of a store.
type RepairResult struct {
	Damaged  bool     `json:"damaged"`
	Kept     string   `json:"kept"`     // the folder that has the damaged files
	Broken   []string `json:"broken"`   // the tables that could not be read whole
	Messages int      `json:"messages"` // in the new store
	Agents   int      `json:"agents"`
	Lost     []string `json:"lost"` // the waiting messages whose text is gone
}

// String reports it to a person.
func (r RepairResult) String() string {
	if !r.Damaged {
		return "The store is sound, and was left as it is."
	}
	text := fmt.Sprintf("The store was damaged, and is kept in %s. The new one has %s and %s from it.",
		r.Kept, plain.Count(r.Messages, "message"), plain.Count(r.Agents, "agent"))
	switch {
	case len(r.Broken) == 0:
		return text + " Every record could be read."
	case r.Messages+r.Agents == 0:
		text += " Its mail and its teams could not be read."
	default:
		text += " These could not be read whole: " + strings.Join(r.Broken, ", ") + "."
	}
	if len(r.Lost) > 0 {
		text += " The text of " + plain.Count(len(r.Lost), "waiting message") + " is lost, and the senders are told."
	}
	return text + " Check `handoff status` and `handoff log`: a missing agent comes back with `handoff start` or `handoff claim`, and missing mail must be sent again."
}

// Repair replaces a damaged store by what can be read of it, and tells the person in every scope, and each sender whose text is lost.
func Repair(h home.Home) (RepairResult, error) {
	r := RepairResult{Damaged: true, Lost: []string{}}
	err := store.Repair(h, func(tx store.Q, s store.SalvageResult) (err error) {
		r.Kept, r.Broken = s.Kept, append([]string{}, s.Broken...)
		if r.Agents, err = team.Repair(tx); err == nil {
			r.Messages, err = mail.CountAll(tx)
		}
		if err != nil {
			return err
		}
		lost, err := mail.Repair(tx)
		for _, m := range lost {
			r.Lost = append(r.Lost, m.ID)
			err = cmp.Or(err, QueueNotice(tx, splitAddress(m.From, m.Scope), m,
				fmt.Sprintf("The text of your %s %s to %s was lost when the store was damaged. Send it again.", m.Type, m.ID, m.To)))
		}
		scopes, scopesErr := team.Scopes(tx)
		for _, scope := range scopes {
			err = cmp.Or(err, QueueNotice(tx, mail.Box{Scope: scope.Name, Name: team.User}, nil, r.String()))
		}
		return cmp.Or(err, scopesErr)
	})
	return r, err
}
