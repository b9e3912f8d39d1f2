package op

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"handoff/internal/client"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/op/spool"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

func TestMain(m *testing.M) { fixture.Main(m) }

// echoCaller is a row that returns the request which it was given.
func echoCaller(who Callers, needs Needs) Op[None, *delivery.Request] {
	return Op[None, *delivery.Request]{Name: "echo", Who: who, Needs: needs,
		Do: func(_ context.Context, r *delivery.Request, _ None) (*delivery.Request, error) { return r, nil }}
}

func entryOfKind(kind delivery.Kind) *Entry {
	return EntryFor(&delivery.Request{Caller: delivery.Caller{Kind: kind}})
}

// sandboxEnv returns the environment of a command that has a spool and cannot write to the home, which does not exist.
func sandboxEnv(t *testing.T, spoolDir string) proc.Env {
	fixture.Home(t)
	return proc.Env(os.Environ()).With(home.SpoolVar + "=" + spoolDir)
}

// shopWithAgent makes a home whose scope shop has the agent impl, at work in a folder of its own.
func shopWithAgent(t *testing.T) (*delivery.Service, *team.Agent) {
	fixture.Slow(t)
	fixture.Home(t)
	h, err := home.Find()
	fixture.Must(t, err)
	s, err := delivery.Open(h)
	fixture.Must(t, err)
	t.Cleanup(func() { _ = s.DB.Close() })
	dir := filepath.Join(fixture.Dir(t), "shop")
	fixture.Must(t, os.Mkdir(dir, 0o700))
	a := &team.Agent{Scope: "shop", Name: "impl", Client: "claude", Hooked: true, Session: client.Session{ID: "own", Dir: dir}}
	fixture.Must(t, s.DB.Write(func(tx store.Q) error {
		if _, err := team.CreateScope(tx, dir); err != nil {
			return err
		}
		if err := team.Save(tx, a); err != nil {
			return err
		}
		return team.BindSession(tx, a)
	}))
	return s, a
}

func wantRefusal(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || fault.Of(err).Exit != fault.Refused || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want a refusal that says %q", err, words)
	}
}

func TestARowRunsOnlyForTheKindsThatItNames(t *testing.T) {
	for who, admitted := range map[Callers][]delivery.Kind{
		People:            {delivery.KindPerson},
		People | Agents:   {delivery.KindPerson, delivery.KindAgent},
		Everyone:          {delivery.KindPerson, delivery.KindAgent, delivery.KindGuest},
		Courier:           {delivery.KindCourier},
		Callers(1<<8 - 1): {delivery.KindPerson, delivery.KindAgent, delivery.KindGuest, delivery.KindCourier},
	} {
		for kind := range delivery.Kind(7) {
			_, err := Run(t.Context(), entryOfKind(kind), echoCaller(who, 0), None{})
			if (err == nil) != slices.Contains(admitted, kind) {
				t.Errorf("a row for %b answers kind %d with %v", who, kind, err)
			}
		}
	}
}

// answerStub notes what Run has decided.
type answerStub struct{ ran, refused bool }

func (s *answerStub) Do(Info, delivery.Caller, any, any) error {
	s.ran = true
	return nil
}

func (s *answerStub) Refused(Info) { s.refused = true }

func TestEveryRowAdmitsItsKindsAndNeverTheZeroCaller(t *testing.T) {
	for _, row := range Table() {
		for kind := range delivery.KindCourier + 1 {
			var stub answerStub
			_, err := row.runJSON(WithStub(t.Context(), &stub), entryOfKind(kind), json.RawMessage("null"))
			admitted := kind != 0 && row.Info().Who.Has(kind)
			// A row's Check may refuse the empty input before its caller is looked at.
			if admitted && stub.refused {
				t.Errorf("%s refused %s", row.Info().Name, kind)
			}
			answered := stub.ran || err == nil
			if answered && !admitted {
				t.Errorf("%s answered %s", row.Info().Name, kind)
			}
		}
	}
}

func TestARowSaysInItsOwnWordsWhoMayNotRunIt(t *testing.T) {
	row := echoCaller(People, 0)
	row.Refusal = func() error { return fault.Refuse("people only") }
	_, err := Run(t.Context(), entryOfKind(delivery.KindAgent), row, None{})
	wantRefusal(t, err, "people only")
}

func TestNoTwoRowsShareAName(t *testing.T) {
	seen := map[string]bool{"": true}
	for _, row := range Table() {
		name := row.Info().Name
		if seen[name] {
			t.Errorf("the name %q is empty or taken", name)
		}
		seen[name] = true
	}
}

