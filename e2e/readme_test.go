package e2e

import (
	"slices"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// The person runs the README's commands as they stand, and answers only what the clients ask of their own accord.
func TestTheReadmesJobFromAFreshHome(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude, rig.Codex), rig.Newcomer, rig.Dark)
	const task = "Add discount codes to the cart"
	impl, audit := rig.From(rig.Claude), rig.From(rig.Codex)
	c.Model.On(impl.Has(task),
		rig.Call("Write", arguments{"file_path": c.Path("cart.go"), "content": "package shop\n\nfunc Discount() {}\n"}),
		rig.Shell("handoff handback 'Discount is in cart.go'"), rig.Say("→ handed back"))
	c.Model.On(audit.Has("Discount is in cart.go"), rig.Shell("handoff diff"), rig.Shell("handoff verdict approve"), rig.Say("Approved."))

	ran := c.Run("sh", "-ec", examples(t, "README.md#run-a-team-yourself")[0]).Exits(0)
	c.mentions(ran.Stderr, "whether you trust this folder", "handoff attach impl", "handoff attach audit")

	person := c.Terminal(rig.Cmd{Args: []string{"handoff", "attach", "audit"}})
	person.Choose("Trust and continue")
	c.pane("audit").AcceptHookReview()
	c.Handoff("focus", "impl").OK()
	person.Choose("Yes, I trust this folder")
	person.WaitFor("Do you want to create cart.go?")
	person.Choose("1. Yes")

	told := c.logged("Your task is done and approved")
	c.rests("impl")
	c.rests("audit")
	c.mentions(c.Model.Latest(audit).Text, task, "+func Discount() {}")
	var flow []string
	for _, m := range c.log() {
		flow = append(flow, m.From+">"+m.To+" "+m.Type)
		if m.Type == "task" && m.State != "done" {
			t.Errorf("the task is %s", m.State)
		}
	}
	slices.Sort(flow)
	if want := []string{"audit>impl approval", "audit>user approval", "impl>audit handback", "user>impl task"}; !slices.Equal(flow, want) {
		t.Errorf("the mail was %q, want %q", flow, want)
	}
	c.mentions(c.Handoff("inbox").OK(), told.ID, task)
	for _, name := range []string{"impl", "audit"} {
		if a := c.agent(name); a.State != "idle" || a.Owes != 0 {
			t.Errorf("at the end %s is %+v", name, a)
		}
	}

	for _, command := range []string{"handoff export --token-budget 4000", "handoff decide 'Use SQLite' -c 'One file, no server'", "handoff top"} {
		if !strings.Contains(page(t, rig.Source("README.md")), "`"+command+"`") {
			t.Errorf("the README no longer has `%s`", command)
		}
		c.Run("sh", "-ec", command).OK()
	}
}
