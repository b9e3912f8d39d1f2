package e2e

import (
	"testing"

	"handoff/internal/rig"
)

// One test, since these clients are slow to start: the roles, both holds, and then /handoff.
func TestGeminiImplementsAndCopilotAudits(t *testing.T) {
	c := newCrew(t, rig.With(rig.Gemini, rig.Copilot))
	c.Handoff("setup", "--yes").OK()
	c.start("impl=gemini --yolo", "audit=copilot --allow-all")
	impl, audit := rig.From(rig.Gemini).And(byRole(implRole)), rig.From(rig.Copilot).And(byRole(auditRole))
	c.Model.On(impl.Has("Add Total"), rig.Shell("echo total > cart.txt"), rig.Say("→ handed back"))
	c.Model.On(impl.Has(heldImpl), rig.Shell("handoff handback 'first try'"), rig.Say("→ handed back"))
	c.Model.On(audit.Has("first try"), rig.Say("Looks fine."))
	c.Model.On(audit.Has("waiting for your verdict"), rig.Shell("handoff verdict approve"))
	c.send("impl", "Add Total")
	if m := c.logged("Approved: tree"); m.From != "audit" || m.To != "impl" {
		t.Errorf("the approval is %+v", m)
	}

	c.becomes("impl", "idle")
	c.Model.On(rig.Has("mind the cents"), followSkill("Round half up", "$ARGUMENTS", "mind the cents"))
	c.prompt(c.pane("impl"), "/handoff mind the cents")
	c.Model.Wait(rig.Has("Nothing was started").Has("Round half up"))
	holds(t, "the document", c.latestCopy(""), "## User Instructions\n\nmind the cents\n")
	lacks(t, "the document", c.latestCopy(""), "last asked for")
}
