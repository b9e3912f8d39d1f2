package e2e

import (
	"fmt"
	"regexp"
	"strings"
	"testing"
	"time"

	"handoff/internal/rig"
)

// setUpCompat installs pane-msg and the rest as a user would.
func (c *crew) setUpCompat() {
	c.Setenv("PATH", c.Getenv("PATH")+":"+c.Path("~/.local/bin"))
	c.Handoff("setup", "--yes", "--only", "compat").OK()
}

func (c *crew) address(name string) string {
	return c.pane(name).Format("#{session_name}:#{window_index}.#{pane_index}")
}

// inPane is a command of a shell in that pane.
func (c *crew) inPane(target string, args ...string) rig.Cmd {
	return rig.Cmd{Args: args, Env: []string{"TMUX_PANE=" + c.Tmux("display", "-p", "-t", target, "#{pane_id}"),
		"TMUX=" + c.Tmux("display", "-p", "#{socket_path},#{pid},0")}}
}

func TestPaneMsgBetweenPlainPanes(t *testing.T) {
	c := newCrew(t)
	c.setUpCompat()
	c.Tmux("new-session", "-d", "-s", "store", "sh", ";", "split-window", "sh")
	says := func(pane, want string, args ...string) {
		t.Helper()
		got := c.Do(c.inPane("store:0."+pane, append([]string{"pane-msg"}, args...)...)).Exits(0).Stdout
		if got = regexp.MustCompile(`\d{4}-\d\d-\d\dT\d\d:\d\d:\d\dZ`).ReplaceAllString(got, "TS"); got != want {
			t.Fatalf("pane-msg %q printed %q, want %q", args, got, want)
		}
	}
	says("0", "store:0.0", "whoami")
	says("0", "(no mailboxes yet)\n", "status")
	says("1", "(inbox empty)\n", "read")
	waiter := c.Start(c.inPane("store:0.1", "pane-inbox-await"))
	c.Eventually("one waits", func() bool { return c.Exists("~/.local/state/handoff/await-store:0.1.lock") })
	c.mentions(c.Run("pane-inbox-await", "store:0.1").OK(), "already waiting")
	c.mentions(c.Run("pane-inbox-await", "--timeout", "0", "store:0.0").OK(), "no mail for store:0.0 within 0s — ")
	c.mentions(c.Run("pane-inbox-await").OK(), "not inside tmux")

	c.mentions(c.Do(c.inPane("store:0.0", "pane-msg", "send", "store:0.1", "two", "--type", "task", "words", "--typo", "--ref", "4711")).OK(), "queued → store:0.1 (not nudged — ")
	c.mentions(waiter.Wait().OK(), "📨 1 unread message(s) waiting for store:0.1 — ")
	c.mentions(c.Run("pane-msg", "send", "store:0.1", "--silent", "--from", "cron", "当前\n\ttwo").OK(), "queued → store:0.1 (no send-time nudge; ")
	says("0", "store_0_1        2 unread (2 total)  (oldest 0min)\n", "status")
	c.mentions(c.Do(rig.Cmd{Args: []string{"pane-msg", "status"}, Env: []string{"PANE_MSG_STALE_MIN=0"}}).OK(), "  ⚠ STALE 0min")
	c.mentions(c.Run("pane-msg", "sweep", "--window", "0").OK(), "still unread: store:0.1 (2)")
	const mail = "── #1 [task] from store:0.0 ref=4711  TS\ntwo words --typo\n\n── #2 [note] from cron  TS\n当前\n\ttwo\n\n"
	says("0", mail, "peek", "store:0.1")
	says("1", mail, "read")
	says("1", "(no new messages)\n", "read")

	for _, wrong := range []string{"sto:0.1", "store:0.7", "store:pane1", "store"} {
		c.mentions(c.Run("pane-msg", "send", wrong, "hello").Exits(1).Stderr, "live panes: ", "store:0.0, store:0.1")
	}
	for _, args := range [][]string{{}, {"bogus"}, {"send"}, {"send", "store:0.1", "--silent"}, {"send", "store:0.1", "x", "--ref"}, {"sweep", "--window", "soon"}} {
		c.Run("pane-msg", args...).Exits(1)
	}
	if log := c.log(); len(log) != 2 || log[0].Label != "store:0.0" || log[0].State != "read" {
		t.Errorf("the log is %+v", log)
	}
}

