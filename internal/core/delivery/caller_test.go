package delivery

import (
	"slices"
	"testing"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
)

func TestTheZeroCallerIsNoPersonAndOfNoKind(t *testing.T) {
	var nobody Caller
	if nobody.Kind.IsValid() || nobody.IsPerson() || nobody.IsGuest() {
		t.Errorf("the zero caller counts as %s", nobody.Kind)
	}
}

func TestACallersKindFollowsFromWhoOwnsItsSessionAndItsProcess(t *testing.T) {
	claude := clients.Named("claude")
	hooked, starting := &team.Agent{Hooked: true}, &team.Agent{}
	for name, c := range map[string]struct {
		caller               Caller
		bySession, byProcess *team.Agent
		want                 Kind
	}{
		"a shell":                         {want: KindPerson},
		"an agent's session":              {Caller{Client: claude, Session: "own"}, hooked, nil, KindAgent},
		"a session that nobody enrolled":  {Caller{Client: claude, Session: "new"}, nil, nil, KindGuest},
		"a client that names no session":  {Caller{Client: claude}, nil, nil, KindGuest},
		"a side chat":                     {Caller{Client: claude, Session: "side"}, nil, hooked, KindGuest},
		"an agent before its first hook":  {Caller{Client: claude, Session: "new"}, nil, starting, KindAgent},
		"an agent known by process alone": {Caller{Client: claude}, nil, hooked, KindAgent},
	} {
		if got := c.caller.kindGiven(c.bySession, c.byProcess); got != c.want {
			t.Errorf("%s is %s, want %s", name, got, c.want)
		}
	}
}

func TestASandboxedCallerHasTheDirectoryAndVariablesRecordedForItsAgent(t *testing.T) {
	a := &team.Agent{Session: client.Session{Dir: "/work/shop", Env: proc.Env{"PATH=/agent/bin"}}}
	c := SandboxedCaller(a, "", proc.Env{"PATH=/usr/bin", "LANG=C"})
	if !c.Sandboxed || c.Dir != "/work/shop" || c.Env.Get("PATH") != "/agent/bin" || c.Env.Get("LANG") != "C" {
		t.Errorf("the caller is %+v", c)
	}
}

func TestAnotherSessionInAnAgentsSandboxIsAGuest(t *testing.T) {
	for _, c := range []struct {
		hooked  bool
		session string
		want    Kind
	}{{true, "own", KindAgent}, {true, "", KindAgent}, {true, "nested", KindGuest}, {false, "new", KindAgent}} {
		a := &team.Agent{Hooked: c.hooked, Session: client.Session{ID: "own"}}
		if got := SandboxedCaller(a, c.session, nil).Kind; got != c.want {
			t.Errorf("%+v is %s", c, got)
		}
	}
}

func TestUnderADaemonAScopeIsRememberedForTheSessionAlone(t *testing.T) {
	daemon, shell := proc.Info{ID: proc.ID{PID: 20}}, proc.Info{ID: proc.ID{PID: 10}}
	c := Caller{Session: "one", Process: daemon, Ancestors: []proc.Info{daemon, shell}}
	if keys := c.ScopeKeys(); !slices.Equal(keys, []string{"session one"}) {
		t.Errorf("under a daemon the keys are %q", keys)
	}
	c.Process = proc.Info{}
	if keys := c.ScopeKeys(); len(keys) != 2 || keys[0] != "session one" {
		t.Errorf("without one the keys are %q", keys)
	}
}

func TestAWrapperStandsForItsClientOnlyUntilTheFirstHook(t *testing.T) {
	wrapper := proc.Info{ID: proc.ID{PID: 10}}
	a := &team.Agent{Client: "claude", Process: wrapper.ID}
	above := []proc.Info{wrapper}
	if !isWrapperOf(a, clients.Named("claude"), above) {
		t.Error("the client under the agent's wrapper is not the agent")
	}
	if isWrapperOf(a, clients.Named("codex"), above) {
		t.Error("another client under the wrapper is the agent")
	}
	if a.Hooked = true; isWrapperOf(a, clients.Named("claude"), above) {
		t.Error("a client that the agent started is the agent")
	}
}
