package mail

import (
	"slices"
	"strings"
	"time"

	"handoff/internal/storage/store"
)

// Filter picks messages. A field that is zero picks all.
type Filter struct {
	Scope string
	Agent string // It sent or received the message.
	Types []string
	// Since is the first moment that counts, and Until the first that does not.
	Since, Until time.Time
	Work         *Work
	// ChangedAfter picks the messages that came or changed state after this change, and orders them by their changes.
	ChangedAfter *int64
}

// Work is a piece of work. Its mail is what names it, and what its agents sent or received while they had it.
type Work struct {
	Names       []string // These are what a message about it has as its id, its thread or its ref.
	Agents      []string
	From, Until time.Time
}

// Find returns the last messages that a filter picks, oldest first and without their bodies. A negative limit is none.
func Find(q store.Q, f Filter, limit int) ([]*Message, error) {
	conditions, args := []string{"true"}, []any{}
	where := func(isSet bool, condition string, values ...any) {
		if isSet {
			conditions, args = append(conditions, condition), append(args, values...)
		}
	}
	where(f.Scope != "", "scope = ?", f.Scope)
	where(f.Agent != "", "(sender = ? OR recipient = ?)", f.Agent, f.Agent)
	where(len(f.Types) > 0, "type"+inList, jsonList(f.Types))
	where(!f.Since.IsZero(), "created >= ?", f.Since.UnixMilli())
	where(!f.Until.IsZero(), "created < ?", f.Until.UnixMilli())
	if w := f.Work; w != nil {
		const namesIt = "ref" + inList + " OR thread" + inList
		const ofItsAgents = "(sender" + inList + " OR recipient" + inList + ") AND created BETWEEN ? AND ?"
		names, agents := jsonList(w.Names), jsonList(w.Agents)
		where(true, "("+namesIt+" OR ("+ofItsAgents+"))", names, names, agents, agents, w.From.UnixMilli(), w.Until.UnixMilli())
	}
	index, order := "", " ORDER BY n DESC"
	if f.ChangedAfter != nil {
		where(true, "rev > ?", *f.ChangedAfter)
		index, order = "INDEXED BY messages_by_rev ", " ORDER BY rev DESC, n DESC"
	}
	list, err := store.All(q, scan, selectMessages+index+"WHERE "+strings.Join(conditions, " AND ")+order+" LIMIT ?", append(args, limit)...)
	slices.Reverse(list)
	return list, err
}
