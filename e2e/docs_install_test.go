package e2e

import "testing"

// TestThePlugin runs the section's other block.
func TestTheInstallPageRuns(t *testing.T) {
	c := newCrew(t)
	c.Program("claude", "echo 2.0.0")
	before := c.snapshot()
	c.mentions(c.shell(examples(t, "docs/clients.md#setup")[0]), "audit has approved them", "its hooks are in ~/.claude/settings.json")
	c.Handoff("uninstall", "--yes").OK()
	c.shell("rm -r ~/.claude/handoff; rmdir ~/.claude") // the switches, which are kept with the mail
	c.unchanged(before)
}