func TestARowThatTellsCallersApartOpensTheStore(t *testing.T) {
	for _, row := range Table() {
		if info := row.Info(); info.Who&Everyone != Everyone && !info.Needs.Has(NeedsStore) {
			t.Errorf("%s is not open to everyone, but never learns who calls it", info.Name)
		}
	}
}

// A sandbox gains a right with each name here, and a command of another release loses one with each name that goes.
func TestTheSpoolCarriesExactlyTheseNames(t *testing.T) {
	want := []string{
		"addressee", "chain", "confirm", "cost", "digest", "dispatch", "done", "gate", "halt", "handback", "inbox", "issue", "lane commit", "lane list",
		"log", "log lines", "mailbox", "merge", "next", "pane count", "pane list", "pane read", "pane send",
		"relay-status", "relay-trouble", "retry", "search", "send", "show", "status", "sync",
		"task add", "task diff", "task dispatch", "task list", "task show", "verdict", "wait",
	}
	var got []string
	for _, row := range Table() {
		if row.Info().Spool {
			got = append(got, row.Info().Name)
		}
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the spool carries %q", got)
	}
}

func TestARowWithoutTheStoreCreatesNothingAndStartsNoCourier(t *testing.T) {
	dir := fixture.Home(t)
	e := NewEntry(Options{Dir: dir, Env: append(os.Environ(), "A=b"), StartCourier: func(home.Home) { t.Error("the courier was started") }})
	for _, needs := range []Needs{0, NeedsHome} {
		r, err := Run(t.Context(), e, echoCaller(Everyone, needs), None{})
		fixture.Must(t, err)
		if r.Dir != dir || r.Env.Get("A") != "b" || r.IsPerson() || (r.Service != nil) != (needs == NeedsHome) {
			t.Errorf("needing %b, the request is %+v", needs, r)
		}
	}
	if made, _ := os.ReadDir(dir); len(made) > 0 || e.HasTeams() {
		t.Errorf("the home now holds %v", made)
	}
}

func TestBadInputIsRefusedBeforeAStoreIsMade(t *testing.T) {
	dir := fixture.Home(t)
	e := NewEntry(Options{Dir: dir, Env: os.Environ()})
	for words, draft := range map[string]delivery.Draft{
		"is empty":     {To: "user", Body: " \n"},
		"not UTF-8":    {To: "user", Body: "caf\xe9"},
		"unknown type": {To: "user", Body: "approved", Type: mail.TypeApproval},
	} {
		_, err := Run(t.Context(), e, Send, draft)
		wantRefusal(t, err, words)
	}
	_, err := Run(t.Context(), e, Wait, delivery.WaitOptions{State: mail.Dead})
	wantRefusal(t, err, "cannot wait")
	if e.HasTeams() {
		t.Error("a store was made")
	}
}

func TestASandboxIsRefusedARowForPeopleWithoutAskingAnyone(t *testing.T) {
	spoolDir := fixture.Dir(t)
	row := echoCaller(People, NeedsTeam)
	row.Spool = true
	_, err := Run(t.Context(), NewEntry(Options{Env: sandboxEnv(t, spoolDir)}), row, None{})
	wantRefusal(t, err, "an agent may not")
	if asked, _ := os.ReadDir(spoolDir); len(asked) > 0 {
		t.Errorf("the spool holds %v", asked)
	}
}

func TestARowThatTheSpoolDoesNotCarryRunsInsideTheSandbox(t *testing.T) {
	e := NewEntry(Options{Env: sandboxEnv(t, fixture.Dir(t))})
	r, err := Run(t.Context(), e, echoCaller(Everyone, 0), None{})
	if err != nil || r.Sandboxed || e.Spool() == "" {
		t.Errorf("it ran as %+v, %v", r, err)
	}
}

func TestTheCourierIsStartedOnceAndOnlyForARowThatNeedsIt(t *testing.T) {
	shopWithAgent(t)
	starts := 0
	e := NewEntry(Options{Dir: fixture.Dir(t), Env: os.Environ(), StartCourier: func(home.Home) { starts++ }})
	defer e.Close()
	for i, needs := range []Needs{NeedsTeam, NeedsCourier, NeedsCourier} {
		_, err := Run(t.Context(), e, echoCaller(Everyone, needs), None{})
		if err != nil || starts != min(i, 1) {
			t.Errorf("after row %d there were %d starts, %v", i, starts, err)
		}
	}
}

