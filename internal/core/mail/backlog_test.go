package mail

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig/fixture"
	"handoff/internal/storage/store"
)

// The queries that skip a backlog are compared with a reading of every message, also in a store that lacks their indexes.
func TestTheQueriesThatSkipABacklogMissNothing(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	pick := func(from ...string) string { return from[random.IntN(len(from))] }
	fixture.Must(t, open(t).Write(func(tx store.Q) error {
		var all []*Message
		for i := range 120 {
			m := &Message{Scope: pick("shop", "Shop", "site", "zoo"), From: "impl", To: pick("a", "A", "ab", "b", "c@far"),
				Type: pick(TypeNote, TypeTask, TypeDone), Body: "hello"}
			_, err := Add(tx, m)
			fixture.Must(t, err)
			all = append(all, m)
			moved := all[random.IntN(len(all))]
			moved.Told = pick("", "stopped", "gone")
			fixture.Must(t, Move(tx, State(pick("queued", "sent", "delivered", "read", "done", "done", "dead")), moved))
			if i == 90 {
				_, err := tx.Exec("DROP INDEX messages_by_state; DROP INDEX messages_by_told")
				fixture.Must(t, err)
			}
			checkOpenBoxes(t, tx, all)
			checkBox(t, tx, Box{m.Scope, m.To}, all)
		}
		return nil
	}))
}

func checkOpenBoxes(t *testing.T, q store.Q, all []*Message) {
	t.Helper()
	var want, got []string
	for _, m := range all {
		isOpen := m.Owed || slices.Contains([]State{Queued, Sent, Delivered}, m.State)
		if isOpen && Host(m.To) == "" {
			want = append(want, strings.ToLower(m.Scope+"/"+m.To))
		}
	}
	boxes, err := OpenBoxes(q)
	fixture.Must(t, err)
	for _, b := range boxes {
		got = append(got, strings.ToLower(b.Scope+"/"+b.Name))
	}
	slices.Sort(want)
	fixture.Want(t, "the open boxes", got, slices.Compact(want))
}

func checkBox(t *testing.T, q store.Q, b Box, all []*Message) {
	t.Helper()
	idsWhere := func(list []*Message, meets func(*Message) bool) (ids []string) {
		for _, m := range list {
			if meets(m) {
				ids = append(ids, m.ID)
			}
		}
		return ids
	}
	ids := func(list []*Message, err error) []string {
		fixture.Must(t, err)
		return idsWhere(list, func(*Message) bool { return true })
	}
	inBox := slices.DeleteFunc(slices.Clone(all), func(m *Message) bool {
		return !strings.EqualFold(m.Scope, b.Scope) || !strings.EqualFold(m.To, b.Name)
	})
	want := func(meets func(*Message) bool) []string { return idsWhere(inBox, meets) }
	fixture.Want(t, "the sent", ids(b.In(q, Sent, -1)), want(func(m *Message) bool { return m.State == Sent }))
	fixture.Want(t, "the told", ids(b.OwedAndTold(q, "gone")), want(func(m *Message) bool { return m.Owed && m.Told == "gone" }))
	fixture.Want(t, "the untold", ids(b.OwedAndNotTold(q, "gone", Queued)),
		want(func(m *Message) bool { return m.Owed && m.Told != "gone" && m.State != Queued }))

	count, err := b.Count(q)
	fixture.Must(t, err)
	upToOne, err := b.CountUpToOne(q)
	fixture.Must(t, err)
	fixture.Want(t, "the count up to one", upToOne,
		Count{Queued: min(1, count.Queued), Sent: min(1, count.Sent), Delivered: min(1, count.Delivered), Waking: min(1, count.Waking)})
}
