package spool

import (
	"context"
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/rig/fixture"
	"handoff/internal/storage/home"
)

func TestTheSpoolIsNeededOnlyWhereTheHomeCannotBeWritten(t *testing.T) {
	writable := home.Home{Dir: t.TempDir()}
	outOfReach := home.Home{Dir: filepath.Join(writable.Dir, "missing")}
	env := proc.Env{home.SpoolVar + "=/spool"}
	if Needed(outOfReach, env) != "/spool" || Needed(writable, env) != "" || Needed(outOfReach, nil) != "" {
		t.Error("the spool is not chosen by the variable and the home together")
	}
}

func TestARequestKeepsTheFieldsThatOtherReleasesRead(t *testing.T) {
	data, err := json.Marshal(Request{Op: "send", Scope: "shop", Session: "one", In: json.RawMessage("{}")})
	if want := `{"Op":"send","Scope":"shop","Session":"one","In":{}}`; err != nil || string(data) != want {
		t.Errorf("the request is %s, %v", data, err)
	}
}

func TestAnAnswerBringsBackTheExitCodeAndTheHint(t *testing.T) {
	_, err := decodeAnswer([]byte(`{"Out":null,"Exit":3,"Error":"too late","Code":"E601","Hint":"wait"}`))
	if f := fault.Of(err); err.Error() != "too late" || f.Exit != 3 || f.Code != "E601" || f.Hint != "wait" {
		t.Errorf("the failure is %+v", f)
	}
}

func TestARequestThatNobodyTookIsWithdrawn(t *testing.T) {
	dir := t.TempDir()
	ctx, interrupt := context.WithCancel(t.Context())
	interrupt()
	_, err := Call(ctx, dir, Request{Op: "send"})
	left, _ := os.ReadDir(dir)
	if err == nil || !strings.Contains(err.Error(), "nothing was done") || len(left) > 0 {
		t.Errorf("the call ended with %v, and left %v", err, left)
	}
}

func TestARequestThatWasTakenIsAwaitedWhileTheCourierTouchesIt(t *testing.T) {
	base := filepath.Join(t.TempDir(), "one")
	fixture.Write(t, base+takenExt, "{}")
	if err := giveUp(base, false); err != nil {
		t.Errorf("a fresh request was given up: %v", err)
	}
	long := time.Now().Add(-4 * takeTime)
	fixture.Must(t, os.Chtimes(base+takenExt, long, long))
	if err := giveUp(base, false); err == nil || fault.Of(err).Exit != fault.WaitEnded {
		t.Errorf("an abandoned one ends with %v", err)
	}
}

func TestOnlyNewAndTakenFilesWithAPlainNameAreRequests(t *testing.T) {
	for name, want := range map[string]bool{"a1.req": true, "a1.run": true, "a1.ans": false, ".a1": false, ".req": false, "a b.req": false} {
		if _, _, got := parseRequestName(name); got != want {
			t.Errorf("%q counts as a request: %v", name, got)
		}
	}
}

func TestARequestThatIsALinkIsNotRead(t *testing.T) {
	dir := t.TempDir()
	fixture.Write(t, filepath.Join(dir, "real"), "{}")
	fixture.Must(t, os.Symlink("real", filepath.Join(dir, "one"+takenExt)))
	root, err := os.OpenRoot(dir)
	fixture.Must(t, err)
	defer root.Close()
	if data, err := readRequest(root, "one"+takenExt); err == nil {
		t.Errorf("it read %q", data)
	}
}

func TestARequestThatOutlivesItsCourierStaysTakenForTheNext(t *testing.T) {
	agent := team.Key{Scope: "shop", Name: "impl"}
	ctx, stopCourier := context.WithCancel(t.Context())
	s := &Server{Home: home.Home{Dir: t.TempDir()}, Handle: func(context.Context, team.Key, string, Request) (any, error) {
		stopCourier()
		return "done", nil
	}}
	base := filepath.Join(s.Home.Spool(agent.Scope, agent.Name), "one")
	fixture.Write(t, base+askedExt, "{}")
	fixture.Must(t, s.answer(ctx, agent, "one", askedExt))
	fixture.Must(t, s.answer(t.Context(), agent, "one", takenExt))
	if out, err := decodeAnswer([]byte(fixture.Read(t, base+answeredExt))); string(out) != `"done"` {
		t.Errorf("the next courier answered %s, %v", out, err)
	}
}
