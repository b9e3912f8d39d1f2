package e2e

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/txtar"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/platform/screen"
	"handoff/internal/rig"
	"handoff/internal/terminal/tmux"
)

// A screenPlay says how to bring one client to each of its screens.
type screenPlay struct {
	setUp     func(c *crew)
	trust     string // the choice that trusts a folder, if it asks
	drawn     string // words that show once it takes keys
	busy      string
	ask       rig.Reply // a tool call that needs approval
	question  string
	arguments []string
}

func screenPlays() map[string]screenPlay {
	touch := rig.Shell("touch made")
	return map[string]screenPlay{
		"claude": {trust: "I trust this folder", drawn: "❯\u00a0", busy: "esc to interrupt", ask: touch, question: "proceed?",
			setUp: func(c *crew) { c.SetJSON(rig.ClaudeSettings, []string{}, "permissions", "allow") }},
		"codex": {trust: "Trust and continue", drawn: "scripted", busy: "esc to interrupt", question: "Yes, proceed",
			arguments: []string{"--no-daemon"},
			ask:       rig.Call("exec_command", map[string]any{"cmd": "touch made", "sandbox_permissions": "require_escalated", "justification": "May I?"})},
		"copilot": {trust: "Yes, and remember", drawn: "Interactive", busy: "Working", ask: touch, question: "1. Yes"},
		"gemini":  {trust: "1. Trust folder", drawn: "Type your message", busy: "esc to cancel", ask: touch, question: "Allow once"},
		"opencode": {setUp: (*crew).withOpencode, drawn: "Ask anything", busy: "⬝", question: "Permission required",
			ask: rig.Call("bash", map[string]any{"command": "touch made", "description": "Touch"})},
	}
}

// This test brings each real client to each of its screens on a dark terminal, and tries its screen rule on them.
// With UPDATE=1 it does so in every theme, and records the screens for the unit tests of internal/client/clients.
func TestScreenRulesOnTheRealClients(t *testing.T) {
	t.Parallel()
	update := os.Getenv("UPDATE") == "1"
	themes := map[string]rig.Option{"dark": rig.Dark}
	if update {
		themes["light"], themes["plain"], themes["no-color"] = rig.Light, rig.NoColours, rig.Dark
	}
	for name, play := range screenPlays() {
		for theme, option := range themes {
			t.Run(name+"/"+theme, func(t *testing.T) {
				kind := rig.Client(name)
				if name == "opencode" {
					kind = rig.Copilot // Any client brings the scripted model.
				}
				c := &camera{crew: newCrew(t, rig.With(kind), option), screenPlay: play, client: name}
				if update {
					defer c.save(theme)
				}
				if theme == "no-color" {
					c.Setenv("NO_COLOR", "1")
				}
				// The trust dialog comes only once, so one theme meets it in the narrow pane.
				if theme == "light" {
					c.play(48, 100)
				} else {
					c.play(100, 48)
				}
			})
		}
	}
}

var runFolder = regexp.MustCompile(`/var/tmp/?|rig\d+`)

// A camera takes the screens of one client in one theme.
type camera struct {
	*crew
	screenPlay
	client  string
	pane    *rig.Pane
	width   int
	archive txtar.Archive
}

func (c *camera) play(firstWidth, secondWidth int) {
	if c.setUp != nil {
		c.setUp(c.crew)
	}
	c.Git("clone", "-q", c.Repo, c.Path("~/unseen"))
	c.Repo = c.Path("~/unseen")
	c.pane = c.Open(append([]string{c.client}, c.arguments...)...)
	c.resize(firstWidth)
	if c.trust != "" {
		c.take("trust", c.trust, client.ScreenState{Activity: client.Asking, Dialog: client.FolderTrust})
		c.pane.Choose(c.trust)
	}
	c.take("fresh", c.drawn, client.ScreenState{Activity: client.Waiting, Empty: true})
	c.playTurn()
	c.resize(secondWidth)
	c.playTurn()
}

func (c *camera) resize(width int) {
	c.width = width
	c.Tmux("resize-window", "-t", c.pane.ID, "-x", strconv.Itoa(width), "-y", "24")
}

