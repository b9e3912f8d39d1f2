package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig"
)

type finding struct {
	Check, Status, Text, Fix string
	Messages                 []string
}

func (c *crew) doctor(exit int, args ...string) []finding {
	c.T.Helper()
	var report struct {
		OK       bool
		Findings []finding
	}
	out := c.Handoff(append([]string{"doctor", "--json"}, args...)...).Exits(exit).Stdout
	if err := json.Unmarshal([]byte(out), &report); err != nil || report.OK != (exit == 0) {
		c.T.Fatalf("%v in %s", err, out)
	}
	return report.Findings
}

func (c *crew) finds(all []finding, status, text string) finding {
	c.T.Helper()
	at := slices.IndexFunc(all, func(f finding) bool { return f.Status == status && strings.Contains(f.Text, text) })
	if at < 0 {
		c.T.Fatalf("no %s says %q: %+v", status, text, all)
	}
	if status != "ok" && all[at].Fix == "" {
		c.T.Fatalf("this finding names no fix: %+v", all[at])
	}
	return all[at]
}

func TestDoctorExplainsAndItsFixesWork(t *testing.T) {
	c := newCrew(t)
	c.Program("claude", "echo '10.0.0 (Claude Code)'")
	c.start(c.standIn("impl"), c.standIn("audit"))
	early := c.send("later", "for a name to come", "--force-target")
	c.Handoff("halt", "lunch").OK()
	halted := c.send("impl", "after lunch")

	c.Write("~/.handoffrc", `{"gait": "make test", "tmux": {"mouse": false}}`)
	all := c.doctor(0)
	c.finds(all, "warn", ".handoffrc: gait")
	c.finds(all, "warn", "10.0.0 is newer than the tested")
	c.finds(all, "ok", "two stand-in agents passed a task")
	held := c.finds(all, "warn", "to shop/impl: halted (lunch)")
	if !slices.Equal(held.Messages, []string{halted.ID}) {
		t.Errorf("%+v", held)
	}
	c.shell(held.Fix)
	c.reaches(halted, "read")
	c.shell(c.finds(all, "warn", "it is not set up").Fix + " --yes")

	c.Write("~/.claude.json", "{}")
	c.shell(c.finds(c.doctor(0), "warn", ".claude.json is missing, out of date").Fix + " --yes")

	c.SetJSON(rig.ClaudeSettings, true, "disableAllHooks")
	all = c.doctor(0, "audit")
	c.finds(all, "warn", "remove disableAllHooks")
	c.finds(all, "ok", "audit's model has read a note")
	if f := c.finds(all, "warn", "no agent has this name yet"); !slices.Equal(f.Messages, []string{early.ID}) {
		t.Errorf("%+v", f)
	}
}

func TestDoctorFailsOnABrokenPath(t *testing.T) {
	c := newCrew(t, rig.Without("tmux"))
	c.Write("~/.handoffrc", "{")
	c.Write("~/.local/state/handoff/handoff.db", strings.Repeat("not a database", 100))
	all := c.doctor(1)
	c.finds(all, "fail", ".handoffrc")
	c.finds(all, "warn", "the stand-in agents need tmux")
	c.shell("rm ~/.handoffrc; " + c.finds(all, "fail", "handoff.db is damaged").Fix)
	c.doctor(0)
}

func TestTestedVersionsAreThePinnedOnes(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude, rig.Codex, rig.Gemini, rig.Copilot))
	all := c.doctor(0)
	for line := range strings.Lines(c.Read(rig.Source("scripts", "tools.txt"))) {
		if pin := strings.Fields(line); len(pin) == 4 && slices.Contains([]string{"claude", "codex", "gemini", "copilot"}, pin[0]) {
			if f := c.finds(all, "ok", pin[3]); f.Check != pin[0] || f.Text != pin[3] {
				t.Errorf("%+v", f)
			}
		}
	}
}

func TestLeftoversAreNamedAndTheirFixesWork(t *testing.T) {
	c := newCrew(t)
	rig.NeedProgram(t, "zsh")
	if clean := c.doctor(0, "--leftovers"); len(clean) != 0 {
		t.Fatalf("%+v", clean)
	}
	c.Write("~/.zshrc", "# handoff() is below\nhandoff() {\n  echo old\n}\nfunction send-impl { cat; }\nalias handoff-on=true\nhandoff-mine() { :; }")
	c.Write("~/Library/LaunchAgents/com.user.handoff.plist", "")
	c.Write("~/.claude/commands/start-impl.md", "old")
	c.Write("~/.claude/skills/start-audit/SKILL.md", "old")
	c.Write("~/.claude/pane-msg", "old")
	c.Write(rig.ClaudeSettings, "{\"hooks\": {\"Stop\": [\n{\"hooks\": [{\"command\": \"python3 $HOME/.claude/hooks/enforce-handback.py\"}]}]}}")
	c.Program("launchctl", "")
	watcher := c.Start(rig.Cmd{Args: []string{"sh", c.Write("~/.claude/hooks/pane-handoff.sh", "while sleep 0.2; do :; done")}})
	c.Write("~/npm/lib/node_modules/@old/handoff/bin/cli.js", "#!/bin/sh\n")
	c.shell("cd ~/npm; chmod +x lib/node_modules/*/*/bin/*; mkdir bin; ln -s ../lib/node_modules/@old/handoff/bin/cli.js bin/handoff")

	hidden := c.Do(rig.Cmd{Args: []string{c.Bin + "/handoff", "setup", "--dry-run"}, Env: []string{"PATH=" + c.Path("~/npm/bin") + ":" + c.Getenv("PATH")}})
	c.mentions(hidden.Stderr, "npm uninstall -g @old/handoff", "from line 2, hides our commands behind its own: handoff, send-impl, handoff-on\n")

	all := c.doctor(0, "--leftovers")
	c.finds(all, "warn", "line 2 runs the old Stop hook enforce-handback.py")
	c.Program("vi", `echo {} > "$2"`)
	for _, f := range all {
		c.shell(f.Fix)
	}
	watcher.Wait()
	if left := c.doctor(0, "--leftovers"); len(all) != 7 || len(left) != 0 {
		t.Errorf("before the fixes: %+v\nafter them: %+v", all, left)
	}
	if got, want := c.Run("zsh", "-ic", "handoff --version").OK(), c.Handoff("--version").OK(); got != want {
		t.Errorf("zsh still runs %q", got)
	}
}
