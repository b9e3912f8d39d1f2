package workspace

import (
	"os"
	"testing"

	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// personInShop returns a person's request in a new repository, on a store of its own.
func personInShop(t *testing.T) *delivery.Request {
	root := fixture.Repo(t)
	fixture.Home(t)
	h, err := home.Find()
	fixture.Must(t, err)
	service, err := delivery.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = service.DB.Close() })
	r, err := service.NewRequest(delivery.Caller{Kind: delivery.KindPerson, Dir: root, Env: os.Environ()}, "")
	fixture.Must(t, err)
	return r
}

// inSession returns the request of a Claude Code session, which is an agent if it has claimed a name.
func inSession(t *testing.T, person *delivery.Request, session string) *delivery.Request {
	a, err := team.BySession(person.DB, session)
	fixture.Must(t, err)
	r := *person
	r.Kind, r.Agent, r.Client, r.Session = delivery.KindGuest, a, clients.Named("claude"), session
	if a != nil {
		r.Kind = delivery.KindAgent
	}
	return &r
}

func claimIn(t *testing.T, person *delivery.Request, session string, opts ClaimOptions) error {
	_, err := Claim(t.Context(), inSession(t, person, session), opts)
	return err
}

func TestALiveAgentsNameIsTakenOnlyByForceAndThenForGood(t *testing.T) {
	r := personInShop(t)
	fixture.Must(t, claimIn(t, r, "one", ClaimOptions{Name: "impl"}))
	fixture.WantRefusal(t, claimIn(t, r, "two", ClaimOptions{Name: "IMPL"}), "is a live agent")
	fixture.Must(t, claimIn(t, r, "two", ClaimOptions{Name: "impl", Force: true}))
	if a, err := team.ByPastSession(r.DB, "one"); a != nil || err != nil {
		t.Errorf("the first session would get back %+v, %v", a, err)
	}
}

func TestASessionThatClaimsASecondNameFreesItsFirst(t *testing.T) {
	r := personInShop(t)
	fixture.Must(t, claimIn(t, r, "one", ClaimOptions{Name: "impl"}))
	fixture.Must(t, claimIn(t, r, "one", ClaimOptions{Name: "audit"}))
	fixture.Must(t, claimIn(t, r, "two", ClaimOptions{Name: "impl"}))
	fixture.Want(t, "the names", []string{inSession(t, r, "one").Name(), inSession(t, r, "two").Name()}, []string{"audit", "impl"})
}

func TestASubagentTakesNoName(t *testing.T) {
	r := personInShop(t)
	fixture.Must(t, claimIn(t, r, "one", ClaimOptions{Name: "impl"}))
	subagent := inSession(t, r, "one")
	subagent.Kind, subagent.Session = delivery.KindGuest, "side"
	_, err := Claim(t.Context(), subagent, ClaimOptions{Name: "audit"})
	fixture.WantRefusal(t, err, "runs inside another")
}

func TestOnlyAPersonTrustsSettingsAndOnlyAsTheyWere(t *testing.T) {
	r := personInShop(t)
	settings := r.Dir + "/.handoff/config.json"
	fixture.Write(t, settings, `{"gate": "make test"}`)
	agree := func(q TrustQuestion) (bool, error) { return true, q.Accept() }
	_, err := Trust(inSession(t, r, "one"), agree)
	fixture.WantRefusal(t, err, "only a person")
	_, err = Trust(r, agree)
	fixture.Must(t, err)
	again, err := Trust(r, nil)
	fixture.Must(t, err)
	fixture.Want(t, "trusted already", again.AlreadyTrusted, true)
	fixture.Write(t, settings, `{"gate": "make other"}`)
	_, err = Trust(r, nil)
	fixture.WantRefusal(t, err, "only a person at a terminal")
}

func TestUseSaysWhenAnAgentsOwnScopeStillComesFirst(t *testing.T) {
	r := personInShop(t)
	fixture.Must(t, claimIn(t, r, "one", ClaimOptions{Name: "impl"}))
	for scope, overridden := range map[string]bool{"blog": true, "shop": false} {
		used, err := Use(inSession(t, r, "one"), scope)
		fixture.Must(t, err)
		fixture.Want(t, scope, used.Overridden != "", overridden)
	}
}
