package e2e

import (
	"os"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// squat starts a new tmux server in which shells get the first pane ids, and record every byte that reaches them.
func (c *crew) squat(count int) (heard func() string) {
	c.T.Helper()
	c.Eventually("the old server to end", func() bool { return strings.Contains(c.Run("tmux", "list-sessions").Stderr, "no server running") })
	log := c.Write("~/heard", "")
	for range count {
		c.Open("sh", "-c", `stty raw -echo; printf '> '; exec cat >> "$0"`, log).WaitFor(">")
	}
	return func() string { return c.Read(log) }
}

func TestRestoreBringsRealClientsBackMidTask(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude, rig.Codex))
	for _, lane := range []string{"api", "web", "spare"} {
		c.TrustFolder(c.Repo + "_" + lane)
	}
	c.start("--worktrees", "api=claude --model opus", "web=codex", "spare=claude")
	c.Model.On(rig.Has("build the cart"), rig.Shell("touch api-began; sleep 1000"))
	c.Model.On(rig.Has("mend the till"), rig.Shell("touch web-began; sleep 1000"))
	tasks := map[string]message{"api": c.send("api", "build the cart", "--type", "task"), "web": c.send("web", "mend the till", "--type", "task")}
	before := map[string]agent{}
	for name, task := range tasks {
		c.Eventually(name+" is at work", func() bool { return c.Exists(c.Repo + "_" + name + "/" + name + "-began") })
		c.reaches(task, "read")
		before[name] = c.agent(name)
	}

	c.Tmux("kill-server")
	heard := c.squat(3)
	waiting := map[string]message{}
	for name, was := range before {
		c.Pane(was.Pane) // a stranger has its id
		c.becomes(name, "gone")
		waiting[name] = c.send(name, "news for "+name)
		c.held(waiting[name], "gone")
	}
	restored := c.Handoff("restore")
	c.mentions(restored.OK(), "Restored api", "Restored web", "Started spare")
	c.mentions(restored.Stderr, "spare: it starts afresh")

	for name, was := range before {
		c.reaches(waiting[name], "read")
		c.Model.Wait(rig.Session(was.Session).Has("you have been restored"))
		c.once(name, "task "+tasks[name].ID+" from user\n"+tasks[name].Body, "news for "+name)
		if now := c.agent(name); now.Session != was.Session || now.Dir != was.Dir || now.Owes != 1 || c.labelled(name).ID != now.Pane {
			t.Errorf("%s was %+v and is %+v", name, was, now)
		}
	}
	c.mentions(string(c.Model.Latest(rig.Session(before["api"].Session)).Raw), `"model":"claude-opus`)
	c.reaches(c.send("spare", "are you there"), "read")
	c.hasLabels("api", "web", "spare", "control", "", "", "")
	if heard() != "" {
		t.Errorf("a pane that got an old id was sent %q", heard())
	}
}

func TestRestoreBringsBackTheClientsThatAreRungByKeys(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		c.Handoff("setup", "--yes").OK()
		c.start("api=" + string(client))
		c.reaches(c.send("api", "before the crash"), "read")
		c.becomes("api", "idle")
		was := c.agent("api")
		c.Tmux("kill-server")
		c.becomes("api", "gone")
		m := c.send("api", "after the crash")
		c.mentions(c.Handoff("restore").OK(), "Restored api")
		c.reaches(m, "read")
		if c.once("api", "before the crash", "after the crash"); c.agent("api").Session != was.Session {
			t.Errorf("api was %+v and is %+v", was, c.agent("api"))
		}
	}, rig.Gemini, rig.Copilot)
}

func TestNothingReachesAPaneThatGotAnOldID(t *testing.T) {
	c := newCrew(t)
	c.Program("typed", `while printf '> '; read -r line; do echo "$line" >> ~/typed; done`)
	c.Write("~/.handoffrc", `{"agents": {"typed": {"command": "typed", "exitCommand": "/exit"}}}`)
	c.start("typed", "impl=stand-in", "docs=stand-in")
	c.Tmux("kill-server")
	heard := c.squat(3)
	m := c.send("typed", "pasted mail")
	c.held(m, "gone")
	c.mentions(c.Handoff("focus", "impl").Exits(1).Stderr, "[E403]")
	c.Handoff("bridge", "message", "%1", "hello").Exits(1)
	c.Handoff("kill", "--yes").Exits(1)
	c.Handoff("remove", "docs").OK()
	c.mentions(c.Handoff("restore").Exits(0).Stderr, "typed: it starts afresh")
	c.Eventually("the mail to be pasted", func() bool { return c.Exists("~/typed") && strings.Contains(c.Read("~/typed"), "pasted mail") })
	c.hasLabels("typed", "impl", "control", "", "", "")
	if heard() != "" {
		t.Errorf("a pane that got an old id was sent %q", heard())
	}
}

func TestRestoreKeepsTheLooksAndGoesOnPastAFailure(t *testing.T) {
	c := newCrew(t)
	c.mentions(c.Handoff("restore").Exits(1).Stderr, "no agents to restore")
	c.start("impl=stand-in", "audit=stand-in")
	c.Handoff("add", "lost=stand-in", "-d", c.Mkdir("scratch")).OK()
	c.ready("lost")
	c.Handoff("layout", "vertical").OK()
	c.Handoff("name", "the reviewer", "--pane", "audit").OK()
	session := c.agent("audit").Session
	c.Tmux("kill-server")
	if err := os.Remove(c.Path("scratch")); err != nil {
		t.Fatal(err)
	}

	c.mentions(c.Handoff("restore", "nobody").Exits(1).Stderr, "impl, audit, lost")
	c.mentions(c.Handoff("restore", "--dry-run", "audit").OK(), "DRY_RUN: start audit")
	c.mentions(c.Handoff("restore").Exits(1).Stderr, "not restored: lost", "scratch does not exist", "handoff remove lost")
	c.hasLabels("impl", "the reviewer", "control")
	c.ready("audit")
	if p := c.pane("audit"); c.agent("audit").Session != session || p.Format("#{pane_width}") != p.Format("#{window_width}") {
		t.Errorf("audit is %+v, among %+v", c.agent("audit"), c.panes())
	}
	c.Handoff("remove", "lost").OK()
	c.mentions(c.Handoff("restore").OK(), "impl (stand-in) is already running")
}
