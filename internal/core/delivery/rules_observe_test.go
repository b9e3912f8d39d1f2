package delivery

import (
	"testing"
	"time"

	"handoff/internal/client"
	"handoff/internal/core/team"
)

// onScreen is an observation of a live agent whose screen shows an activity.
func onScreen(activity client.Activity) observation {
	return observation{Status: client.Status{Activity: activity}, at: noon, alive: true, screenRead: true, screen: client.ScreenState{Activity: activity}}
}

func launched(when time.Time) change {
	return func(a *team.Agent) {
		a.State, a.Hooked, a.Startup = team.Starting, false, team.Startup{Since: when, AwaitsInput: true, AwaitsPrompt: true}
	}
}

func TestAnObservationIsJoinedWithWhatTheHooksSaid(t *testing.T) {
	for name, test := range map[string]struct {
		agent change
		shows client.Activity
		want  team.State
	}{
		"work that fired no hook":          {nil, client.Working, team.Busy},
		"a dialog":                         {inTurn, client.Asking, team.Blocked},
		"a dialog under a limit":           {limited, client.Asking, team.Limited},
		"a prompt under a limit":           {limited, client.Waiting, team.Limited},
		"one glimpse of a prompt":          {inTurn, client.Waiting, team.Busy},
		"an unknown screen in a turn":      {inTurn, client.Unknown, team.Busy},
		"an unknown screen after a dialog": {inState(team.Blocked), client.Unknown, team.Idle},
		"a prompt before the first hook":   {launched(ago(time.Second)), client.Waiting, team.Starting},
		"a prompt and no hook for long":    {launched(ago(time.Minute)), client.Waiting, team.Idle},
	} {
		a := idleAgent(test.agent)
		if applyObservation(a, onScreen(test.shows), noon); a.State != test.want {
			t.Errorf("%s: it is %s, want %s", name, a.State, test.want)
		}
	}
}

func TestATurnThatLooksOverForFiveSecondsOnEndWasInterrupted(t *testing.T) {
	a := idleAgent(inTurn)
	for _, step := range []struct {
		second  time.Duration
		shows   client.Activity
		running bool
	}{{0, client.Waiting, true}, {4, client.Working, true}, {6, client.Waiting, true}, {11, client.Waiting, true}, {12, client.Waiting, false}} {
		if applyObservation(a, onScreen(step.shows), noon.Add(step.second*time.Second)); a.Turn.Running != step.running {
			t.Fatalf("at second %d the turn runs: %v", step.second, a.Turn.Running)
		}
	}
	if !a.Turn.Interrupted {
		t.Error("the turn counts as finished")
	}
}

func TestAClientsOwnWordEndsATurnOnlyIfItIsNewerThanTheTurn(t *testing.T) {
	for idleSince, want := range map[time.Time]team.State{ago(time.Second): team.Idle, ago(time.Hour): team.Busy} {
		a := idleAgent(inTurn)
		seen := observation{Status: client.Status{Activity: client.Waiting, Since: idleSince}, alive: true, selfReported: true}
		if applyObservation(a, seen, noon); a.State != want {
			t.Errorf("idle since %s, it is %s", idleSince, a.State)
		}
	}
}

func TestAnObservationThatAHookHasOvertakenChangesNothing(t *testing.T) {
	seen := onScreen(client.Asking)
	seen.at = ago(time.Hour)
	tx := agentTx{agent: idleAgent(), box: &memoryBox{}, now: time.Now}
	if exited, err := tx.followObservation(seen); exited || err != nil || tx.agent.State != team.Idle {
		t.Errorf("it is %s, exited: %v, %v", tx.agent.State, exited, err)
	}
}

func TestTheTimeThatADialogWaitsDoesNotCountAgainstAStartUp(t *testing.T) {
	a := idleAgent(launched(ago(time.Hour)), inState(team.Blocked))
	if applyObservation(a, onScreen(client.Waiting), noon); a.State != team.Starting || !a.Startup.AwaitsPrompt {
		t.Errorf("it is %s, with %+v", a.State, a.Startup)
	}
}

func TestAnUnknownScreenIsNoStallWhileTheClientStarts(t *testing.T) {
	for since, want := range map[time.Duration]bool{time.Second: false, time.Minute: true} {
		a := idleAgent(launched(ago(since)))
		if applyObservation(a, onScreen(client.Unknown), noon); a.Screen.Unknown != want {
			t.Errorf("after %s its screen is noted as unknown: %v", since, a.Screen.Unknown)
		}
	}
}
