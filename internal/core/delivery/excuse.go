package delivery

import (
	"cmp"
	"slices"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
)

// SuppressNotice lets an agent end its turn with these senders' requests open and no notice of that, since the stop is
// reported in other words. They still hear if it exits or hits its limit.
func SuppressNotice(tx store.Q, agent mail.Box, senders ...string) error {
	owed, err := agent.Owed(tx)
	for _, m := range owed {
		if m.Told == "" && slices.ContainsFunc(senders, func(name string) bool { return team.Same(name, m.From) }) {
			err = cmp.Or(err, mail.NoteTold(tx, m, toldStopped))
		}
	}
	return err
}
