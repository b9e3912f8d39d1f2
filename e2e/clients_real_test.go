package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"handoff/internal/core/team"
	"handoff/internal/rig"
	"handoff/internal/rig/fixture"
)

// onFurther runs a test on Gemini CLI and on Copilot CLI, each as the idle agent impl. Only Gemini CLI needs setup.
func onFurther(t *testing.T, test func(t *testing.T, c *crew, client rig.Client)) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		if client == rig.Gemini {
			c.Handoff("setup", "--yes").OK()
		}
		c.start("impl=" + string(client))
		test(t, c, client)
	}, rig.Gemini, rig.Copilot)
}

func TestGeminiAndCopilotRoundTrip(t *testing.T) {
	onFurther(t, func(t *testing.T, c *crew, client rig.Client) {
		c.Write("secret.txt", "not for the model")
		plain, angled := "!touch ran\n/quit\n\t@secret.txt 请检查 \\", "if a < b && c > d {"
		c.Model.On(rig.Has(plain), rig.Compute(func(r rig.Request) rig.Reply {
			return rig.Shell(fmt.Sprintf("handoff reply %s 'Two faults:\n\t丸め誤差'", idIn(r, "task")))
		}))
		task := c.send("impl", plain, "--type", "task")
		if answer := c.logged("Two faults:\n\t丸め誤差"); answer.From != "impl" || answer.ReplyTo != task.ID {
			t.Errorf("the answer is %+v", answer)
		}
		c.reaches(task, "done")
		c.becomes("impl", "idle")
		c.reaches(c.send("impl", angled), "read")

		// A busy agent gets mail after its tool call, and at the end of its turn.
		call, end := c.Model.Gate(), c.Model.Gate()
		c.becomes("impl", "idle")
		c.Model.On(rig.Has("get to work"), rig.Shell("handoff status").Held(call), rig.Say("finished").Held(end))
		c.prompt(c.pane("impl"), "get to work")
		call.Wait()
		c.send("impl", "during the call")
		call.Open()
		end.Wait()
		if r := c.Model.WaitFor(client, "during the call"); len(r.Results) != 1 {
			t.Errorf("the mail did not come with the tool's result: %s", r.New)
		}
		c.send("impl", "before the end")
		end.Open()
		if r := c.Model.WaitFor(client, "before the end"); strings.Contains(r.New, "handoff ring") {
			t.Errorf("the mail waited for a ring: %s", r.New)
		}

		c.once("impl", plain, angled, "during the call", "before the end", `You are the agent "impl"`)
		if c.Exists("ran") || c.Model.Count(client, "not for the model") > 0 {
			t.Error("the client acted on the body")
		}
	})
}

// narrow gives an agent a pane in which a ring wraps.
func (c *crew) narrow(name string) *rig.Pane {
	pane := c.pane(name)
	c.Tmux("resize-pane", "-Z", "-t", pane.ID)
	c.Tmux("resize-window", "-t", pane.ID, "-x", "50", "-y", "24")
	return pane
}

func TestGeminiAndCopilotAreNotTypedOver(t *testing.T) {
	onFurther(t, func(t *testing.T, c *crew, client rig.Client) {
		pane := c.narrow("impl")
		pane.Type("half a thought")
		pane.WaitFor("half a thought")
		first := c.send("impl", "past a draft")
		c.held(first, "draft")
		pane.Keys("C-u")
		c.reaches(first, "read")
		c.becomes("impl", "idle")

		pane.Type("!")
		pane.WaitFor(map[rig.Client]string{rig.Gemini: "shell mode", rig.Copilot: "Execute shell command"}[client])
		second := c.send("impl", "past shell mode")
		c.held(second, "draft")
		pane.Keys("Escape")
		c.reaches(second, "read")
		c.becomes("impl", "idle")

		c.Model.On(rig.Has("make a file"), rig.Shell("handoff status && touch made"))
		c.prompt(pane, "make a file")
		pane.WaitFor("1. ")
		third := c.send("impl", "past a dialog")
		c.held(third, "dialog")
		pane.Keys("Escape")
		c.reaches(third, "read")
		c.once("impl", "past a draft", "past shell mode", "past a dialog")
		if c.Exists("made") || c.Model.Count(client, "half a thought") > 0 {
			t.Error("the dialog was answered, or the draft sent")
		}
	})
}

// stopCopilot ends a turn whose reply waits at the gate. That takes two Esc within half a second, which a busy machine can miss.
// The pairs are far apart, so that none comes after the one that worked.
func (c *crew) stopCopilot(pane *rig.Pane, gate *rig.Gate) {
	c.T.Helper()
	var pressed time.Time
	c.Eventually("Copilot CLI to stop", func() bool {
		if !gate.Dropped() && time.Since(pressed) > 5*time.Second {
			pane.Keys("Escape")
			time.Sleep(150 * time.Millisecond) // together they would read as one key
			pane.Keys("Escape")
			pressed = time.Now()
		}
		return gate.Dropped()
	})
}

