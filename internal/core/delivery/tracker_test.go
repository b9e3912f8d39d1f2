package delivery

import (
	"maps"
	"slices"
	"testing"

	"handoff/internal/client/standin"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
)

func TestAChangeConcernsOnlyItsOwnAgents(t *testing.T) {
	b := newBench(t, standin.Name)
	docs, elsewhere := team.Key{Scope: "shop", Name: "docs"}, team.Key{Scope: "blog", Name: "writer"}
	b.must(team.Save(b.DB, &team.Agent{Scope: "shop", Name: "Docs", Client: standin.Name}))
	b.must(team.Save(b.DB, &team.Agent{Scope: "blog", Name: "writer", Client: standin.Name}))
	var tracker Tracker
	expect := func(after string, want ...string) {
		t.Helper()
		changed, err := tracker.Changed(b.Service, []team.Key{b.key, docs, elsewhere})
		b.must(err)
		var names []string
		for key := range maps.Keys(changed) {
			names = append(names, key.Name)
		}
		if slices.Sort(names); !slices.Equal(names, want) {
			t.Errorf("after %s the news is for %v, not for %v", after, names, want)
		}
	}
	expect("the start", "docs", "impl", "writer")
	expect("nothing")
	m := &mail.Message{Scope: "Shop", From: "lead", To: "DOCS", Body: "spelled otherwise"}
	_, err := mail.Add(b.DB, m)
	b.must(err)
	expect("a message", "docs")
	b.must(mail.Move(b.DB, mail.Sent, m))
	expect("a hand-over", "docs")
	b.change(func(a *team.Agent) { a.State = team.Busy })
	expect("a hook", "impl")
	b.must(b.Home.Halt("shop", "a test"))
	expect("a halt", "docs", "impl")
	b.must(b.Home.Resume("shop"))
	expect("the halt's end", "docs", "impl")
	b.must(team.Remove(b.DB, "blog", "writer"))
	expect("a removal", "writer")
	_, err = tracker.Changed(b.Service, nil)
	b.must(err)
	expect("a time with nobody to look after", "docs", "impl")
}
