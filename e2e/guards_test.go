package e2e

import (
	"strings"
	"testing"

	"handoff/internal/rig"
)

func TestNotificationsAndLogsAreClearedOfSecrets(t *testing.T) {
	c := newCrew(t)
	c.Write("~/.handoffrc", `{"notifications": {"command": "echo \"$1 $2 $HANDOFF_TEXT\" >>~/notes"}}`)
	const secret = "Tr7" + "kQ2xW9mZ4bV6n"
	c.start(c.standIn("impl"))
	// The first would be cut in the middle of its secret.
	c.send("user", "first "+strings.Repeat("word ", 35)+"gh"+"p_"+secret+secret+"aB3d")
	c.send("user", "second \x1b[1mDB_PASSWORD\x1b[0m="+secret)
	c.Handoff("halt", "third API_TOKEN="+secret).OK()
	for _, text := range []string{"first", "second", "third"} {
		c.notified(text)
	}
	log := "~/.local/state/handoff/courier.log"
	c.Eventually("the log has the halt", func() bool { return strings.Contains(c.Read(log), "third") })
	if shown := c.Read("~/notes") + c.Read(log); strings.Contains(shown, secret[:6]) {
		t.Errorf("the secret is in\n%s", shown)
	}
}

func TestASummaryImportsNoFileIntoAClient(t *testing.T) {
	onEach(t, func(t *testing.T, c *crew, client rig.Client) {
		file := map[rig.Client]string{rig.Claude: "CLAUDE.md", rig.Gemini: "GEMINI.md"}[client]
		c.Write(".gitignore", "private.txt\n")
		c.Write("private.txt", "kept from the model")
		c.Write(file, "The brief is in @./HANDOFF.md today.\n")
		const summary = "Moved to @./private.txt now, see **@./private.txt** and `x`@./private.txt too\n\n- @private.txt"
		c.Handoff("export", "-m", "In the brief: "+summary).OK()
		c.Handoff("export", "--format", "claude", "-o", file, "-m", "In the section: "+summary).OK()
		c.prompt(c.byHand(client), "go on")
		sent := string(c.Model.Wait(rig.Has("go on")).Raw)
		if c.mentions(sent, "In the brief", "In the section"); strings.Contains(sent, "kept from the model") {
			t.Error("the client sent the file to the model")
		}
	}, rig.Claude, rig.Gemini)
}

func TestUninstallEndsEveryWatcher(t *testing.T) {
	c := newCrew(t)
	c.Write("~/other/a.txt", "a")
	for _, dir := range []string{".", c.Path("~/other")} {
		c.Handoff("init", "--dir", dir).OK()
		c.Handoff("watch", "--dir", dir).OK()
	}
	c.mentions(c.Handoff("uninstall", "--dry-run").OK(), "~/other", "~/shop")
	c.mentions(c.Handoff("watch", "--status").OK(), "Watcher running")
	c.Handoff("uninstall", "--yes").OK()
	for _, dir := range []string{".", c.Path("~/other")} {
		c.mentions(c.Handoff("watch", "--status", "--dir", dir).OK(), "No watcher")
	}
}