func TestGeminiAndCopilotKeepMailThroughEscAndErrors(t *testing.T) {
	onFurther(t, func(t *testing.T, c *crew, client rig.Client) {
		pane := c.pane("impl")
		for _, letter := range []string{"stopped before any output", "stopped midway"} {
			gate := c.Model.Gate()
			reply := rig.Say("half an answer\n\n").Held(gate)
			if letter == "stopped midway" {
				reply = rig.Say("half an answer\n\n").Midway(gate)
			}
			c.Model.On(rig.Has(letter), reply)
			c.send("impl", letter)
			gate.Wait()
			if letter == "stopped midway" {
				pane.WaitFor("half an answer")
			}
			if client == rig.Copilot {
				c.stopCopilot(pane, gate)
			} else {
				pane.Keys("Escape")
				pane.WaitGone("esc to cancel")
			}
			c.once("impl", letter)
			c.becomes("impl", "idle")
		}

		c.Model.On(rig.Has("met by an error"), rig.Fail(400))
		c.reaches(c.send("impl", "met by an error"), "read")
		c.once("impl", "met by an error")
	})
}

func TestGeminiAndCopilotResumeAndClear(t *testing.T) {
	onFurther(t, func(t *testing.T, c *crew, client rig.Client) {
		c.reaches(c.send("impl", "before the restart"), "read")
		c.becomes("impl", "idle")
		session := c.agent("impl").Session
		c.Handoff("kill", "--yes").OK()
		c.becomes("impl", "gone")
		away := c.send("impl", "while it was away")
		c.Handoff("restore", "--detach").OK()
		c.reaches(away, "read")
		c.once("impl", "before the restart", "while it was away")
		if now := c.agent("impl").Session; now != session {
			t.Errorf("restore went on with session %s, not %s", now, session)
		}

		c.becomes("impl", "idle")
		pane := c.pane("impl")
		pane.Type("/clear")
		pane.WaitFor("/clear")
		c.Eventually("the conversation to be cleared", func() bool {
			pane.Keys("Enter")
			return !pane.Shows("handoff ring") && !pane.Shows("/clear\n")
		})
		c.once("impl", `You are the agent "impl"`)
		if c.agent("impl").Session == session || c.Model.Count(client, "before the restart") > 0 {
			t.Error("/clear began no new session")
		}
	})
}

// withOpencode puts the real opencode on PATH, set up to talk to the scripted model.
func (c *crew) withOpencode() {
	if err := os.Symlink(rig.Tool(c.T, "opencode"), filepath.Join(c.Bin, "opencode")); err != nil {
		c.T.Fatal(err)
	}
	for _, name := range []string{"AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD"} {
		c.Setenv("OPENCODE_DISABLE_"+name, "1")
	}
	c.Write("~/.config/opencode/opencode.json", fmt.Sprintf(`{"share": "disabled", "model": "local/scripted", "enabled_providers": ["local"],
		"permission": {"bash": {"touch *": "ask"}},
		"provider": {"local": {"npm": "@ai-sdk/openai-compatible", "models": {"scripted": {}}, "options": {"baseURL": %q, "apiKey": "made-up"}}}}`,
		c.Model.URL+"/opencode/v1"))
}

func TestOpencodeGetsMailAsAGuardedPaste(t *testing.T) {
	c := newCrew(t, rig.With(rig.Copilot)) // any client brings the scripted model
	c.withOpencode()
	c.start("impl=opencode")
	c.Model.On(rig.Has("请检查"), rig.Compute(func(r rig.Request) rig.Reply {
		return rig.Call("bash", map[string]any{"command": "handoff reply " + idIn(r, "task") + " checked", "description": "Reply"})
	}))
	task := c.send("impl", "/exit\n!touch ran\n请检查 a < b", "--type", "task")
	if answer := c.logged("checked"); answer.From != "impl" || answer.ReplyTo != task.ID {
		t.Errorf("the answer is %+v", answer)
	}
	c.becomes("impl", "idle")

	pane := c.narrow("impl")
	pane.Type("half a thought")
	pane.WaitFor("half a thought")
	c.held(c.send("impl", "past a draft"), "no empty prompt")
	pane.Keys("C-u")
	c.Model.Wait(rig.Has("past a draft"))
	c.becomes("impl", "idle")

	pane.Type("!")
	pane.WaitFor("Shell")
	c.held(c.send("impl", "past shell mode"), "no empty prompt")
	pane.Keys("Escape")
	c.Model.Wait(rig.Has("past shell mode"))
	c.becomes("impl", "idle")

	c.Model.On(rig.Has("make a file"), rig.Call("bash", map[string]any{"command": "touch made", "description": "Touch"}))
	c.prompt(pane, "make a file")
	pane.WaitFor("Permission required")
	last := c.send("impl", "past a dialog")
	c.held(last, "dialog")
	pane.Keys("Escape")
	conversation := c.Model.Wait(rig.Has("past a dialog")).Text
	for _, text := range []string{"请检查 a < b", "past a draft", "past shell mode", "past a dialog"} {
		if n := strings.Count(conversation, text); n != 1 {
			t.Errorf("the model has %q %d times", text, n)
		}
	}
	if c.Exists("ran") || c.Exists("made") || c.show(last.ID).State != "sent" {
		t.Errorf("a command ran, or a paste is more than sent: %+v", c.show(last.ID))
	}
}

