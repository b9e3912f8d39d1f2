package e2e

import (
	"testing"

	"handoff/internal/rig"
)

var hookedClients = []rig.Client{rig.Claude, rig.Codex, rig.Gemini, rig.Copilot}

func TestATrustDialogIsNamedAndLeftToThePerson(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		fresh := c.Path("~/fresh")
		c.Git("clone", "-q", c.Repo, fresh)
		c.Repo = fresh
		if client == rig.Gemini {
			c.Handoff("setup", "--yes").OK()
		}
		const question, command = "whether you trust this folder", "`handoff attach impl`"
		c.mentions(c.Handoff("start", "impl="+string(client), "--detach").Exits(0).Stderr, question, command)
		c.mentions(c.Handoff("status").OK(), question, command)
		c.mentions(c.send("impl", "hello").Held, question, command)
		if client == rig.Claude {
			c.mentions(c.Handoff("doctor").Stdout, question, "fix: handoff attach fresh/impl")
		}
		if a := c.agent("impl"); a.State != "blocked" || len(c.Model.All()) > 0 {
			t.Errorf("the dialog did not stay: %+v", a)
		}
	}, hookedClients...)
}

func TestARealClientThatRefusesAFlagFailsStart(t *testing.T) {
	onEach(t, func(_ *testing.T, c *crew, client rig.Client) {
		failed := c.Handoff("start", "bad="+string(client)+" --no-such-flag", "--detach").Exits(1)
		printed := "such-flag"
		if client == rig.Copilot {
			printed = "error: Invalid command format"
		}
		c.mentions(failed.Stderr, "exited at launch", printed)
	}, hookedClients...)
}

func TestHooksThatAreSwitchedOffAreNamedAndCostNoTurn(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		var setting string
		switch client {
		case rig.Claude:
			setting = "disableAllHooks"
			c.SetJSON(rig.ClaudeSettings, true, setting)
		case rig.Codex:
			setting = "features.hooks"
			c.Write(".codex/config.toml", "[features]\nhooks = false\n")
		case rig.Gemini:
			setting = "hooksConfig"
			c.Handoff("setup", "--yes").OK()
			c.SetJSON(rig.GeminiSettings, false, setting, "enabled")
		case rig.Copilot:
			setting = "disableAllHooks"
			c.SetJSON(".github/copilot/settings.json", true, setting)
		}
		const off = "its hooks are off"
		c.mentions(c.Handoff("start", "deaf="+string(client), "--detach").Exits(0).Stderr, off, setting)
		c.mentions(c.Handoff("status").OK(), off, setting)
		m := c.send("deaf", "anyone there?")
		c.mentions(m.Held, off, setting)
		if client == rig.Claude {
			c.mentions(c.Handoff("doctor").Stdout, "shop/deaf: "+off, setting)
		}

		// The person's own prompt shows that the client works, and that its hooks really are off.
		pane := c.pane("deaf")
		pane.WaitPrompt(client)
		pane.Submit("a word from the person")
		asked := c.Model.WaitFor(client, "a word from the person")
		c.occurs(asked.Text, "handoff inbox", 0)
		if a := c.stored("deaf"); a.Session != "" || c.show(m.ID).State != "queued" {
			t.Errorf("a hook has run: %+v", a)
		}
	}, hookedClients...)
}

// Claude Code reads an organisation's settings only under /etc, so the commands run where /etc has a layer of their own on top.
func TestAnOrganisationsBanOnHooksIsNamed(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.Write("~/policy/claude-code/managed-settings.json", `{"allowManagedHooksOnly": true}`)
	managed := func(script string) rig.Result {
		return c.Run("sh", "-c", `unshare -rm sh -ec "mount -t overlay overlay -o lowerdir=$HOME/policy:/etc /etc; $0"`, script)
	}
	rig.Need(t, managed("true").Code == 0, "it needs unshare, and a system that lets a user mount an overlay")
	managed("handoff start deaf=claude --detach 2>~/start; handoff status --json >~/status; handoff send deaf hi >~/send; handoff doctor >~/doctor").OK()
	for _, command := range []string{"start", "status", "send", "doctor"} {
		c.mentions(c.Read("~/"+command), "its hooks are off", "allowManagedHooksOnly in /etc/claude-code/managed-settings.json")
	}
	c.mentions(c.Read("~/status"), `"session": ""`)
}
