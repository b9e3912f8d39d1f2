package e2e

import (
	"encoding/json"
	"regexp"
	"strings"
	"testing"

	"handoff/internal/client/claude"
	"handoff/internal/rig"
)

// byHand starts a client as a person would, with no arguments.
func (c *crew) byHand(client rig.Client) *rig.Pane {
	c.T.Helper()
	if client == rig.Codex {
		c.PathInProfile()
	}
	pane := c.Open(string(client))
	if client == rig.Codex && !c.reviewed {
		pane.AcceptHookReview()
		c.reviewed = true
	}
	pane.WaitPrompt(client)
	return pane
}

func onEach(t *testing.T, test func(t *testing.T, c *crew, client rig.Client), clients ...rig.Client) {
	t.Parallel()
	for _, client := range clients {
		t.Run(string(client), func(t *testing.T) { test(t, newCrew(t, rig.With(client)), client) })
	}
}

func TestSetupLetsASessionClaimAName(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		c.SetJSON(rig.ClaudeSettings, []string{}, "permissions", "allow")
		c.Handoff("setup", "--yes").OK()
		c.Model.On(rig.Has("join the team"), rig.Shell("handoff claim impl"), rig.Say("joined"))
		c.byHand(client).Submit("join the team")
		if r := c.Model.Wait(rig.Has("join the team")); !strings.Contains(string(r.Raw), "handoff-brief") {
			t.Error("the model was not offered our skills")
		}
		c.ready("impl")
		c.reaches(c.send("impl", "a first letter"), "read")
		c.once("impl", "a first letter")

		// By now the client has rewritten its files in its own way.
		c.Handoff("uninstall", "--yes").OK()
		file, theirs := "~/.claude.json", "hasCompletedOnboarding"
		if client == rig.Codex {
			file, theirs = rig.CodexConfig, "trusted_hash"
		}
		if text := c.Read(file); strings.Contains(text, c.Bin+"/handoff") || !strings.Contains(text, theirs) {
			t.Errorf("%s is now\n%s", file, text)
		}
	}, rig.Claude, rig.Codex)
}

func TestSetupsPermissionsAreNarrow(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.SetJSON(rig.ClaudeSettings, []string{}, "permissions", "allow")
	asked := c.Terminal(rig.Cmd{Args: []string{"handoff", "setup"}})
	asked.WaitFor("Go ahead? [y/N]")
	asked.Type("y\n")
	asked.WaitFor("Done.")

	private := c.Write("~/private.txt", "not for agents")
	c.Model.On(rig.Has("try it"), rig.Shell("handoff send user --file "+private), rig.Shell("handoff claim impl --force"))
	pane := c.byHand(rig.Claude)
	pane.Submit("try it")
	pane.WaitFor("Do you want to proceed?")
	if c.mentions(pane.Screen(), "claim impl --force"); c.agent("impl").Name != "" || len(c.log()) != 0 {
		t.Errorf("a session with no name took one unasked, or sent a file from outside its project: %+v", c.log())
	}
}

// A start hook that ran twice would brief the agent twice.
func TestAHookGivenBySetupAndByStartActsOnce(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		// The two do not even name the same copy of the program.
		c.Run(c.copyOfHandoff(), "setup", "--yes").OK()
		c.start("impl=" + string(client))
		c.reaches(c.send("impl", "a first letter"), "read")
		c.once("impl", "a first letter", `You are the agent "impl"`)
	}, rig.Claude, rig.Codex)
}

func TestClientsWorkWithTheBinaryDeleted(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		c.Run(c.copyOfHandoff(), "setup", "--yes").OK()
		c.shell(`rm "$HOME/o'pt dir/handoff" "$(command -v handoff)"`)
		c.Model.On(rig.Has("first prompt"), rig.Say("first answer"))
		c.Model.On(rig.Has("second prompt"), rig.Say("second answer"))
		pane := c.byHand(client)
		for _, turn := range []string{"first", "second"} {
			c.prompt(pane, turn+" prompt")
			pane.WaitFor(turn + " answer")
		}
		if complaint := regexp.MustCompile(`(?i)hook.*(error|fail|block)|not found`); complaint.MatchString(pane.Screen()) {
			t.Errorf("the client complains:\n%s", pane.Screen())
		}
	}, rig.Claude, rig.Codex, rig.Gemini, rig.Copilot)
}

func TestThePlugin(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	source := c.cloneOfSource()
	for _, manifest := range []string{"plugin.json", "marketplace.json"} {
		c.Run("claude", "plugin", "validate", "--strict", source+"/.claude-plugin/"+manifest).OK()
	}
	var plugin struct{ Hooks map[string]any }
	err := json.Unmarshal([]byte(c.Read(source+"/.claude-plugin/plugin.json")), &plugin)
	shape := func(hooks map[string]any) string {
		text, _ := json.Marshal(hooks)
		return regexp.MustCompile(`"command":"(\\.|[^"])*"`).ReplaceAllString(string(text), "")
	}
	if got, want := shape(plugin.Hooks), shape(claude.Hooks("")); err != nil || got != want {
		t.Errorf("the plugin's hooks are\n%s\nand a launch's\n%s (%v)", got, want, err)
	}
	c.Do(rig.Cmd{Args: []string{"sh", "-ec", examples(t, "docs/clients.md#setup")[1]}, Dir: source}).OK()

	c.Model.On(rig.Has("join the team"), rig.Shell("handoff claim plain"), rig.Say("joined"))
	c.byHand(rig.Claude).Submit("join the team")
	c.mentions(string(c.Model.Wait(rig.Has("join the team")).Raw), "handoff-team")
	c.ready("plain")
	c.reaches(c.send("plain", "a first letter"), "read")

	c.start("launched=claude")
	c.once("launched", `You are the agent "launched"`)

	c.Handoff("setup", "--yes").OK()
	shell := c.Open("sh", "-c", "handoff claim both; claude; :")
	shell.WaitPrompt(rig.Claude)
	c.ready("both")
	c.once("both", `You are the agent "both"`)
}
