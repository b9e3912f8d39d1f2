package e2e

import (
	"strings"
	"testing"
)

// followPage runs a section's examples line by line with stand-ins for the clients, and lets impl come to rest after each.
func (c *crew) followPage(t *testing.T, name string) {
	t.Helper()
	standIns := strings.NewReplacer("claude", "stand-in", "codex", "stand-in")
	for line := range strings.Lines(strings.Join(examples(t, name), "")) {
		c.sh(standIns.Replace(line))
		c.reaches(c.send("impl", "there?"), "read")
		c.rests("impl")
		c.pane("impl").WaitGone("working…")
	}
}

func TestTheReviewPageRuns(t *testing.T) {
	c := newCrew(t)
	c.followPage(t, "docs/teams.md#have-one-agent-review-another")
	c.logged("Approved: tree")
}

func TestTheSuccessionPageRuns(t *testing.T) {
	c := newCrew(t)
	c.Program("claude", "exit 1") // a dry run only looks for it
	c.start("impl=stand-in")
	c.followPage(t, "docs/succession.md#from-outside")
	c.mentions(c.Handoff("chain").OK(), "S3 stand-in")

	c.send("impl", "Never touch the vendor folder.")
	c.mentions(c.shell(examples(t, "docs/succession.md#what-the-successor-gets")[0]), "Never touch the vendor folder.")
}
