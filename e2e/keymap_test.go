package e2e

import (
	"os"
	"strings"
	"testing"

	"handoff/internal/client"
	"handoff/internal/rig"
)

const codexSubmitsByF5 = `
[tui.keymap.composer]
submit = ["f5"]

[tui.keymap.editor]
insert_newline = ["enter"]
`

// typesAlone demands that what the person now submits, by these keys, reaches the model with nothing of ours.
func (c *crew) typesAlone(kind rig.Client, submit string) {
	c.T.Helper()
	pane := c.pane("impl")
	pane.Paste("my own words")
	pane.WaitFor("my own words")
	pane.Keys(submit)
	if prompt := c.Model.WaitFor(kind, "my own words").New; strings.Contains(prompt, "handoff ring") {
		c.T.Errorf("a ring went out with the person's prompt: %s", prompt)
	}
}

func TestCodexsKeymapLeavesNothingInItsInput(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.Write(rig.CodexConfig, c.Read(rig.CodexConfig)+codexSubmitsByF5)
	c.start("impl=codex")
	c.getsByKeys(rig.Codex, "by its own key")

	// The session keeps the keymap that it started with, so the settings now name a key that only breaks the line.
	c.Write(rig.CodexConfig, strings.Replace(c.Read(rig.CodexConfig), `submit = ["f5"]`, `submit = ["enter"]`, 1))
	c.reaches(c.send("impl", "by the queue"), "read")
	c.mentions(c.Model.WaitFor(rig.Codex, "by the queue").New, "handoff ring q")
	c.becomes("impl", "idle")
	c.pane("impl").WaitFor("Ask Codex")
	c.typesAlone(rig.Codex, "F5")
}

func TestOtherClientsAreRungByTheirOwnSubmitKey(t *testing.T) {
	t.Parallel()
	t.Run("claude", func(t *testing.T) {
		c := newCrew(t, rig.With(rig.Claude))
		c.Write("~/.claude/keybindings.json", `{"bindings": [{"context": "Chat", "bindings": {"enter": "chat:newline", "ctrl+enter": "chat:submit"}}]}`)
		c.SetJSON(rig.ClaudeSettings, "vim", "editorMode")
		c.start("impl=claude")
		c.removeSockets()
		c.ExpectInLog("ring f failed")
		if err := os.RemoveAll(c.Path("~/.local/state/handoff/agents/shop/impl/ring")); err != nil {
			t.Fatal(err)
		}
		c.pane("impl").Keys("Escape")
		c.pane("impl").WaitGone("INSERT")
		c.getsByKeys(rig.Claude, "by its own key")
	})
	t.Run("gemini", func(t *testing.T) {
		c := newCrew(t, rig.With(rig.Gemini), rig.Dark)
		c.Write("~/.gemini/keybindings.json", `[
			// Enter breaks the line.
			{"command": "input.newline", "key": "enter"}, {"command": "-input.newline", "key": "alt+enter"}, {"command": "input.submit", "keys": ["alt+enter"]}]`)
		c.SetJSON(rig.GeminiSettings, true, "general", "vimMode")
		c.Handoff("setup", "--yes").OK()
		c.start("impl=gemini")
		c.getsByKeys(rig.Gemini, "by its own key")
		c.pane("impl").Keys("Escape")
		c.pane("impl").WaitFor("[NORMAL]")
		c.getsByKeys(rig.Gemini, "in normal mode")
	})
	t.Run("opencode", func(t *testing.T) {
		c := newCrew(t, rig.With(rig.Copilot), rig.Dark) // Any client brings the scripted model.
		c.withOpencode()
		c.Write("~/.config/opencode/tui.json", `{"keybinds": {"input_submit": "f6", "input_newline": "return"}}`)
		c.start("impl=opencode")
		c.send("impl", "by its own key")
		c.Model.Wait(rig.Has("by its own key"))
	})
}

func TestARingThatNoKeySubmitsIsErased(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	c.start(c.standIn("impl") + " --deaf-for 1h")
	pane := c.pane("impl")
	m := c.send("impl", "never submitted")
	c.held(m, "check its client's keymap")

	// The person takes the mail away while the next ring stands in the input, and their presence keeps all keys back.
	pane.WaitFor("handoff ring")
	person := pane.Attach()
	c.Handoff("inbox", "impl").OK()
	person.Close()
	c.Eventually("the input is empty", func() bool { return emptyBox(pane) })
	if prompts := c.transcript("impl", "prompt"); len(prompts) > 0 {
		t.Errorf("%q was submitted", prompts)
	}
}

func TestAnOldRingInTheInputIsNoDraft(t *testing.T) {
	c := newCrew(t)
	c.start("impl=stand-in")
	old := client.NewRing(client.ByLaunch)
	c.pane("impl").Paste(old)
	c.pane("impl").WaitFor("handoff ring")
	c.reaches(c.send("impl", "behind an old ring"), "read")
	if prompts := c.transcript("impl", "prompt"); len(prompts) != 1 || prompts[0] != old {
		t.Errorf("%q was submitted, want the old ring alone", prompts)
	}
}
