package delivery

import (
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

// String returns the report for a person.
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
	return text + " Check `handoff status` and `handoff log`: " +
		"a missing agent comes back with `handoff start` or `handoff claim`, and missing mail must be sent again."
}

// Repair replaces a damaged store by what can be read of it, and tells the person in every scope, and each sender whose text is lost.
func Repair(h home.Home) (RepairResult, error) {
	result := RepairResult{Damaged: true, Lost: []string{}}
	err := store.Repair(h, func(tx store.Q, salvaged store.SalvageResult) (err error) {
		result.Kept, result.Broken = salvaged.Kept, append([]string{}, salvaged.Broken...)
		if result.Agents, err = team.Repair(tx); err != nil {
			return fmt.Errorf("repair the agents: %w", err)
		}
		if result.Messages, err = mail.CountAll(tx); err != nil {
			return fmt.Errorf("count the mail: %w", err)
		}
		if result.Lost, err = repairMail(tx); err != nil {
			return fmt.Errorf("repair the mail: %w", err)
		}
		return notifyEveryScope(tx, result.String())
	})
	return result, err
}

// repairMail closes the messages whose text is lost, tells their senders, and returns their ids.
func repairMail(tx store.Q) ([]string, error) {
	lost, err := mail.Repair(tx)
	if err != nil {
		return nil, err
	}
	ids := []string{}
	for _, m := range lost {
		text := fmt.Sprintf("The text of your %s %s to %s was lost when the store was damaged. Send it again.", m.Type, m.ID, m.To)
		if err := QueueNotice(tx, senderOf(m), m, text); err != nil {
			return nil, err
		}
		ids = append(ids, m.ID)
	}
	return ids, nil
}

func notifyEveryScope(tx store.Q, text string) error {
	scopes, err := team.Scopes(tx)
	if err != nil {
		return fmt.Errorf("list the scopes: %w", err)
	}
	for _, scope := range scopes {
		if err := QueueNotice(tx, mail.Box{Scope: scope.Name, Name: team.User}, nil, text); err != nil {
			return err
		}
	}
	return nil
}