func TestPaneMsgFindsTheAgentThatIsThereNow(t *testing.T) {
	c := newCrew(t)
	c.setUpCompat()
	c.start(c.standIn("one"), c.standIn("two"))
	first := c.address("one")
	c.mentions(c.Run("pane-msg", "send", first, "before the swap").OK(), "queued")
	c.Tmux("swap-pane", "-s", c.agent("one").Pane, "-t", c.agent("two").Pane)
	c.mentions(c.Run(c.Path("~/.claude/pane-msg"), "send", first, "--force-nudge", "after the swap").OK(), "queued")
	for body, to := range map[string]string{"before the swap": "one", "after the swap": "two"} {
		m := c.logged(body)
		if c.reaches(m, "read"); m.To != to {
			t.Errorf("%q went to %s", body, m.To)
		}
	}
	c.becomes("two", "idle")
	c.Run("pane-msg", "send", "two", "--silent", "with no sweep").OK()
	c.reaches(c.logged("with no sweep"), "read")
	c.Run("pane-msg", "send", "two", "--type", "done", "of any type").OK()
	c.reaches(c.logged("of any type"), "read")
	c.becomes("two", "idle")
	c.send("two", "in no hurry", "--silent")
	c.held(c.logged("in no hurry"), "silent")
	c.mentions(c.Run("pane-msg", "sweep").OK(), "all mail is read")
	c.mentions(c.given("two"), "in no hurry")
}

func TestPaneMsgFromCodexSandbox(t *testing.T) {
	c := newCrew(t, rig.With(rig.Codex))
	c.setUpCompat()
	c.start("impl=codex", c.standIn("peer"))
	c.Model.On(rig.Has("write to them"), rig.Shell("~/.claude/pane-msg send "+c.address("peer")+" from the sandbox"))
	c.pane("impl").Submit("write to them")
	if m := c.logged("from the sandbox"); m.From != "impl" || m.To != "peer" || m.Label != c.address("impl") {
		t.Errorf("%+v", m)
	}
}

func TestOldMailIsImportedOnceAndReachesItsPane(t *testing.T) {
	c := newCrew(t)
	c.setUpCompat()
	line := func(body string) string {
		return `{"from": "old:1.1", "to": "work:0.0", "type": "task", "ref": "7", "ts": "2026-05-04T17:30:00Z", "body": "` + body + "\"}\r\n"
	}
	const mailbox = "~/.claude/tmux-state/mailbox/work_0_0"
	inbox := "\ufeff" + line("read long ago") + line(`Gr\u00fc\u00dfe \ud83d\udce8`) + line("same") + line("same") + `{"from": "cut`
	c.Write(mailbox+".inbox.jsonl", inbox)
	c.Write(mailbox+".offset", "1")
	for name, age := range map[string]time.Duration{"fresh": 0, "expired": time.Hour} {
		c.Write(".handoff/ipc/agents/codex/inbox/msg-"+name+".json",
			fmt.Sprintf(`{"from": "cli", "to": "codex", "type": "text", "content": %q, "timestamp": %q}`, name, time.Now().Add(-age).Format(time.RFC3339)))
	}
	first := c.Handoff("setup", "--yes", "--only", "mail")
	c.mentions(first.OK(), "4 unread messages")
	c.mentions(first.Stderr, "line 5 was not imported")
	c.mentions(c.Handoff("setup", "--yes", "--only", "mail").OK(), "set up already")
	if c.Read(mailbox+".inbox.jsonl") != inbox || c.Read(mailbox+".offset") != "1" {
		t.Error("the old files were changed")
	}
	c.mentions(c.Run("pane-msg", "peek", "work:0.0").OK(), "── #1 [task] from old:1.1 ref=7  2026-05-04T17:30:00Z\nGrüße 📨\n")
	c.Run("pane-msg", "send", "work:0.0", "--force-target", "for a pane to come").OK()

	c.start(c.standIn("impl"), "--session", "work")
	c.reaches(c.logged("for a pane to come"), "read")
	var bodies []string
	for _, m := range c.log() {
		bodies = append(bodies, m.From+">"+m.To+" "+m.Body)
	}
	if got := strings.Join(bodies, "; "); got != "file>impl Grüße 📨; file>impl same; file>impl same; file>codex fresh; user>impl for a pane to come" {
		t.Errorf("the log has %s", got)
	}
}
