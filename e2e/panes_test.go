package e2e

import (
	"regexp"
	"strings"
	"testing"

	"handoff/internal/rig"
)

func TestAddFocusLayoutAndLabels(t *testing.T) {
	c := newCrew(t)
	c.mentions(c.Handoff("list").Exits(1).Stderr, "[E401]")
	c.start("impl=stand-in")
	c.mentions(c.Handoff("layout", "diagonal").Exits(1).Stderr, "[E602]", "horizontal")
	c.Handoff("layout", "horizontal").OK()
	c.mentions(c.Handoff("add", "audit=stand-in").OK(), "Added audit to workspace.")
	c.mentions(c.Handoff("add", "audit=stand-in").Exits(1).Stderr, "[E403]", "already running")
	c.ready("audit")
	audit := c.pane("audit")
	if audit.Format("#{pane_at_top}#{pane_at_bottom}#{pane_active}") != "110" {
		t.Errorf("the new pane is out of line, or took the focus: %+v", c.panes())
	}
	if out := c.Handoff("focus", "AUDIT").OK(); out != "" || audit.Format("#{pane_active}") != "1" {
		t.Errorf("focus said %q; the panes are %+v", out, c.panes())
	}
	c.mentions(c.Handoff("focus", "nobody").Exits(1).Stderr, "[E403]", "(impl)")
	if table := c.Handoff("list").OK(); !regexp.MustCompile(audit.ID + ` +audit +stand-in +audit +idle `).MatchString(table) {
		t.Errorf("list says:\n%s", table)
	}

	control, label := c.labelled("control"), "-#{pane_id} 店 $(id);"
	c.atShell(control)
	control.Type("handoff name server; printf '\\033]2;stolen\\007'; handoff bridge id\r")
	control.WaitFor(control.ID + " (server)")
	c.Handoff("name", "--pane", audit.ID, "--", label).OK()
	c.mentions(c.Handoff("name", "two\nlines", "-p", "impl").Exits(1).Stderr, "invalid label")
	c.mentions(c.Handoff("name", "here").Exits(1).Stderr, "not a pane")
	c.hasLabels("impl", label, "server")
	c.mentions(control.Format("#{pane_title} #{E:pane-border-format}"), "stolen", "server")
	c.reaches(c.send("audit", "the name stays"), "read")

	c.Tmux("set-option", "-pu", "-t", audit.ID, "@handoff_label")
	c.Tmux("set-option", "-w", "-t", audit.ID, "pane-border-status", "off")
	c.mentions(c.Handoff("relabel").OK(), "3")
	c.hasLabels("impl", label, "server")
	c.mentions(audit.Format("#{pane-border-status} #{pane_title}"), "top "+label)
}

func TestRemoveLosesNothing(t *testing.T) {
	c := newCrew(t)
	c.start("--worktrees", "api=stand-in", "web=stand-in", c.standIn("slow", map[string]any{"when": "work", "run": []string{"sleep", "1000"}}))
	c.Write("~/shop_api/cart.go", "package cart\n")
	c.mentions(c.Handoff("remove", "api").Exits(1).Stderr, "cart.go", "--force")
	server := c.Start(rig.Cmd{Args: []string{"sleep", "1000"}, Dir: "~/shop_web"})
	c.mentions(c.Handoff("remove", "web").Exits(1).Stderr, "running there: sleep (pid")
	c.reaches(c.send("slow", "work"), "read")
	c.mentions(c.Handoff("remove", "slow").Exits(1).Stderr, "in the middle of a turn")
	c.mentions(c.Handoff("remove", "nobody").Exits(1).Stderr, "[E403]", "api, web, slow")
	c.hasLabels("api", "web", "slow", "control")

	var removed struct{ Lane struct{ Restore string } }
	c.Handoff("remove", "api", "--force", "--json").JSON(&removed)
	if c.Exists("~/shop_api") || c.agent("api").Name != "" {
		t.Error("api is still there")
	}
	c.Run("sh", "-c", removed.Lane.Restore).OK()
	c.mentions(c.Read("~/shop_api/cart.go"), "package cart")

	c.send("web", "for later", "--silent")
	c.mentions(c.Handoff("remove", "web", "--keep-lane").Exits(0).Stderr, "unread mail (1)")
	c.mentions(c.Handoff("remove", "slow", "--force").OK(), "Removed slow from workspace.", "Closed the lane slow")
	c.hasLabels("control")
	if server.Done() || !c.Exists("~/shop_web/README.md") {
		t.Error("web's lane, or what ran there, was not kept")
	}
	c.Handoff("add", "web=stand-in").OK()
	c.reaches(c.send("web", "welcome back"), "read")
	c.mentions(c.given("web"), "for later")
}

func TestRemoveEndsOnlyWhatIsTheAgents(t *testing.T) {
	c := newCrew(t)
	c.Program("polite", `while printf '> '; read -r line; do [ "$line" = /quit ] && touch ~/quit && exit; done`)
	c.Write("~/.handoffrc", `{"agents": {"polite": {"command": "polite", "exitCommand": "/quit"}}}`)
	c.start("polite", "left=stand-in", "boss=stand-in")
	c.Handoff("remove", "polite").OK()
	if !c.Exists("~/quit") {
		t.Error("the exit command was not typed")
	}

	left := c.pane("left")
	left.Submit("/exit")
	c.atShell(left)
	left.Type("echo edit$((1+1)); cat\r")
	left.WaitFor("edit2")
	c.Handoff("remove", "left").OK()

	own := c.Open("bash")
	c.atShell(own)
	own.Type("handoff run guest=stand-in\r")
	c.ready("guest")
	c.Handoff("remove", "guest").OK()
	c.hasLabels("boss", "control", "", "")
	c.mentions(left.Format("#{pane_current_command}")+own.Format("#{pane_current_command}"), "catbash")
}

