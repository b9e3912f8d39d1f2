package delivery

import (
	"testing"

	"handoff/internal/client"
	"handoff/internal/client/standin"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
)

func TestAnAddressIsReadWithinAScope(t *testing.T) {
	for address, want := range map[string]mail.Box{
		"impl":             {Scope: "shop", Name: "impl"},
		"blog/impl":        {Scope: "blog", Name: "impl"},
		"blog/impl@laptop": {Scope: "shop", Name: "blog/impl@laptop"},
	} {
		if got := splitAddress(address, "shop"); got != want {
			t.Errorf("%s is %+v", address, got)
		}
	}
}

func TestAnotherHostCanSpeakNeitherForHandoffNorForTheReviewLoop(t *testing.T) {
	for _, test := range []struct {
		kind, sender string
		want         bool
	}{
		{mail.TypeTask, "lead", true},
		{mail.TypeNotice, team.System, true},
		{mail.TypeNotice, "lead", false},
		{mail.TypeTask, "Handoff", false},
		{mail.TypeApproval, "audit", false},
	} {
		if mayCrossHosts(test.kind, test.sender) != test.want {
			t.Errorf("%+v", test)
		}
	}
}

func TestOnlyTheSessionInThePaneTakesOverAnAgentsName(t *testing.T) {
	for name, test := range map[string]struct {
		event         client.Event
		threads, want bool
	}{
		"a start":                 {client.Event{Kind: client.Started}, false, true},
		"the start of a thread":   {client.Event{Kind: client.Started}, true, false},
		"a person's prompt":       {client.Event{Kind: client.Prompted, Human: true}, true, true},
		"a typed ring":            {client.Event{Kind: client.Prompted, Ring: client.ByKeys}, true, true},
		"a ring in its own queue": {client.Event{Kind: client.Prompted, Ring: client.ByQueue}, true, false},
		"a tool's end":            {client.Event{Kind: client.ToolsDone}, false, false},
	} {
		if got := isInFront(test.event, client.Traits{Threads: test.threads}); got != test.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}

func TestAnEnrolmentKeepsTheLastSessionOnlyIfThatMayBeResumed(t *testing.T) {
	for name, test := range map[string]struct {
		enrolment Enrolment
		want      string
	}{
		"the same client":  {Enrolment{Client: standin.Name}, "one"},
		"the same session": {Enrolment{Client: standin.Name, Session: client.Session{ID: "one"}}, "one"},
		"another session":  {Enrolment{Client: standin.Name, Session: client.Session{ID: "two"}}, "two"},
		"another client":   {Enrolment{Client: "codex"}, ""},
	} {
		session, resumes := test.enrolment.sessionFor(idleAgent())
		keeps := test.want == "one"
		if session.ID != test.want || resumes != keeps || (session.Transcript != "") != keeps {
			t.Errorf("%s: it has the session %q in %q, resumed: %v", name, session.ID, session.Transcript, resumes)
		}
	}
}
