package e2e

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// typeOut runs a block line by line, as a person does who lets the agents come to rest. Stand-ins play the clients.
func (c *crew) typeOut(block string) {
	c.T.Helper()
	for line := range strings.Lines(regexp.MustCompile(`\b(claude|codex)\b`).ReplaceAllString(block, "stand-in")) {
		c.Run("sh", "-ec", line).OK()
		c.Eventually("the agents rest", func() bool {
			asked := slices.ContainsFunc(c.log(), func(m message) bool { return m.Type == "task" && m.State != "done" })
			return !asked && !slices.ContainsFunc(c.storedTeam(), func(a agent) bool { return a.State != "idle" && a.State != "gone" })
		})
	}
}

func TestTheLanesPageRuns(t *testing.T) {
	c := newCrew(t)
	c.Program("gh", "exit 1")
	ann := c.standIn("ann", map[string]any{"when": `task (\w+) from`,
		"run": []string{"sh", "-c", "echo code > coupon && handoff lane commit -m 'Add it' && handoff reply $1 Done"}})
	for _, block := range examples(t, "docs/teams.md#give-each-agent-a-worktree") {
		c.typeOut(strings.Replace(block, "ann=claude", `"`+ann+`"`, 1))
	}
	if !c.Exists("coupon") || !c.Exists("~/shop_cy/coupon") || c.Exists("~/shop_ann") {
		t.Errorf("the lanes are %+v", c.lanes())
	}
}

func TestTheTeamsPageRuns(t *testing.T) {
	c := newCrew(t)
	c.Program("claude", `echo "up with: $*"; exec cat`)
	for _, block := range examples(t, "docs/teams.md#start-a-team") {
		if !strings.HasPrefix(block, "handoff run") {
			c.typeOut(block)
			continue
		}
		c.Terminal(rig.Cmd{Args: []string{"sh", "-ec", block}}).WaitFor("up with:")
	}
	c.hasLabels("impl", "audit", "control")
}

func TestTheTerminalsPageRuns(t *testing.T) {
	c := newCrew(t)
	c.Program("make", `echo "made the $1"`)
	server := c.shellPane()
	c.Handoff("name", "server", "--pane", server.ID).OK()
	for _, block := range examples(t, "docs/teams.md#type-into-other-panes") {
		c.Run("sh", "-ec", block).OK()
	}
	server.WaitFor("made the test")
}