func TestTheScopeIsTheGivenOneThenTheAgentsThenTheVariablesThenTheFolders(t *testing.T) {
	_, a := shopWithAgent(t)
	const asAgent, variable = "CLAUDE_CODE_SESSION_ID=own", "HANDOFF_SCOPE=blog"
	for _, c := range []struct {
		options Options
		want    string
	}{
		{Options{Scope: "docs", Env: proc.Env{asAgent, variable}}, "docs"},
		{Options{Scope: "SHOP"}, "shop"},
		{Options{Env: proc.Env{asAgent, variable}}, "shop"},
		{Options{Env: proc.Env{variable}, Dir: a.Session.Dir}, "blog"},
		{Options{Dir: a.Session.Dir}, "shop"},
		{Options{Dir: fixture.Dir(t)}, ""},
	} {
		c.options.Env = append(os.Environ(), c.options.Env...)
		e := NewEntry(c.options)
		got, err := Run(t.Context(), e, WhoAmI, None{})
		e.Close()
		if err != nil || got.Scope != c.want {
			t.Errorf("%+v is in %q, %v; want %q", c.options, got.Scope, err, c.want)
		}
	}
}

func TestAnEntryInAnotherScopeLeavesTheFirstAsItIs(t *testing.T) {
	first := EntryFor(&delivery.Request{Caller: delivery.Caller{Kind: delivery.KindPerson}, Scope: "shop"})
	for entry, want := range map[*Entry]string{first.InScope("blog"): "blog", first: "shop"} {
		if got, err := Run(t.Context(), entry, WhoAmI, None{}); err != nil || got.Scope != want {
			t.Errorf("the scope is %q, %v; want %q", got.Scope, err, want)
		}
	}
}

func TestAModelIsNeverThePersonAndWorksInItsAgentsDirectory(t *testing.T) {
	_, a := shopWithAgent(t)
	serverDir := fixture.Dir(t)
	for session, want := range map[string]delivery.Caller{
		"":    {Kind: delivery.KindGuest, Dir: serverDir},
		"own": {Kind: delivery.KindAgent, Dir: a.Session.Dir},
	} {
		e, err := OpenModelEntry(Options{Dir: serverDir, Env: os.Environ()}, session)
		fixture.Must(t, err)
		r, err := Run(t.Context(), e, echoCaller(Everyone, 0), None{})
		e.Close()
		if err != nil || r.Kind != want.Kind || r.Dir != want.Dir {
			t.Errorf("session %q is %+v, %v", session, r, err)
		}
	}
}

func TestTheCourierRunsNoRowThatTheSpoolDoesNotCarry(t *testing.T) {
	handle := spoolHandler(nil, nil, Table())
	for _, row := range Table() {
		if info := row.Info(); !info.Spool {
			_, err := handle(t.Context(), team.Key{}, "id", spool.Request{Op: info.Name, In: json.RawMessage("null")})
			wantRefusal(t, err, "does not understand")
		}
	}
}

func TestTheCourierChecksWhatASandboxWritesByHand(t *testing.T) {
	s, a := shopWithAgent(t)
	handle := spoolHandler(s, nil, Table())
	for words, input := range map[string]string{
		"unknown type":        `{"To": "user", "Body": "approved", "Type": "approval"}`,
		"does not understand": `["no draft"]`,
	} {
		_, err := handle(t.Context(), a.Key(), "id", spool.Request{Op: "send", In: json.RawMessage(input)})
		wantRefusal(t, err, words)
	}
	_, err := handle(t.Context(), team.Key{Scope: "shop", Name: "gone"}, "id", spool.Request{Op: "status", In: json.RawMessage("{}")})
	wantRefusal(t, err, "no longer in the team")
}

func TestARequestThatASecondCourierRunsAgainSendsOnce(t *testing.T) {
	s, a := shopWithAgent(t)
	request := spool.Request{Op: "send", In: json.RawMessage(`{"To": "user", "Body": "hello"}`)}
	for _, id := range []string{"first", "first", "second"} {
		_, err := spoolHandler(s, nil, Table())(t.Context(), a.Key(), id, request)
		fixture.Must(t, err)
	}
	if sent, err := mail.Latest(s.DB, "shop", -1); err != nil || len(sent) != 2 {
		t.Errorf("%d messages were sent, %v", len(sent), err)
	}
}

func TestASandboxGetsTheSameAnswersAndRefusalsThroughTheSpool(t *testing.T) {
	s, a := shopWithAgent(t)
	spoolDir := s.Home.Spool(a.Scope, a.Name)
	fixture.Must(t, os.MkdirAll(spoolDir, 0o700))
	var courier sync.WaitGroup
	t.Cleanup(courier.Wait)
	courier.Go(func() { ServeSpools(t.Context(), s, nil) })
	sandboxed := NewEntry(Options{Env: sandboxEnv(t, spoolDir)})
	inPlace := EntryFor(&delivery.Request{Service: s, Caller: delivery.AgentCaller(a), Scope: "shop"})

	sent, err := Run(t.Context(), sandboxed, Send, delivery.Draft{To: "user", Body: "hello"})
	if err != nil || sent.From != "impl" {
		t.Fatalf("it was sent as %+v, %v", sent, err)
	}
	_, got := Run(t.Context(), sandboxed, Done, sent.ID)
	_, want := Run(t.Context(), inPlace, Done, sent.ID)
	if got == nil || want == nil || got.Error() != want.Error() || fault.Of(got).Hint != fault.Of(want).Hint {
		t.Errorf("through the spool: %v; in place: %v", got, want)
	}
}

