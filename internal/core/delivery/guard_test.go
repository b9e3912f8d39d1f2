package delivery

import (
	"context"
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/screen"
	"handoff/internal/rig/fixture"
	"handoff/internal/terminal"
)

// recordedRing is the line that stands in the input of the recorded screens named "ring".
const recordedRing = "handoff ring kabcdefg: if no mail comes with this, run handoff inbox"

// fakePane is a terminal that shows a real client's recorded screens, and notes what is typed into it.
type fakePane struct {
	terminal.Terminal
	screens map[string]screen.Screen
	view    terminal.View
	// next names the screen that follows a paste, Enter or an erasure. Without an entry the screen stays.
	next   map[string]string
	typed  []string
	record string // the text that the guard has on record
}

func (p *fakePane) show(name string) { p.view.Screen = p.screens[name+" 100"] }

func (p *fakePane) take(input string) error {
	p.typed = append(p.typed, input)
	if name, changes := p.next[input]; changes {
		p.show(name)
	}
	return nil
}

func (p *fakePane) Look(context.Context, terminal.Pane) (terminal.View, error) { return p.view, nil }

func (p *fakePane) Paste(context.Context, terminal.Pane, terminal.View, string) error {
	return p.take("paste")
}

func (p *fakePane) PressIfUnchanged(_ context.Context, _ terminal.Pane, _ terminal.View, keys string) error {
	if strings.HasPrefix(keys, terminal.Backspace) {
		return p.take("erase")
	}
	return p.take("enter")
}

// guardOn returns the guard of an idle agent whose pane shows a screen, and takes a ring as its client does.
func guardOn(t *testing.T, clientName, screenName string) (guard, *fakePane) {
	archive, err := txtar.ParseFile(filepath.Join("..", "..", "client", "clients", "testdata", "screens", clientName+".dark.txtar"))
	fixture.Must(t, err)
	pane := &fakePane{screens: map[string]screen.Screen{}, next: map[string]string{"paste": "ring", "enter": "busy", "erase": "idle"}}
	for _, file := range archive.Files {
		if strings.HasSuffix(file.Name, " 100") {
			pane.screens[file.Name], err = screen.ParseRecord(string(file.Data))
			fixture.Must(t, err)
		}
	}
	if _, recorded := pane.screens[screenName+" 100"]; !recorded {
		t.Fatalf("%s has no recorded screen %s", clientName, screenName)
	}
	pane.show(screenName)
	a := idleAgent(func(a *team.Agent) { a.Client, a.Session.Env = clientName, proc.Env{"HOME=" + t.TempDir()} })
	return guard{
		agent: a, client: clients.Named(clientName), term: pane,
		checkProcess: func(string) error { return nil },
		record:       func(text string, _ []string) error { pane.record = text; return nil },
	}, pane
}

// demandRing types a ring on a fake clock, and demands the outcome and all that reached the pane.
func demandRing(t *testing.T, g guard, pane *fakePane, want error, typed ...string) {
	t.Helper()
	var err error
	synctest.Test(t, func(t *testing.T) { err = g.typeRing(t.Context(), recordedRing) })
	if !errors.Is(err, want) || !slices.Equal(pane.typed, typed) {
		t.Errorf("%s: the ring ended with %v after %q, want %v after %q", g.agent.Client, err, pane.typed, want, typed)
	}
}

func TestARingIsPastedAndSubmittedOnceInAnEmptyInput(t *testing.T) {
	for _, name := range []string{"claude", "codex", "gemini", "copilot"} {
		g, pane := guardOn(t, name, "idle")
		demandRing(t, g, pane, nil, "paste", "enter")
	}
}

func TestNoKeyReachesADraftADialogOrARunningTurn(t *testing.T) {
	refusals := map[string]error{"draft": errDraft, "draft-with-empty-last-row": errDraft, "dialog": errDialog, "trust": errDialog, "busy": errBusy}
	for _, name := range []string{"claude", "codex"} {
		g, pane := guardOn(t, name, "idle")
		for shown, want := range refusals {
			pane.show(shown)
			demandRing(t, g, pane, want)
		}
	}
}

