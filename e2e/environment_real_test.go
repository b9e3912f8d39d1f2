package e2e

import (
	"testing"

	"handoff/internal/rig"
)

// The World's login profile replaces PATH.
func TestAnAgentKeepsThePathOfStartUnderAProfileThatResetsIt(t *testing.T) {
	t.Parallel()
	for _, client := range []rig.Client{rig.Claude, rig.Codex, rig.Gemini, rig.Copilot} {
		t.Run(string(client), func(t *testing.T) {
			c := newCrew(t, rig.With(client))
			c.Program("own-tool", "echo found-on-the-path")
			spec := "impl=" + string(client)
			switch client {
			case rig.Gemini:
				c.Handoff("setup", "--yes").OK()
				spec += " --yolo"
			case rig.Copilot:
				spec += " --allow-all-tools"
			}
			c.Model.On(rig.Has("try the tool"), rig.Shell("own-tool | handoff send user"), rig.Say("tried"))
			c.start(spec)
			c.send("impl", "try the tool")
			if m := c.logged("found-on-the-path"); m.From != "impl" {
				t.Fatalf("the mail is from %s", m.From)
			}
		})
	}
}

func TestOpencodeKeepsThePathOfStart(t *testing.T) {
	c := newCrew(t, rig.With(rig.Copilot)) // any client brings the scripted model
	c.withOpencode()
	c.Program("own-tool", "echo found-on-the-path")
	c.Model.On(rig.Has("try the tool"), rig.Call("bash", map[string]any{"command": "own-tool | handoff send user", "description": "Try"}))
	c.start("impl=opencode")
	c.send("impl", "try the tool")
	c.logged("found-on-the-path")
}
