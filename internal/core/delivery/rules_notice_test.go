package delivery

import (
	"testing"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/core/team"
)

func readTask() *mail.Message {
	return &mail.Message{
		ID: "abc", Scope: "shop", From: "lead", To: "impl", Type: mail.TypeTask, State: mail.Read,
		Created: mail.Time{Time: ago(time.Hour)}, Updated: ago(time.Hour),
	}
}

func TestEachCauseOfSilenceHasItsOwnNotice(t *testing.T) {
	for name, test := range map[string]struct {
		agent change
		want  string
	}{
		"idle":             {nil, "impl ended its turn without answering your task abc"},
		"only just idle":   {justChanged, ""},
		"busy":             {inTurn, ""},
		"in a dialog":      {inState(team.Blocked), ""},
		"gone":             {inState(team.Gone), "has exited"},
		"limited":          {limited, "handoff next impl --replace"},
		"a limit's dialog": {func(a *team.Agent) { limited(a); a.Limit.Dialog = true }, "handoff next impl --launch"},
		"interrupted":      {interrupted, "may have other orders"},
	} {
		a, got := idleAgent(test.agent), ""
		if cause := silenceOf(a, noon); cause.reason != "" {
			got = cause.notice(a, readTask())
		}
		if !hasOrIsEmpty(got, test.want) {
			t.Errorf("%s: the notice is %q", name, got)
		}
	}
}

func TestASenderHearsEachCauseOnceAndNeverOfItself(t *testing.T) {
	for name, test := range map[string]struct {
		edit func(*mail.Message)
		want bool
	}{
		"told of another cause": {func(m *mail.Message) { m.Told = toldLimited }, true},
		"told of this one":      {func(m *mail.Message) { m.Told = toldGone }, false},
		"a dead request":        {func(m *mail.Message) { m.State = mail.Dead }, false},
		"its own request":       {func(m *mail.Message) { m.From = "impl" }, false},
		"its namesake's":        {func(m *mail.Message) { m.From = "blog/impl" }, true},
	} {
		request := readTask()
		if test.edit(request); (silence{reason: toldGone}).isNewsTo(idleAgent(), request) != test.want {
			t.Errorf("%s: want %v", name, test.want)
		}
	}
}

func TestARequestIsAbandonedOnlyIfNothingBringsTheAgentBack(t *testing.T) {
	asked := func(to, told string, when time.Time) []*mail.Message {
		return []*mail.Message{{To: to, Told: told, Created: mail.Time{Time: when}}}
	}
	longAfterEsc := func(a *team.Agent) { interrupted(a); a.Since = ago(steerTime) }
	for name, test := range map[string]struct {
		agent   change
		state   mail.State
		awaited []*mail.Message
		want    bool
	}{
		"it has read it":                 {nil, mail.Read, nil, true},
		"it has not got it":              {nil, mail.Queued, nil, false},
		"it will be rung for it":         {nil, mail.Delivered, nil, false},
		"the person has just said stop":  {interrupted, mail.Read, nil, false},
		"the person said stop long ago":  {longAfterEsc, mail.Delivered, nil, true},
		"it has asked another since":     {nil, mail.Read, asked("audit", "", noon), false},
		"it had asked another before":    {nil, mail.Read, asked("audit", "", ago(2*time.Hour)), true},
		"it knows that no answer comes":  {nil, mail.Read, asked("audit", toldGone, noon), true},
		"it has only asked itself since": {nil, mail.Read, asked("impl", "", noon), true},
	} {
		request := readTask()
		request.State = test.state
		if got := isAbandoned(idleAgent(test.agent), request, test.awaited, noon); got != test.want {
			t.Errorf("%s: abandoned: %v", name, got)
		}
	}
}

func TestABackgroundJobExcusesSilenceOnlyForAWhile(t *testing.T) {
	a := idleAgent(func(a *team.Agent) { a.Session.HasJob = true })
	if !willResume(a, mail.Count{}, noon) || willResume(a, mail.Count{}, noon.Add(steerTime)) {
		t.Error("a job counts never, or for good")
	}
}

func TestWaitingMailExcusesSilenceOnlyIfItCanGetThrough(t *testing.T) {
	waking := mail.Count{Waking: 1}
	held := idleAgent(func(a *team.Agent) { a.Held = string(errDraft) })
	if !willResume(idleAgent(), waking, noon) || willResume(held, waking, noon) {
		t.Error("held mail and mail on its way are not told apart")
	}
}

func TestAHandBackIsUnderReviewUntilALiveAuditorHasRestedAfterIt(t *testing.T) {
	for name, test := range map[string]struct {
		state   mail.State
		auditor *team.Agent
		want    bool
	}{
		"on its way":    {mail.Queued, idleAgent(), true},
		"being read":    {mail.Read, idleAgent(inTurn), true},
		"read and left": {mail.Read, idleAgent(), false},
		"closed":        {mail.Done, idleAgent(inTurn), false},
		"auditor gone":  {mail.Queued, idleAgent(inState(team.Gone)), false},
		"no auditor":    {mail.Queued, nil, false},
	} {
		if got := isUnderReview(test.state, test.auditor, noon); got != test.want {
			t.Errorf("%s: %v", name, got)
		}
	}
}
