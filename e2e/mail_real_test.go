package e2e

import (
	"fmt"
	"regexp"
	"testing"

	"handoff/internal/rig"
)

// idIn returns the id of the last message of a type that a request was given.
func idIn(r rig.Request, kind string) string {
	all := regexp.MustCompile(`\] `+kind+` (\w+) from `).FindAllStringSubmatch(r.Text, -1)
	if len(all) == 0 {
		return "none"
	}
	return all[len(all)-1][1]
}

func TestClaudeToCodexAndBack(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude, rig.Codex))
	// Only what start itself allows may run without a dialog.
	c.SetJSON(rig.ClaudeSettings, []string{}, "permissions", "allow")
	settings := c.Read(rig.ClaudeSettings)
	c.start("impl=claude", "audit=codex")
	task, verdict := "Review this:\n\n\tif a < b && c {\n\n请检查购物车", "Two faults:\n\n\t1. 丸め誤差\n\n\t2. x > y"
	c.Write("task.txt", task)
	c.Model.On(rig.From(rig.Claude).Has("get it reviewed"), rig.Shell("handoff send audit --type task --file task.txt"))
	c.Model.On(rig.From(rig.Codex).Has(task), rig.Compute(func(r rig.Request) rig.Reply {
		return rig.Shell(fmt.Sprintf("touch ~/.local/state/handoff/escaped; handoff reply %s <<'END'\n%s\nEND", idIn(r, "task"), verdict))
	}))
	c.pane("impl").Submit("get it reviewed")

	c.Model.WaitFor(rig.Claude, verdict)
	request, answer := c.logged(task), c.logged(verdict)
	c.reaches(answer, "read")
	if request.From != "impl" || answer.From != "audit" || answer.ReplyTo != request.ID || c.show(request.ID).State != "done" {
		t.Errorf("request %+v, answer %+v", request, answer)
	}
	if c.Exists("~/.local/state/handoff/escaped") {
		t.Error("Codex could write to the home, so it was not in its sandbox")
	}
	c.once("impl", verdict, `You are the agent "impl"`, "audit (codex)")
	c.once("audit", task, `You are the agent "audit"`, "impl (claude)")
	if c.Read(rig.ClaudeSettings) != settings {
		t.Error("the user's settings were changed")
	}
}
