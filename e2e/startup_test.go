package e2e

import (
	"os"
	"strings"
	"testing"

	"handoff/internal/client"
	"handoff/internal/rig"
)

func TestAnAgentIsStartingUntilItsInputIsDrawn(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.Handoff("start", "impl=claude", "--detach").OK()
	c.Eventually("impl is idle", func() bool { return c.agent("impl").State == "idle" })
	c.Handoff("dispatch", "impl", "--fresh", "at the first idle").OK()
	c.Model.WaitFor(rig.Claude, "at the first idle")
}

func TestCodexCanRewind(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.start("impl=codex")
	if greetings := c.Model.Requests(rig.From(rig.Codex)); len(greetings) != 1 {
		t.Fatalf("it is idle after %d requests, want the one of its first prompt", len(greetings))
	}
	pane := c.pane("impl")
	prompt := func(text, modelGets string) rig.Request {
		pane.Submit(text)
		r := c.Model.WaitFor(rig.Codex, modelGets)
		c.becomes("impl", "idle")
		return r
	}
	prompt(client.NewRing(client.ByKeys), "this ring came late")
	prompt("a wrong turn", "a wrong turn")

	rewindLastTurn(pane, rig.Codex)
	c.Eventually("the prompt is back in the input", func() bool { return !pane.Shows("Ask Codex") && pane.Format("#{cursor_flag}") == "1" })
	pane.Keys("C-u")
	pane.WaitFor("Ask Codex")
	if after := prompt("a better turn", "a better turn"); strings.Contains(after.Text, "a wrong turn") {
		t.Errorf("the rewind failed:\n%s", pane.Screen())
	}
	c.getsByKeys(rig.Codex, "after the rewind")
}

func TestAnUnknownScreenIsNamedSavedAndLeftAlone(t *testing.T) {
	c := newCrew(t)
	c.start("impl=stand-in")
	// The stand-in must have nothing left to draw: tmux tells it late of its pane's size, and a turn ends after that.
	pane := c.pane("impl")
	c.Eventually("the pane's terminal has its size", func() bool {
		return c.Run("sh", "-c", `stty size <"$0"`, pane.Format("#{pane_tty}")).OK() == pane.Format("#{pane_height} #{pane_width}")
	})
	c.reaches(c.send("impl", "a first turn"), "read")
	c.rests("impl")
	keys := c.watchKeys()
	secret := "ghp_" + strings.Repeat("Zq7wK2mXv9Lp", 3)
	c.Do(rig.Cmd{Args: []string{"tee", pane.Format("#{pane_tty}")}, Stdin: "\x1b[2J\x1b[HA new look\r\n" + secret[:20] + "\r\n" + secret[20:] + "\r\n> "}).OK()
	pane.WaitFor("A new look")

	m := c.send("impl", "behind an unknown screen")
	c.held(m, "screen is unknown")
	status := c.Handoff("status").OK()
	c.mentions(status, "screen is unknown")
	refusal := c.Handoff("dispatch", "impl", "--fresh", "a new task").Exits(1).Stderr
	c.mentions(refusal, "screen is unknown")
	for _, wrong := range []string{"draft", "dialog", "blocked"} {
		c.occurs(status+refusal, wrong, 0)
	}

	const path = "~/.local/state/handoff/agents/shop/impl/screen.txt"
	c.mentions(c.Handoff("doctor").OK(), "screen is unknown", path)
	c.mentions(c.Read(path), "cursor x=2 y=3", "A new look")
	c.occurs(c.Read(path), "Zq7w", 0)
	if info, err := os.Stat(c.Path(path)); err != nil || info.Mode().Perm() != 0o600 || keys() != 0 {
		t.Errorf("the copy is %v (%v), and %d keys went out", info, err, keys())
	}

	pane.Keys("C-u") // The stand-in draws its input again after any key.
	c.reaches(m, "read")
	c.occurs(c.Handoff("status").OK(), "unknown", 0)
}
