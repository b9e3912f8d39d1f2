package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"handoff/internal/rig"
)

func TestALateAgentAndAQuickOneEachGetABodyOnce(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	c.Program("slowly", `until [ -e ~/wake-up ]; do sleep 0.05; done; exec handoff stand-in "$@"`)
	c.Write("~/.handoffrc", `{"agents": {"stand-in": {"command": "slowly"}}}`)
	c.Handoff("start", "late=stand-in").OK()
	c.Handoff("send", "late", "--wait", "sent", "--timeout", "5", numberedNote(1)).Exits(3)
	c.Write("~/wake-up", "")
	c.start("quick=stand-in")
	c.reaches(c.send("quick", numberedNote(1)), "read")
	for _, name := range []string{"late", "quick"} {
		c.reaches(c.send(name, numberedNote(2)), "read")
		c.gotNotes(name, 2)
	}
}

func TestMailOutlivesAHookKilledAfterItsClaim(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"))
	c.breakHooks("rm ~/broken; kill -9 $$")
	c.send("impl", numberedNote(1))
	c.Eventually("the hook is killed", func() bool { return !c.Exists("~/broken") })
	c.send("impl", numberedNote(2))
	c.reaches(c.send("impl", numberedNote(3)), "read")
	c.gotNotes("impl", 3)
}

func TestMailFollowsTheAgentThroughRearrangedPanes(t *testing.T) {
	c := newCrew(t)
	heard := c.Write("~/heard", "")
	shell := c.Program("listener", `stty raw -echo; printf 'listening\r\n> '; exec cat >> ~/heard`)
	c.Setenv("SHELL", shell)
	c.start(c.standIn("impl"))
	agent := c.pane("impl")
	other := c.Pane(c.Tmux("split-window", "-b", "-P", "-F", "#{pane_id}", "-t", agent.ID, shell, "-i"))
	other.WaitFor("listening")
	moves := [][]string{{"select-pane", "-t", other.ID}, {"swap-pane", "-s", agent.ID, "-t", other.ID}, {"resize-pane", "-Z", "-t", other.ID}}
	for i, move := range moves {
		c.Tmux(move...)
		c.reaches(c.send("impl", numberedNote(i+1)), "read")
		c.becomes("impl", "idle")
	}
	c.gotNotes("impl", len(moves))

	agent.Submit("/exit")
	agent.WaitFor("listening")
	c.mentions(c.Handoff("send", "impl", "--wait", "sent", "--timeout", "2", "too late").Exits(3).Stdout, "held: gone")
	if got := c.Read(heard); got != "" {
		t.Errorf("a shell got %q", got)
	}
}

func TestTwentyAgentsStartUnderASlowShellThatEatsAKey(t *testing.T) {
	c := newCrew(t)
	rig.NeedProgram(t, "bash")
	c.Setenv("SHELL", c.Run("sh", "-c", "command -v bash").OK())
	for _, rc := range []string{"~/.bash_profile", "~/.bashrc"} {
		c.Write(rc, "sleep 3; read -r -n1 key\n")
	}
	c.Mkdir("~/up")
	c.Program("marks", `touch ~/up/"$1"; exec cat`)
	c.Write("~/.handoffrc", `{"agents": {"marks": {"command": "marks"}}}`)
	args := []string{"start"}
	for i := range 20 {
		args = append(args, fmt.Sprintf("a%d=marks %[1]d", i))
	}
	c.Handoff(args...).OK()
	for i := range 20 {
		c.Eventually(fmt.Sprint("agent ", i, " runs"), func() bool { return c.Exists(fmt.Sprint("~/up/", i)) })
	}
}

// A shell that runs no command line at all stands for nu, and for any other whose syntax is not POSIX.
func TestAPromptReachesArgvUnderAShellThatKnowsNoPOSIX(t *testing.T) {
	c := newCrew(t)
	c.Setenv("SHELL", c.Program("foreign", `for word; do case $word in -*c) echo "$*" >> ~/asked; exit 1;; esac; done; exec cat`))
	c.Program("echoes", `printf %s "$1" > ~/argv.tmp; mv ~/argv.tmp ~/argv; exec cat`)
	c.Write("~/.handoffrc", `{"agents": {"echoes": {"command": "echoes"}}}`)
	prompt := strings.Repeat(`say "a\b" (it's $env.HOME) | ignore`+"\n", 150)
	c.Handoff("start", "echoes '"+strings.ReplaceAll(prompt, "'", `'\''`)+"'").OK()
	c.Eventually("the client starts", func() bool { return c.Exists("~/argv") })
	if c.Read("~/argv") != prompt || c.Exists("~/asked") {
		t.Errorf("the shell was given a command line, or the argument came as %q", c.Read("~/argv"))
	}
}

func TestAJobInTheBackgroundLeavesClaudeIdleAndReachable(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("impl=claude")
	command, running, finish := c.tool("server")
	defer finish()
	c.Model.On(rig.Has("serve it"), rig.Call("Bash", map[string]any{"command": command, "run_in_background": true}), rig.Say("It is serving"))
	c.pane("impl").Submit("serve it")
	running()
	c.pane("impl").WaitFor("It is serving")
	c.becomes("impl", "idle")
	c.reaches(c.send("impl", "while it serves"), "read")
	c.becomes("impl", "idle")
}

func TestTheTeamIsToldAgainAfterCompaction(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.Handoff("decide", "Amounts are integer cents", "--context", "Floats lost money").OK()
	c.start("impl=claude", c.standIn("audit"))
	task := c.send("impl", "Round the totals", "--type", "task")
	c.reaches(task, "read")
	c.rests("impl")
	pane := c.pane("impl")
	pane.Submit("/compact")
	pane.WaitFor("ompacted")
	pane.WaitPrompt(rig.Claude)
	pane.Submit("where were we?")
	c.mentions(c.Model.WaitFor(rig.Claude, "where were we?").Text, implRole, "Teammates: audit (stand-in)",
		"- task "+task.ID+` from user: "Round the totals"`, "Amounts are integer cents")
}

func TestHookOutputFitsWithManyDecisionsAndALongBody(t *testing.T) {
	c := newCrew(t)
	for i := range 300 {
		c.Write(fmt.Sprintf(".handoff/decisions/d%07d.yaml", i), fmt.Sprintf("id: d%07d\ntitle: Keep rule %[1]d of the checkout as it was agreed\n"+
			"status: accepted\ndate: \"2026-01-02T03:04:05.000Z\"\ncontext: It was agreed\n", i))
	}
	body := strings.Repeat("a line of a long report\n", 50<<10/24) + "its end"
	c.start(c.standIn("impl"))
	c.reaches(c.send("impl", body), "read")
	const clientsLimit = 10_000
	for _, output := range c.transcript("impl", "context") {
		if len(output) > clientsLimit {
			t.Errorf("a hook printed %d bytes", len(output))
		}
	}
	c.mentions(c.given("impl"), `You are the agent "impl"`, "Keep rule 299 ", "more: see handoff decisions")
	rest := regexp.MustCompile(`handoff show \w+ --body`).FindString(c.given("impl"))
	if rest == "" || c.Run("sh", "-c", rest).OK() != body {
		t.Errorf("%q does not print the whole body", rest)
	}
}