func TestNoKeyReachesAPaneThatSomethingElseHas(t *testing.T) {
	for want, spoil := range map[error]func(*guard, *fakePane){
		errCopyMode:     func(_ *guard, p *fakePane) { p.view.InMode = true },
		errSynchronized: func(_ *guard, p *fakePane) { p.view.Synchronized = true },
		errAttended:     func(_ *guard, p *fakePane) { p.view.Attended = true },
		errUnknown:      func(_ *guard, p *fakePane) { p.view.Screen = screen.FromText("dev@box:~/shop$ ", 24) },
		errNoPane:       func(g *guard, _ *fakePane) { g.checkProcess = newGuard(g.agent, g.client).checkProcess },
	} {
		g, pane := guardOn(t, "claude", "idle")
		spoil(&g, pane)
		demandRing(t, g, pane, want)
	}
}

func TestAPaneThatIsBeingDrawnAgainIsJudgedByWhatItThenShows(t *testing.T) {
	for drawn, want := range map[string]error{"idle": nil, "draft": errDraft, "never": errUnknown} {
		g, pane := guardOn(t, "claude", "idle")
		pane.view.Screen = screen.FromText("half a screen", 24)
		// This runs after each look, so the first one meets the half.
		g.checkProcess = func(string) error {
			if drawn != "never" {
				pane.show(drawn)
			}
			return nil
		}
		synctest.Test(t, func(t *testing.T) {
			if err := g.checkIdle(t.Context()); !errors.Is(err, want) {
				t.Errorf("a pane that then shows %s is refused with %v, want %v", drawn, err, want)
			}
		})
	}
}

func TestADraftBegunWhileTheRingIsRecordedGetsNoPaste(t *testing.T) {
	g, pane := guardOn(t, "claude", "idle")
	record := g.record
	g.record = func(text string, ids []string) error {
		pane.show("draft")
		return record(text, ids)
	}
	if demandRing(t, g, pane, errDraft); pane.record != "" {
		t.Errorf("%q is on record, and was never typed", pane.record)
	}
}

func TestEnterIsHeldBackIfADialogOrOtherTextFollowsThePaste(t *testing.T) {
	for shown, want := range map[string]error{"dialog": errDialog, "draft": errNotShown, "idle": errNotShown} {
		g, pane := guardOn(t, "claude", "idle")
		pane.next["paste"] = shown
		if demandRing(t, g, pane, want, "paste"); pane.record != recordedRing {
			t.Errorf("after the screen %s, the next courier would not know of the paste", shown)
		}
	}
}

func TestARingThatStandsInTheInputIsSubmittedAndNotPastedAgain(t *testing.T) {
	g, pane := guardOn(t, "codex", "ring")
	demandRing(t, g, pane, nil, "enter")
}

func TestARingThatTwoKeysDoNotSubmitIsErased(t *testing.T) {
	g, pane := guardOn(t, "claude", "idle")
	delete(pane.next, "enter")
	if demandRing(t, g, pane, errNotSubmitted, "paste", "enter", "enter", "erase"); pane.record != "" {
		t.Errorf("%q is still on record", pane.record)
	}
}

func TestNoSecondRingIsPastedWhileTheFirstMayStillBeDrawn(t *testing.T) {
	g, pane := guardOn(t, "claude", "idle")
	g.agent.Ring = team.Ring{Typed: recordedRing, TypedAt: time.Now()}
	if err := g.typeRing(t.Context(), recordedRing); !errors.Is(err, errNotShown) || len(pane.typed) > 0 {
		t.Errorf("the ring ended with %v after %q", err, pane.typed)
	}
}

func TestALeftoverRingIsErasedAndADraftIsNot(t *testing.T) {
	for shown, want := range map[string][]string{"ring": {"erase"}, "draft": nil, "dialog": nil} {
		g, pane := guardOn(t, "claude", shown)
		synctest.Test(t, func(t *testing.T) {
			g.agent.Ring = team.Ring{Typed: recordedRing, TypedAt: time.Now().Add(-time.Minute)}
			fixture.Must(t, g.clearLeftoverRing(t.Context()))
		})
		if !slices.Equal(pane.typed, want) {
			t.Errorf("on the screen %s it typed %q", shown, pane.typed)
		}
	}
}
