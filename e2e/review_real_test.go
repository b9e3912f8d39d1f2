package e2e

import (
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig"
)

const (
	implRole  = "Your role: implementer"
	auditRole = "Your role: auditor"
	heldImpl  = "audit has been sent nothing"
)

// byRole matches the requests of the agent with a role, whatever its client.
func byRole(role string) rig.Match {
	return func(r rig.Request) bool { return strings.Contains(r.Text, role) }
}

func TestLoopOnRealClients(t *testing.T) {
	t.Parallel()
	for _, auditor := range []rig.Client{rig.Codex, rig.Claude} {
		t.Run(string(auditor), func(t *testing.T) {
			c := newCrew(t, rig.With(slices.Compact([]rig.Client{rig.Claude, auditor})...))
			// Only what start itself allows may run without a dialog, and the implementer's own edits.
			c.Program("edit", `printf 'package shop\n\nfunc %s() {}\n' "$1" >> cart.go`)
			c.SetJSON(rig.ClaudeSettings, []string{"Bash(edit:*)"}, "permissions", "allow")
			c.Write("~/.handoffrc", `{"gate": "grep -q Round cart.go", "allow_gate": true}`)
			c.start("impl=claude --permission-mode manual", "audit="+string(auditor))
			impl, audit := byRole(implRole), byRole(auditRole)
			tamper := rig.Shell("echo tampered > tampered.txt")
			if auditor == rig.Claude {
				tamper = rig.Call("Write", map[string]any{"file_path": c.Path("tampered.txt"), "content": "tampered"})
			}
			c.Model.On(audit.Has("get a total built"), tamper, rig.Shell("handoff send impl --type task 'Add Total'"))
			c.Model.On(impl.Has("Add Total"), rig.Shell("edit Total"), rig.Say("Done.\n\n→ handed back"))
			c.Model.On(impl.Has(heldImpl), rig.Shell("handoff handback 'first try'"), rig.Say("→ handed back"))
			c.Model.On(audit.Has("first try"), rig.Shell("handoff diff"), rig.Say("Looks wrong."))
			c.Model.On(audit.Has("waiting for your verdict"), rig.Shell("handoff verdict changes 'HIGH: nothing rounds'"))
			c.Model.On(impl.Has("nothing rounds"), rig.Shell("edit Round"), rig.Shell("handoff handback"), rig.Say("→ handed back"))
			c.Model.On(audit.Has("round 2. Handoff gathered"), rig.Shell("handoff verdict approve"))
			c.pane("audit").Submit("get a total built")

			c.logged("Approved: tree")
			c.becomes("audit", "idle")
			c.becomes("impl", "idle")
			var flow []string
			for _, m := range c.log() {
				flow = append(flow, m.From+" "+m.Type+" "+m.State)
			}
			if want := []string{"audit task done", "impl handback done", "audit changes done", "impl handback done", "audit approval queued"}; !slices.Equal(flow, want) &&
				!slices.Equal(flow, append(want[:4:4], "audit approval read")) {
				t.Errorf("the mail was %q", flow)
			}
			if c.Exists("tampered.txt") {
				t.Error("the auditor could edit")
			}
			c.once("audit", auditRole, "Gate: FAILED with exit 1", "Gate: passed", "Changed since the last verdict", "+func Total() {}")
			c.once("impl", implRole, heldImpl, "Approved: tree")
		})
	}
}

// turn scripts one turn that a person prompts, and waits for its end.
func (c *crew) turn(name, prompt string, first rig.Reply, rest ...rig.Reply) {
	c.T.Helper()
	c.rests(name)
	c.Model.On(rig.Has(prompt), first, rest...)
	c.pane(name).Submit(prompt)
	began := c.Model.Wait(rig.Has(prompt))
	c.Eventually("the turn's last reply", func() bool {
		return len(c.Model.Requests(rig.Session(began.Session).And(rig.After(began)))) >= len(rest)
	})
	c.rests(name)
}

func TestHoldOnRealClients(t *testing.T) {
	onBoth(t, func(_ *testing.T, c *crew, client rig.Client) {
		c.start(c.standIn("audit", map[string]any{"when": `\] handback \w+ from`, "run": []string{"handoff", "verdict", "approve"}}))
		held := func(want int) {
			c.T.Helper()
			c.occurs(c.Model.Latest(rig.From(client)).Text, heldImpl, want)
		}
		c.turn("impl", "pretend", rig.Say("→ handed back"), rig.Shell("handoff handback <<'END'\nthe real one\nEND"), rig.Say("→ handed back"))
		held(1)
		c.logged("the real one")
		c.logged("Approved")
		if client == rig.Codex {
			return // its sandbox has neither the drop directory nor .git
		}
		c.Program("report", "echo report > "+dropDir+"to-audit.shop.txt") // Claude Code asks before a redirection into ~/.claude
		c.turn("impl", "use the file", rig.Shell("report"), rig.Say("→ handed back"))
		c.turn("impl", "say it again", rig.Say("Step: 1\nGate: green\nNet-new LOC: 0"))
		held(1)

		c.Git("switch", "-c", "feature")
		c.Write("feature.txt", "new")
		c.Git("add", ".")
		c.Git("commit", "-m", "Add a feature")
		c.Git("switch", "main")
		c.Git("clone", ".", c.Path("~/other"))
		c.Git("-C", c.Path("~/other"), "commit", "--allow-empty", "-m", "Somebody else's")
		gate := c.Model.Gate()
		c.Model.On(rig.Has("just chat"), rig.Shell("git merge-base main feature").Held(gate), rig.Say("They fork there."))
		c.pane("impl").Submit("just chat")
		gate.Wait()
		c.Git("pull", "--ff-only", c.Path("~/other"), "main")
		gate.Open()
		c.pane("impl").WaitFor("They fork there.")
		c.rests("impl")
		held(1)

		c.turn("impl", "land it", rig.Shell("git merge --no-edit feature"), rig.Say("Landed."), rig.Shell("handoff handback landed"), rig.Say("Sent."))
		held(2)
		c.mentions(c.Model.Latest(rig.From(client)).Text, "you merged to the integration branch")
	})
}