func TestAnAgentHaltsOnlyItsOwnScope(t *testing.T) {
	s, a := shopWithAgent(t)
	e := EntryFor(&delivery.Request{Service: s, Caller: delivery.AgentCaller(a), Scope: "shop"})
	_, err := Run(t.Context(), e.InScope("blog"), Halt, "why")
	wantRefusal(t, err, "only its own team")
	_, err = Run(t.Context(), e, Halt, "why")
	if err != nil || s.Home.Halted("shop") != "why" || s.Home.Halted("blog") != "" {
		t.Errorf("halting its own: %v", err)
	}
	for _, wasHalted := range []bool{true, false} {
		if got, err := Run(t.Context(), e, Resume, None{}); err != nil || got.WasHalted != wasHalted {
			t.Errorf("resuming: %+v, %v", got, err)
		}
	}
}

func TestAModelReadsABodyOnlyFromItsOwnLane(t *testing.T) {
	laneDir, outside := fixture.Dir(t), fixture.Dir(t)
	fixture.Write(t, filepath.Join(laneDir, "report"), "ours")
	fixture.Write(t, filepath.Join(outside, "secret"), "theirs")
	fixture.Must(t, os.Mkdir(filepath.Join(outside, "deep"), 0o700))
	fixture.Must(t, os.Symlink(filepath.Join(outside, "deep"), filepath.Join(laneDir, "link")))
	t.Chdir(laneDir)
	agent := EntryFor(&delivery.Request{Caller: delivery.AgentCaller(&team.Agent{Session: client.Session{Dir: laneDir}})})
	if body, err := ReadBodyFile(t.Context(), agent, "report"); body != "ours" {
		t.Errorf("its own file: %q, %v", body, err)
	}
	secret := filepath.Join(outside, "secret")
	for _, path := range []string{secret, "../" + filepath.Base(outside) + "/secret", "link/../secret"} {
		if body, err := ReadBodyFile(t.Context(), agent, path); err == nil {
			t.Errorf("it read %q from %s", body, path)
		}
	}
	if body, err := ReadBodyFile(t.Context(), entryOfKind(delivery.KindPerson), secret); body != "theirs" {
		t.Errorf("the person read %q, %v", body, err)
	}
}

func TestCompletionOffersWhatGoesOnFromTheTypedWord(t *testing.T) {
	_, a := shopWithAgent(t)
	e := NewEntry(Options{Dir: a.Session.Dir, Env: os.Environ()})
	for in, want := range map[CompleteOptions]string{
		{Kind: RecipientWord}:             "impl user",
		{Kind: RecipientWord, Typed: "u"}: "user",
		{Kind: AgentWord, Typed: "shop/"}: "shop/impl",
		{Kind: AgentWord, Scope: "blog"}:  "",
		{Kind: ScopeWord}:                 "shop",
	} {
		found, err := Run(t.Context(), e, Complete, in)
		var words []string
		for _, c := range found {
			words = append(words, c.Word)
		}
		if got := strings.Join(words, " "); err != nil || got != want {
			t.Errorf("%+v offers %q, %v; want %q", in, got, err, want)
		}
	}
}

func TestCompletionGivesARepositoryNoScope(t *testing.T) {
	s, _ := shopWithAgent(t)
	repo := fixture.Repo(t)
	_, err := Run(t.Context(), NewEntry(Options{Dir: repo, Env: os.Environ()}), Complete, CompleteOptions{})
	fixture.Must(t, err)
	if scopes, err := team.Scopes(s.DB); err != nil || len(scopes) != 1 {
		t.Errorf("the scopes are %v, %v", scopes, err)
	}
}

func TestWaitingForABriefThatNeverComesExitsAsAnEndedWait(t *testing.T) {
	dir := fixture.Dir(t)
	e := NewEntry(Options{Dir: dir, Env: os.Environ()})
	_, err := Run(t.Context(), e, ReadContext, 1)
	if refusal, ok := errors.AsType[*fault.Error](err); !ok || refusal.Exit != fault.WaitEnded {
		t.Errorf("the wait ended with %v", err)
	}
	fixture.Must(t, files.Write(filepath.Join(dir, "HANDOFF.md"), []byte("the brief"), 0o600))
	if got, err := Run(t.Context(), e, ReadContext, 1); got.Text != "the brief" {
		t.Errorf("it read %+v, %v", got, err)
	}
}