func TestBridgeIsRawButGuarded(t *testing.T) {
	c := newCrew(t)
	c.mentions(c.Handoff("bridge", "doctor").Exits(1).Stdout, "✗ no tmux server")
	c.start("impl=stand-in")
	control := c.labelled("control")
	c.atShell(control)
	if list := c.Handoff("bridge", "list").OK(); !regexp.MustCompile(`^%\d+ \| impl \| stand-in \| \d+x\d+ \| idle\n%\d+ \| control \| bash \| \d+x\d+ \| active$`).MatchString(list) {
		t.Errorf("bridge list says:\n%s", list)
	}
	if out := c.Handoff("bridge", "doctor").OK(); strings.Count(out, "✓") != 5 {
		t.Errorf("bridge doctor says:\n%s", out)
	}

	c.mentions(c.Handoff("bridge", "type", "control", "--guard", "touch unseen").Exits(1).Stderr, "[E404]")
	c.Handoff("bridge", "read", "impl").OK()
	c.Handoff("bridge", "keys", "control", "--guard", "enter").Exits(1)
	c.Handoff("bridge", "read", "control").OK()
	c.Handoff("bridge", "type", "control", "--guard", "wrong").OK()
	c.Handoff("bridge", "keys", "control", "--guard", "Ctrl + U").OK()
	c.Handoff("bridge", "type", "bash", "--guard", "seq", "200;", "echo", "Enter", "'#{pane_id}'", ";").OK()
	c.Handoff("bridge", "keys", control.ID, "RETURN").OK()
	c.Eventually("the last lines", func() bool { return c.Handoff("bridge", "read", "control", "3").OK() == "200\nEnter #{pane_id}\n$" })
	if lines := strings.Split(c.Handoff("bridge", "read", "control", "102").OK(), "\n"); len(lines) != 102 || lines[0] != "101" || c.Exists("unseen") {
		t.Errorf("read gave %q", lines)
	}
	c.mentions(c.Handoff("bridge", "read", "control", "many").Exits(1).Stderr, "not a number")

	c.Handoff("bridge", "name", "impl", "twin").OK()
	c.Handoff("bridge", "name", "control", "twin").OK()
	c.mentions(c.Handoff("bridge", "keys", "twin", "enter").Exits(1).Stderr, "may be any of")
	c.Tmux("set-option", "-w", "-t", control.ID, "synchronize-panes", "on")
	c.mentions(c.Handoff("bridge", "keys", control.ID, "enter").Exits(1).Stderr, "synchronized")
}

func TestBridgeSpawnSplitsTheCallersPane(t *testing.T) {
	c := newCrew(t)
	c.mentions(c.Handoff("bridge", "spawn", "stand-in").Exits(1).Stderr, "no tmux or iTerm2 pane")
	own := c.Open("bash")
	c.atShell(own)
	own.Type("handoff bridge spawn audit=stand-in --vertical > ~/id.tmp && mv ~/id.tmp ~/id\r")
	c.Eventually("the new pane's id", func() bool { return c.Exists("~/id") })
	c.ready("audit")
	audit := c.labelled("audit")
	if c.Read("~/id") != audit.ID+"\n" || audit.Format("#{window_id} #{pane_at_left}#{pane_at_top}#{pane_active}") != own.Format("#{window_id}")+" 100" {
		t.Errorf("spawn printed %q, and the panes are %+v", c.Read("~/id"), c.panes())
	}
	c.mentions(c.Handoff("bridge", "spawn", "audit=stand-in").Exits(1).Stderr, "live agent")
	c.mentions(c.Handoff("bridge", "spawn", "nonesuch").Exits(1).Stderr, "[E701]")
}

func TestBridgeMessageIsMail(t *testing.T) {
	c := newCrew(t)
	c.start("impl=stand-in")
	shell := c.Open("bash")
	c.Handoff("bridge", "name", "impl", "builder").OK()
	for _, target := range []string{"impl", "builder", c.agent("impl").Pane, "stand-in"} {
		if out := c.Handoff("bridge", "message", target, "--from", "ci", "/exit", "by", target).OK(); out != "" {
			t.Errorf("message said %q", out)
		}
		m := c.logged("/exit by " + target)
		if c.reaches(m, "read"); m.To != "impl" || m.Label != "ci" {
			t.Errorf("it was sent as %+v", m)
		}
	}
	c.mentions(c.Handoff("bridge", "message", shell.ID, "touch x").Exits(1).Stderr, "never typed into a shell")
	c.Handoff("bridge", "message", "control", "for the person").OK()
	c.mentions(c.Handoff("inbox").OK(), "for the person")
}

func TestBridgeMailLeavesCodexsSandbox(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.start("audit=codex", "impl=stand-in")
	c.Model.On(rig.Has("say hello"), rig.Shell("handoff bridge message "+c.agent("impl").Pane+" hello from the box && handoff bridge inbox"))
	c.send("audit", "say hello")
	c.Model.Wait(rig.Has("No messages."))
	if m := c.logged("hello from the box"); m.From != "audit" || m.To != "impl" {
		t.Errorf("it was sent as %+v", m)
	}
}

func TestAnAgentsPaneTakesNoLabelThatStartGoesBy(t *testing.T) {
	c := newCrew(t)
	c.start("api=stand-in", "web=stand-in")
	c.Handoff("name", "shop front", "--pane", "web").OK()
	for _, label := range []string{"control", "WEB", "shop front"} {
		c.mentions(c.Handoff("name", label, "--pane", "api").Exits(1).Stderr, "another pane")
	}
	c.Handoff("name", "web", "--pane", "web").OK()
}