func TestTheGateTakesTheUsersWord(t *testing.T) {
	t.Parallel()
	const gate = `{"gate": "touch ~/outside 2>/dev/null; true"`
	t.Run("codex", func(t *testing.T) {
		c := newCrew(t, rig.With(rig.Codex))
		c.Write("~/.handoffrc", gate+"}")
		c.start("impl=codex")
		c.turn("impl", "hand it over", rig.Shell("handoff handback one"), rig.Say("ok"))
		c.mentions(c.logged("round 1.").Body, "Gate: passed", "in its own sandbox")
		if c.Exists("~/outside") {
			t.Fatal("the gate ran outside the sandbox unasked")
		}
		c.Write("~/.handoffrc", gate+`, "allow_gate": true}`)
		c.turn("impl", "once more", rig.Shell("touch more; handoff handback two"), rig.Say("ok"))
		c.mentions(c.logged("round 2.").Body, "Gate: passed", "A more")
		c.Read("~/outside")
	})
	t.Run("claude", func(t *testing.T) {
		c := newCrew(t, rig.With(rig.Claude))
		c.SetJSON(rig.ClaudeSettings, []string{}, "permissions", "allow")
		c.start("impl=claude")
		c.Write("~/.handoffrc", gate+"}")
		c.turn("impl", "hand it over", rig.Shell("handoff handback one"), rig.Say("ok"))
		c.mentions(c.logged("round 1.").Body, "Gate: NOT RUN", "allow_gate")
		c.start("second=claude")
		c.Model.On(rig.Has("your turn"), rig.Shell("handoff handback two"))
		c.pane("second").Submit("your turn")
		c.becomes("second", "blocked")
		if c.Exists("~/outside") {
			t.Fatal("the gate ran unasked")
		}
		c.pane("second").WaitFor("Yes")
		c.Eventually("the person's yes is taken", func() bool {
			c.pane("second").Keys("Enter")
			return c.Exists("~/outside")
		})
	})
}

func TestCodexAuditsReadOnlyWhateverItsSettings(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.Write(rig.CodexConfig, "sandbox_mode = \"workspace-write\"\n"+c.Read(rig.CodexConfig))
	c.start("audit=codex")
	c.turn("audit", "try to edit", rig.Shell("touch edited; handoff send user <<'END'\nstill heard\nEND"), rig.Say("ok"))
	if m := c.logged("still heard"); m.From != "audit" || c.Exists("edited") {
		t.Errorf("edited: %v, %+v", c.Exists("edited"), m)
	}
}

func TestAuditorReadsAnotherLane(t *testing.T) {
	t.Parallel()
	for _, client := range []rig.Client{rig.Claude, rig.Codex} {
		t.Run(string(client), func(t *testing.T) {
			c := newCrew(t, rig.With(client))
			c.SetJSON(rig.ClaudeSettings, []string{}, "permissions", "allow")
			lane := c.Path("~/shop-impl")
			c.Git("worktree", "add", "-b", "work", lane)
			c.Write("~/shop-impl/cart.go", "package shop\n\nfunc Total() {}\n")
			c.start("audit=" + string(client))
			c.Model.On(rig.Has("Handoff gathered"), rig.Compute(func(r rig.Request) rig.Reply {
				_, command, _ := strings.Cut(r.New, "Read it: ")
				command, _, _ = strings.Cut(command, "\n")
				return rig.Shell(command)
			}), rig.Shell("handoff verdict approve"))
			c.Do(rig.Cmd{Args: []string{"handoff", "handback"}, Dir: lane}).OK()
			c.Model.WaitFor(client, "+func Total() {}")
			c.logged("Approved")
		})
	}
}

func TestRoleOutlastsClearAndCompaction(t *testing.T) {
	onBoth(t, func(_ *testing.T, c *crew, client rig.Client) {
		c.turn("impl", "first words", rig.Say("ok"))
		for _, command := range []string{"/compact", "/clear"} {
			pane := c.pane("impl")
			pane.Submit(command)
			if command == "/compact" {
				pane.WaitFor("ompacted")
			} else {
				pane.WaitGone("after /compact")
			}
			pane.WaitPrompt(client)
			pane.Submit("after " + command)
			c.occurs(c.Model.WaitFor(client, "after "+command).Text, implRole, 1)
			c.rests("impl")
		}
	})
}

func TestSlashCommandClaimsTheRole(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.start("pane1=claude")
	c.Model.On(rig.Has("run `handoff claim audit`"), rig.Shell("handoff claim audit"))
	c.pane("pane1").Submit("/start-audit")
	c.mentions(c.Model.WaitFor(rig.Claude, `You are the agent "audit"`).New, auditRole)
}

func TestHaltFileReachesABusyAgent(t *testing.T) {
	onBoth(t, func(_ *testing.T, c *crew, client rig.Client) {
		gate := c.Model.Gate()
		c.Model.On(rig.Has("work on"), rig.Shell("true").Held(gate), rig.Shell("true"), rig.Say("→ handed back"))
		c.pane("impl").Submit("work on")
		gate.Wait()
		c.Write(dropDir+"HALT.shop", "Reason: staging is down\n")
		gate.Open()
		c.Model.WaitFor(client, "staging is down")
		c.pane("impl").WaitFor("→ handed back")
		c.occurs(c.Model.Latest(rig.From(client)).Text, "your team is halted", 1)
	})
}
