package delivery

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/client/standin"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// bench is a service with the idle agent impl, whose hooks and transcript the test plays.
type bench struct {
	*Service
	t   *testing.T
	key team.Key
}

func newBench(t *testing.T, clientName string) bench {
	fixture.Slow(t)
	dir := fixture.Home(t)
	s, err := Open(home.Home{Dir: t.TempDir(), Drop: t.TempDir()})
	b := bench{s, t, team.Key{Scope: "shop", Name: "impl"}}
	b.must(err)
	t.Cleanup(func() { _ = s.DB.Close() })
	b.must(team.Save(s.DB, &team.Agent{Scope: "shop", Name: "impl", Client: clientName, Hooked: true, State: team.Idle,
		Session: client.Session{ID: "one", Transcript: filepath.Join(dir, "one.jsonl"), Dir: dir, Env: proc.Env{"HOME=" + dir}}}))
	return b
}

func (b bench) must(err error) {
	b.t.Helper()
	if err != nil {
		b.t.Fatal(err)
	}
}

func (b bench) change(change func(a *team.Agent)) *team.Agent {
	a, err := b.Update(b.key, func(_ store.Q, a *team.Agent) error { change(a); return nil })
	b.must(err)
	return a
}

func (b bench) agent() *team.Agent { return b.change(func(*team.Agent) {}) }

func (b bench) asPerson() *Request {
	return &Request{Service: b.Service, Caller: Caller{Kind: KindPerson}, Scope: "shop"}
}

func (b bench) asAgent() *Request {
	return &Request{Service: b.Service, Caller: AgentCaller(b.agent()), Scope: "shop"}
}

func (b bench) send(body string) *mail.Message {
	m, err := b.asPerson().Send(b.t.Context(), Draft{To: "impl", Body: body})
	b.must(err)
	return m
}

func (b bench) stateOf(m *mail.Message) mail.State {
	stored, err := mail.Get(b.DB, m.ID)
	b.must(err)
	return stored.State
}

func (b bench) hook(e client.Event) string {
	a := b.agent()
	e.Session = a.Session.ID
	answer, err := b.OnEvent(b.t.Context(), a, e, Origin{Client: clients.Named(a.Client)})
	b.must(err)
	return answer.Context
}

func (b bench) record(text string) {
	appendLines(b.t, b.agent().Session.Transcript, standin.Line{Type: "context", Text: text})
}

// stateAfterAdvance returns a message's state after the courier has looked at the agent.
func (b bench) stateAfterAdvance(m *mail.Message) mail.State {
	_, err := b.Advance(b.t.Context(), b.key)
	b.must(err)
	return b.stateOf(m)
}

func TestARecordThatComesAfterTheNextHooksIsNoLoss(t *testing.T) {
	b := newBench(t, standin.Name)
	m := b.send("slow to reach the disk")
	text := b.hook(client.Event{Kind: client.ToolsDone})
	if again := b.hook(client.Event{Kind: client.ToolsDone}) + b.hook(client.Event{Kind: client.Stopping}); again != "" {
		t.Errorf("a hook repeated it: %s", again)
	}
	b.record(text)
	if state := b.stateAfterAdvance(m); state != mail.Delivered {
		t.Errorf("it is %s", state)
	}
}

func TestAnAgentThatChangedDuringALookIsLookedAtAgain(t *testing.T) {
	b := newBench(t, standin.Name)
	before := b.agent()
	b.change(func(a *team.Agent) { a.Process.PID = 1 << 30 })
	a, err := b.Observe(t.Context(), before)
	if b.must(err); a.State != team.Gone {
		t.Errorf("without a process, it is %s", a.State)
	}
}

