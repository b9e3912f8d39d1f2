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
