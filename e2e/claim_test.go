package e2e

import (
	"strings"
	"testing"

	"handoff/internal/rig"
)

// shellPane opens an interactive shell in which `agent` starts a stand-in that runs whatever follows "run:" in a prompt.
func (c *crew) shellPane() *rig.Pane {
	rules := c.Write("~/rules.json", `[{"when": "run: (.+)", "run": ["sh", "-c", "$1"]}]`)
	c.Program("agent", "exec handoff stand-in --dir "+c.Mkdir("~/sessions")+" --rules "+rules+` "$@"`)
	pane := c.Open("env", "PS1=ready> ", "bash", "--norc")
	pane.WaitFor("ready>")
	return pane
}

func (c *crew) startAgentIn(pane *rig.Pane) *rig.Pane {
	c.T.Helper()
	pane.Submit("clear; agent")
	pane.WaitFor("»")
	return pane
}

// runIn has the stand-in or the shell in a pane run a command, and returns all that it printed.
func (c *crew) runIn(pane *rig.Pane, command string) string {
	c.T.Helper()
	c.Run("rm", "-f", c.Path("~/ran")).OK()
	c.Program("errand", "("+command+") >~/running 2>&1; mv ~/running ~/ran")
	if pane.Shows("»") {
		pane.Submit("run: errand")
	} else {
		pane.Submit("errand")
	}
	c.Eventually(command+" has run", func() bool { return c.Exists("~/ran") })
	pane.WaitGone("working")
	return c.Read("~/ran")
}

func (c *crew) says(pane *rig.Pane, command, want string) {
	c.T.Helper()
	if out := c.runIn(pane, command); !strings.Contains(out, want) {
		c.T.Fatalf("%s: got %q, want %q", command, out, want)
	}
}

func (c *crew) signsAs(pane *rig.Pane, name string) {
	c.T.Helper()
	c.says(pane, "handoff send user hello --json", `"from": "`+name+`"`)
}

func TestClaimFromInsideASession(t *testing.T) {
	c := newCrew(t)
	pane := c.startAgentIn(c.shellPane())
	c.signsAs(pane, "user")
	c.says(pane, "handoff inbox", "not an agent")
	c.says(pane, "handoff claim user", "Hint:")
	c.says(pane, "handoff claim 'two words'", "invalid agent name")
	c.says(pane, "handoff claim impl", `You are the agent "impl"`)
	c.says(pane, "handoff claim IMPL", `You are the agent "impl"`)
	c.signsAs(pane, "impl")
	c.reaches(c.send("impl", "to the first name"), "read")
	c.becomes("impl", "idle")

	c.says(pane, "handoff claim audit", `You are the agent "audit"`)
	c.signsAs(pane, "audit")
	left := c.send("impl", "to the name given up")
	c.reaches(c.send("audit", "to the second name"), "read")
	if old := c.agent("impl"); old.State != "gone" || c.show(left.ID).State != "queued" {
		t.Errorf("the name given up is %+v, and its mail %+v", old, c.show(left.ID))
	}

	// The name outlasts the client in its pane.
	c.becomes("audit", "idle")
	pane.Submit("/exit")
	c.becomes("audit", "gone")
	waiting := c.send("audit", "to the next session")
	c.startAgentIn(pane)
	c.reaches(waiting, "read")
}

func TestClaimFromAShell(t *testing.T) {
	c := newCrew(t)
	pane, other := c.shellPane(), c.shellPane()
	c.says(pane, "handoff claim first", "next session")
	c.says(pane, "handoff claim impl", "next session")
	c.signsAs(pane, "user")
	m := c.send("impl", "waiting for a session")
	c.signsAs(c.startAgentIn(other), "user")
	if state := c.show(m.ID).State; state != "queued" || pane.Shows("handoff ring") {
		t.Errorf("the mail is %s, and the shell shows:\n%s", state, pane.Screen())
	}
	c.startAgentIn(pane)
	c.reaches(m, "read")
	c.becomes("impl", "idle")
	c.signsAs(pane, "impl")
}

func TestClaimOfALiveNameNeedsForce(t *testing.T) {
	c := newCrew(t)
	first, second, shell := c.startAgentIn(c.shellPane()), c.startAgentIn(c.shellPane()), c.shellPane()
	c.says(first, "handoff claim impl", "You are")
	c.says(second, "handoff claim impl", "--force")
	c.says(shell, "handoff claim impl", "--force")
	c.signsAs(first, "impl")

	c.says(second, "handoff claim impl --force", "You are")
	c.signsAs(first, "user")
	c.signsAs(second, "impl")
	c.reaches(c.send("impl", "to the new holder"), "read")
	if first.Shows("handoff ring") || c.agent("impl").Pane != second.ID {
		t.Error("the old holder was rung")
	}

	c.becomes("impl", "idle")
	c.says(shell, "handoff claim impl --force", "next session")
	c.signsAs(second, "user")
	c.signsAs(first, "user")
	c.signsAs(c.startAgentIn(shell), "impl")
}

func TestAVariableAloneMakesNoAgent(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"))
	var m message
	c.Do(rig.Cmd{Args: []string{"handoff", "send", "user", "hello", "--json"},
		Env: []string{"TMUX_PANE=" + c.agent("impl").Pane, "HANDOFF_SPOOL=" + c.Path("~/.local/state/handoff/spool/shop/impl")}}).JSON(&m)
	if m.From != "user" {
		t.Errorf("it is from %s", m.From)
	}
}