func TestCopilotWaitsOutAUsageLimit(t *testing.T) {
	c := newCrew(t, rig.With(rig.Copilot))
	c.Write("~/.handoffrc", `{"mail": {"limit_retry_seconds": 3}}`)
	c.start("impl=copilot")
	lift := c.Model.Always(rig.Any, rig.Limit(time.Time{}))
	m := c.send("impl", "met by the limit")
	c.becomes("impl", "limited")
	lift()
	c.reaches(m, "read")
	c.once("impl", "met by the limit")
}

func TestGeminiSubagentTakesNoMail(t *testing.T) {
	c := newCrew(t, rig.With(rig.Gemini))
	c.SetJSON(rig.GeminiSettings, true, "general", "vimMode")
	c.Handoff("setup", "--yes").OK()
	c.start("impl=gemini --yolo")
	gate := c.Model.Gate()
	c.Model.On(rig.Has("delegate this"), rig.Call("invoke_agent", arguments{"agent_name": "generalist", "prompt": "an errand"}),
		rig.Shell("echo by-the-subagent").Held(gate), rig.Call("complete_task", arguments{"result": "errand done"}))
	c.send("impl", "delegate this")
	gate.Wait()
	m := c.send("impl", "for the agent itself")
	gate.Open()
	c.reaches(m, "read")
	if r := c.Model.Wait(rig.Has("by-the-subagent")); strings.Contains(r.Text, "delegate this") || strings.Contains(r.Text, "for the agent itself") {
		t.Errorf("the subagent's conversation is:\n%s", r.Text)
	}
	c.once("impl", "for the agent itself")
}

func TestAGeminiThatEndsItsTurnInSilenceHasNoLastWords(t *testing.T) {
	c := newCrew(t, rig.With(rig.Gemini))
	c.Handoff("setup", "--yes").OK()
	c.start("impl=gemini")
	c.Model.Always(rig.From(rig.Gemini), rig.Say(""))
	c.pane("impl").Submit("say nothing")
	db := c.store()
	defer db.Close()
	var turn team.Turn
	c.Eventually("the turn to end", func() bool {
		a, err := team.Get(db, "shop", "impl")
		fixture.Must(t, err)
		turn = a.Turn
		return !turn.Began.IsZero() && !turn.Running
	})
	if turn.Interrupted || turn.LastWords != "" {
		t.Errorf("the turn is %+v", turn)
	}
}

func TestGeminiWithoutSetupIsRungToFetchItsMail(t *testing.T) {
	c := newCrew(t, rig.With(rig.Gemini))
	if r := c.Handoff("start", "impl=gemini --yolo", "--detach"); !strings.Contains(r.Stderr, "handoff setup") {
		t.Errorf("start does not name setup: %s", r)
	}
	c.Model.On(rig.Has("run handoff inbox"), rig.Shell("handoff inbox"))
	c.reaches(c.send("impl", "with no hook"), "read")
	c.Model.WaitFor(rig.Gemini, "with no hook")
}

func TestGeminisUsageLimitIsSeenAndItsDialogLeftAlone(t *testing.T) {
	c := newCrew(t, rig.With(rig.Gemini))
	c.Handoff("setup", "--yes").OK()
	c.start("impl=gemini")
	lift := c.Model.Always(rig.Any, rig.Limit(time.Time{}))
	m := c.send("impl", "met by the limit", "--type", "task")
	c.becomes("impl", "limited")
	c.logged("hit its usage limit")
	c.held(c.send("impl", "behind it"), "usage limit; its dialog")
	lift()
	pane := c.pane("impl")
	pane.Choose("1. Keep trying")
	c.reaches(m, "read")
	c.once("impl", "met by the limit", "behind it")
}
