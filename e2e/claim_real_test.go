package e2e

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"handoff/internal/rig"
)

// handoffTool calls one of our MCP tools by a client's name for it.
func handoffTool(client rig.Client, name string, in arguments) rig.Reply {
	prefix := map[rig.Client]string{rig.Claude: "mcp__handoff__", rig.Codex: "mcp__handoff.", rig.Gemini: "mcp_handoff_", rig.Copilot: "handoff-"}[client]
	return rig.Call(prefix+name, in)
}

// prompt submits a text and sees it reach the model; of a slash command, only the arguments do.
// On a slow machine Gemini CLI takes even a late Enter for part of the paste.
func (c *crew) prompt(pane *rig.Pane, text string) {
	c.T.Helper()
	pane.Submit(text)
	if strings.HasPrefix(text, "/") {
		_, text, _ = strings.Cut(text, " ")
	}
	pressed := time.Now()
	c.Eventually("the model to get "+text, func() bool {
		arrived := len(c.Model.Requests(rig.Has(text))) > 0
		if !arrived && time.Since(pressed) > 3*time.Second {
			pane.Keys("Enter")
			pressed = time.Now()
		}
		return arrived
	})
}

// tell submits a prompt that the model answers with one tool call, and returns that call's result.
func (c *crew) tell(pane *rig.Pane, prompt string, call rig.Reply) string {
	c.T.Helper()
	result := make(chan string, 1)
	c.Model.On(rig.Has(prompt), call, rig.Compute(func(r rig.Request) rig.Reply {
		result <- strings.Join(r.Results, "\n")
		return rig.Say("over: " + prompt)
	}))
	c.prompt(pane, prompt)
	c.Eventually("the answer to "+prompt, func() bool {
		if pane.Shows(`don't ask again for tool "claim"`) { // Copilot CLI asks as long as the session is no agent
			pane.Keys("Enter")
		}
		return pane.Shows("over: " + prompt)
	})
	return <-result
}

func TestPlainSessionsClaimNamesAndExchangeMail(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude, rig.Codex, rig.Gemini))
	c.SetJSON(rig.ClaudeSettings, []string{}, "permissions", "allow")
	c.Handoff("setup", "--yes").OK()
	// This session starts the daemon, so the other Codex's hooks and commands see this pane's variables.
	bystander := c.byHand(rig.Codex)
	c.tell(bystander, "look around", rig.Shell("true"))
	team := []struct {
		name   string
		client rig.Client
	}{{"impl", rig.Claude}, {"audit", rig.Codex}, {"docs", rig.Gemini}}
	for _, a := range team {
		if out := c.tell(c.byHand(a.client), "join as "+a.name, rig.Shell("handoff claim "+a.name)); !strings.Contains(out, "You are the agent") {
			t.Fatalf("%s: %s", a.name, out)
		}
		c.ready(a.name)
	}
	if pane := c.agent("audit").Pane; pane != "" {
		t.Errorf("a session of the daemon has the pane %s", pane)
	}
	for i, a := range team {
		next := team[(i+1)%len(team)]
		if i < len(team)-1 {
			c.Model.On(rig.From(a.client).Has("baton for "+a.name), rig.Shell(fmt.Sprintf("handoff send %s 'baton for %[1]s'", next.name)))
		} else {
			c.Model.On(rig.From(a.client).Has("baton for "+a.name), rig.Shell("handoff send impl 'baton is back'"))
		}
	}
	c.send("impl", "baton for impl")
	for body, from := range map[string]string{"baton for audit": "impl", "baton for docs": "audit", "baton is back": "docs"} {
		m := c.logged(body)
		if c.reaches(m, "read"); m.From != from {
			t.Errorf("%q is from %s", body, m.From)
		}
	}
	if out := c.tell(bystander, "take some mail", rig.Shell("handoff inbox")); !strings.Contains(out, "not an agent") || bystander.Shows("handoff ring") {
		t.Errorf("the session that claimed nothing got %q, and shows:\n%s", out, bystander.Screen())
	}
}

func TestRealClientsCallMCPToolsAsTheRightAgent(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		c.SetJSON(rig.ClaudeSettings, []string{}, "permissions", "allow")
		c.Handoff("setup", "--yes").OK()
		// With two sessions of Codex's daemon, only the call itself tells them apart.
		panes := map[string]*rig.Pane{"impl": c.byHand(client), "audit": c.byHand(client)}
		for name, pane := range panes {
			if out := c.tell(pane, "join as "+name, handoffTool(client, "claim", arguments{"name": name})); !strings.Contains(out, "You are the agent") {
				t.Fatalf("%s: %s", name, out)
			}
			c.ready(name)
		}
		if client == rig.Claude { // the server goes on, with the old session's id in its environment
			before := c.agent("impl").Session
			panes["impl"].Submit("/clear")
			c.Eventually("a new session", func() bool { return c.stored("impl").Session != before })
		}
		c.Model.On(rig.Has("] task "), rig.Compute(func(r rig.Request) rig.Reply {
			return handoffTool(client, "reply", arguments{"id": idIn(r, "task"), "text": "it is sound"})
		}))
		c.tell(panes["impl"], "get it checked", handoffTool(client, "send", arguments{"to": "audit", "type": "task", "text": "check the cart"}))
		task, answer := c.logged("check the cart"), c.logged("it is sound")
		if c.reaches(answer, "read"); task.From != "impl" || answer.From != "audit" || answer.ReplyTo != task.ID {
			t.Errorf("task %+v, answer %+v", task, answer)
		}
	}, rig.Claude, rig.Codex, rig.Gemini, rig.Copilot)
}

func TestANestedClientTakesNeitherNameNorMail(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude, rig.Gemini))
	c.Handoff("setup", "--yes").OK()
	c.start("impl=claude")
	session := c.agent("impl").Session
	for client, command := range map[rig.Client]string{rig.Claude: "claude -p", rig.Gemini: "gemini -p"} {
		errand := "errand for " + string(client)
		c.Write("~/errand", errand)
		c.Model.On(rig.From(client).Has(errand), rig.Shell("handoff join helper; handoff inbox"))
		c.tell(c.pane("impl"), "delegate to "+string(client), rig.Shell(command+` "$(cat ~/errand)"`))
		out := c.Model.Wait(rig.From(client).Has("cannot take a name")).New
		if !strings.Contains(out, "not an agent") {
			t.Errorf("a nested %s got: %s", client, out)
		}
	}
	if c.agent("helper").Name != "" || c.agent("impl").Session != session {
		t.Errorf("helper is %+v, impl %+v", c.agent("helper"), c.agent("impl"))
	}
}