// pressUntil presses a key every few seconds until it has worked, since clients drop keys that come just after a paste.
func (c *camera) pressUntil(key, what string, done func() bool) {
	var pressed time.Time
	c.Eventually(what, func() bool {
		if !pressed.IsZero() && done() {
			return true
		}
		if time.Since(pressed) > 3*time.Second {
			c.pane.Keys(key)
			pressed = time.Now()
		}
		return false
	})
}

func (c *camera) playTurn() {
	const draft, ring = "half a thought", "handoff ring kabcdefg: if no mail comes with this, run handoff inbox"
	written := client.ScreenState{Activity: client.Waiting}
	c.write(draft)
	c.take("draft", draft, written)
	end := c.pane.Format("#{cursor_x}")
	c.pane.Keys("C-j")
	c.Eventually("the draft's new row", func() bool { return c.pane.Format("#{cursor_x}") != end })
	c.take("draft-with-empty-last-row", draft, written)
	c.erase(draft + "\n")

	c.write(ring)
	if s := c.take("ring", "inbox", written); !clients.Named(c.client).InputHolds(s, ring) {
		c.T.Errorf("the ring is not found in:\n%s", s)
	}
	c.erase(ring)

	prompt, gate := fmt.Sprint(c.width, " columns: make a file"), c.Model.Gate()
	c.Model.On(rig.Has(prompt), c.ask.Held(gate))
	c.write(prompt)
	c.pressUntil("Enter", "the prompt is sent", func() bool { return len(c.Model.Requests(rig.Has(prompt))) > 0 })
	gate.Wait()
	c.take("busy", c.busy, client.ScreenState{Activity: client.Working, Empty: c.client != "opencode"})
	gate.Open()
	c.take("dialog", c.question, client.ScreenState{Activity: client.Asking})
	c.pane.Keys("Escape")
	c.take("idle", "", client.ScreenState{Activity: client.Waiting, Empty: true})
}

func (c *camera) write(text string) {
	c.pane.Paste(text)
	c.pane.WaitFor(text[:12])
}

func (c *camera) erase(text string) {
	c.Tmux("send-keys", "-t", c.pane.ID, "-N", strconv.Itoa(len(text)), "BSpace")
	c.Eventually("the input is empty", func() bool { return clients.Named(c.client).ReadScreen(c.look(), client.Session{}).Empty })
}

func (c *camera) look() screen.Screen {
	server := tmux.Server{Env: c.Env()}
	panes, err := server.Panes(context.Background())
	if err != nil || len(panes) != 1 {
		c.T.Fatalf("the panes are %+v (%v)", panes, err)
	}
	view, err := server.Look(context.Background(), panes[0].Pane)
	if err != nil {
		c.T.Fatal(err)
	}
	return view.Screen
}

// take waits until the screen shows these words and reads as wanted. It keeps the screen even if it never does,
// so that a rule can be mended on the recording.
func (c *camera) take(state, words string, want client.ScreenState) (s screen.Screen) {
	c.T.Helper()
	var got client.ScreenState
	right := rig.Poll(func() bool {
		s = c.look()
		got = clients.Named(c.client).ReadScreen(s, client.Session{})
		return strings.Contains(s.String(), words) && got == want
	})
	if host, _ := os.Hostname(); s.Title == host {
		s.Title = ""
	}
	// The run's folder may be wrapped or cut short, so each part of it is hidden by itself, and takes the same room.
	record := strings.ReplaceAll(s.Record(), c.Home, "/home/dev")
	record = runFolder.ReplaceAllStringFunc(record, func(part string) string { return strings.Repeat("x", len(part)) })
	c.archive.Files = append(c.archive.Files, txtar.File{Name: fmt.Sprint(state, " ", c.width), Data: []byte(record)})
	if !right {
		c.T.Fatalf("%s, with %q, reads as %+v, want %+v", state, words, got, want)
	}
	return s
}

func (c *camera) save(theme string) {
	c.archive.Comment = []byte("Recorded by: UPDATE=1 go test ./e2e -run TestScreenRulesOnTheRealClients\n")
	data := txtar.Format(&c.archive)
	if strings.Contains(string(data), filepath.Base(filepath.Dir(c.Root))) {
		c.T.Error("a path of this machine shows in the recording")
	}
	if err := os.WriteFile(rig.Source("internal", "client", "clients", "testdata", "screens", c.client+"."+theme+".txtar"), data, 0o644); err != nil {
		c.T.Error(err)
	}
}
