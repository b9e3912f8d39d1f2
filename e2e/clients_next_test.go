package e2e

import (
	"regexp"
	"strings"
	"testing"

	"handoff/internal/rig"
)

func TestGeminiTakesOverFromClaude(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude, rig.Gemini))
	c.Handoff("setup", "--yes").OK()
	c.start("impl=claude")
	c.tell(c.pane("impl"), "make the cart total exact", rig.Shell("echo 'package shop' > cart.go && git add . && git commit -qm 'Begin the cart'"))
	c.becomes("impl", "idle")

	c.Model.On(rig.From(rig.Gemini).Has("make the cart total exact"), rig.Compute(func(r rig.Request) rig.Reply {
		return rig.Call("read_file", arguments{"file_path": regexp.MustCompile(`/\S+/succession-\w+\.md`).FindString(r.New)})
	}))
	c.Handoff("next", "impl", "--launch", "--client", "gemini").OK()
	read := c.Model.Wait(rig.From(rig.Gemini).And(func(r rig.Request) bool { return len(r.Results) > 0 }))
	if !strings.Contains(read.Results[0], "Starting Prompt") || !strings.Contains(read.Results[0], "Begin the cart") {
		t.Errorf("Gemini could not read its document: %s", read.Results)
	}
	c.ready("impl")
	c.reaches(c.send("impl", "a letter to the new session"), "read")
	if c.agent("impl").Client != "gemini" || c.Model.Count(rig.Gemini, "a letter to the new session") != 1 || c.Model.Count(rig.Claude, "a letter to the new session") != 0 {
		t.Errorf("the name and its mail did not move: %+v", c.agent("impl"))
	}
}

func TestNextReadsGeminiAndCopilotTranscripts(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		// On a slow machine, Gemini CLI's own terminal loses the output of a quick command.
		c.SetJSON(rig.GeminiSettings, false, "tools", "shell", "enableInteractiveShell")
		c.Handoff("setup", "--yes").OK()
		c.start("impl=" + string(client) + " --yolo")
		c.Write(".env", "DB_PASSWORD=tangerine-walrus\n")
		work := rig.Call("create", arguments{"path": c.Path("cart.go"), "file_text": "package shop\n"})
		if client == rig.Gemini {
			work = rig.Call("write_file", arguments{"file_path": "cart.go", "content": "package shop\n"}).
				Call("write_todos", arguments{"todos": []arguments{{"description": "Round half to even", "status": "in_progress"}}})
		}
		c.Model.On(rig.Has("make the cart total exact"), work, rig.Shell("cat .env"), rig.Shell("echo 'off by' $((3+4)) cents; exit 3"),
			rig.Say("The totals still differ, says tangerine-walrus."))
		c.reaches(c.send("impl", "a < letter from a colleague"), "read")
		c.becomes("impl", "idle")
		pane := c.pane("impl")
		c.prompt(pane, "make the cart total exact")
		pane.WaitFor("The totals still differ")
		c.becomes("impl", "idle")
		c.tell(pane, "never use floats", rig.Shell("true"))
		c.Handoff("kill", "--yes").OK()
		c.becomes("impl", "gone")

		wants := []string{"make the cart total exact", "never use floats", "cart.go", "off by 7 cents", "The totals still differ"}
		if client == rig.Gemini {
			wants = append(wants, "Round half to even")
		}
		// With no name, the directory's latest transcript is found.
		for _, args := range [][]string{{"next", "impl", "--dry-run"}, {"next", "--dry-run"}} {
			document := c.Handoff(args...).OK()
			holds(t, "the document", document, wants...)
			for _, noise := range []string{"handoff ring", "hook_context", "session_context", "current_datetime", "before this turn ends", "tangerine-walrus"} {
				if strings.Contains(document, noise) {
					t.Errorf("the document has %q:\n%s", noise, document)
				}
			}
		}
	}, rig.Gemini, rig.Copilot)
}