func TestMailWhoseHandOverIsForgottenIsQueuedAgain(t *testing.T) {
	b := newBench(t, standin.Name)
	m := b.send("on its way")
	b.hook(client.Event{Kind: client.ToolsDone})
	if state := b.stateAfterAdvance(m); state != mail.Sent {
		t.Fatalf("it is %s", state)
	}
	b.change(func(a *team.Agent) { a.Handover = team.Handover{} })
	if state := b.stateAfterAdvance(m); state != mail.Queued {
		t.Errorf("it is %s, and so holds up all that follows", state)
	}
}

func TestRingsBackOffWhileTurnsLeaveTheirMailUnread(t *testing.T) {
	b := newBench(t, standin.Name)
	b.send("never replied to")
	b.record(b.hook(client.Event{Kind: client.ToolsDone}))
	for range 3 {
		b.hook(client.Event{Kind: client.Prompted, Ring: client.ByKeys})
		b.must(b.noteRing(b.agent(), time.Now().Add(-time.Minute), 0))
		b.hook(client.Event{Kind: client.Stopping})
	}
	if a := b.agent(); whyRingsFail(a) == nil {
		t.Errorf("after three turns in vain: %+v", a.Ring)
	}
	me, _ := proc.Get(os.Getpid())
	if reason := b.obstacle(b.change(func(a *team.Agent) { a.Process, a.Held = me.ID, "" }), "shop"); !strings.Contains(reason, "rings") {
		t.Errorf("once a hand-over has cleared the stored reason, mail is held for %q", reason)
	}
}

func TestRingsThatFailAfterAUsageLimitBackOff(t *testing.T) {
	b := newBench(t, standin.Name)
	a := b.change(func(a *team.Agent) {
		a.State, a.Limit = team.Limited, team.Limit{At: time.Now().Add(-time.Hour), Count: 1}
		a.Ring = team.Ring{At: a.Limit.At.Add(-time.Second), Misses: 8}
	})
	if !b.shouldRing(agentState{agent: a, count: mail.Count{Waking: 1}}) {
		t.Fatal("it is not rung when the limit ends")
	}
	b.must(b.noteRing(a, time.Now(), 0))
	if b.shouldRing(agentState{agent: b.agent(), count: mail.Count{Waking: 1}}) {
		t.Error("it is rung again at once")
	}
}

func TestAnAgentThatRefusesMailIsGivenItsTextOnNoPath(t *testing.T) {
	b := newBench(t, "claude")
	a := b.change(func(a *team.Agent) { a.Session.Mode = "bypassPermissions" })
	m := b.send("outside words")
	d := &Request{Service: b.Service, Caller: AgentCaller(a), Scope: "shop"}
	if _, err := d.Inbox(t.Context(), FetchOptions{Peek: true, Framed: true}); err == nil || !strings.Contains(err.Error(), "--accept-mail") {
		t.Errorf("a peek gave %v", err)
	}
	shown, err := d.Show(t.Context(), m.ID)
	b.must(err)
	logged, err := d.FindMail(mail.Filter{}, -1)
	b.must(err)
	b.must(b.Home.Halt("shop", "outside words"))
	told := b.hook(client.Event{Kind: client.ToolsDone})
	if all := shown.Body + logged[0].Body + told; strings.Contains(all, "outside words") || !strings.Contains(told, "halted") {
		t.Errorf("it got %q", all)
	}
	if shown, _ = (&Request{Service: b.Service, Caller: Caller{Kind: KindPerson}}).Show(t.Context(), m.ID); shown.Body != "outside words" {
		t.Errorf("the person got %q", shown.Body)
	}
}

func TestASessionThatHasHandedOverIsNotTakenForThePerson(t *testing.T) {
	b := newBench(t, standin.Name)
	b.must(team.BindSession(b.DB, b.agent()))
	b.change(func(a *team.Agent) { a.Session.ID = "two" })
	m, err := (&Request{Service: b.Service, Caller: Caller{Kind: KindGuest, Session: "one"}, Scope: "shop"}).Send(t.Context(), Draft{To: "impl", Body: "hello"})
	if b.must(err); !strings.Contains(m.Heading(), "an earlier session of impl") {
		t.Error(m.Heading())
	}
}
