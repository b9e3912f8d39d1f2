package e2e

import (
	"fmt"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// followRun runs an example of `do` to its end. Stand-ins play the clients: a worker writes a file that is named
// after its task, and a reviewer approves. The settings stand for the person, who says yes and waits.
func (c *crew) followRun(block string) string {
	c.T.Helper()
	c.Program("make", "true")
	c.Program("go", "true")
	// In a rule, $$ stands for the shell's $.
	const work = `if [ ! -e "$$HANDOFF_TASK" ]; then echo code >"$$HANDOFF_TASK"; handoff handback 'It is written.'; fi`
	standInFor := func(client string) string {
		return strings.TrimPrefix(c.standIn(client,
			rule{"when": "handoff handback", "run": []string{"sh", "-c", work}},
			rule{"when": "Review the task", "run": []string{"handoff", "verdict", "approve"}}), client+"=")
	}
	claude, codex := standInFor("claude"), standInFor("codex")
	c.Write("~/.handoffrc", fmt.Sprintf(`{"tasks": {"yes": true, "wait": true, "client": %q}}`, claude))
	block = strings.NewReplacer("claude", `"`+claude+`"`, "codex", `"`+codex+`"`).Replace(block)
	return c.shell(block)
}

func TestTheReadmesFirstCommandLandsItsTask(t *testing.T) {
	c := newCrew(t)
	c.mentions(c.followRun(examples(t, "README.md#handoff")[0]), "Landed since you last looked")
	c.mentions(c.Git("log", "-1", "main"), "Add discount codes to the cart", "Verdict: ")
}

func TestTheTasksPageRuns(t *testing.T) {
	rig.Slow(t)
	c := newCrew(t)
	c.Write("PLAN.md", fenced(page(t, rig.Source("docs/tasks.md")), "markdown")[0])
	c.followRun(examples(t, "docs/tasks.md#start-the-run")[0])
	c.mentions(c.Git("ls-tree", "--name-only", "main"), "table", "form")

	morning := c.shell(examples(t, "docs/tasks.md#the-morning-after")[0])
	c.mentions(morning, "Landed since you last looked", "It is written.", "+code")
	if c.Exists("form") || !c.Exists("table") {
		t.Errorf("after the revert, main has:\n%s", c.Git("ls-tree", "--name-only", "main"))
	}
}
