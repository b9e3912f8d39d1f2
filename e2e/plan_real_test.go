package e2e

import (
	"testing"

	"handoff/internal/rig"
)

func TestARealClientDraftsAPlan(t *testing.T) {
	onEachWorker(t, func(t *testing.T, c cartRun, client rig.Client) {
		const plan = "Prices are in cents.\n\n- [ ] Add the table (id: table)\n- [ ] Add the form (after: table)\n  check: go test ./form"
		c.Model.On(rig.Has("Draft a plan"),
			rig.Shell("echo spoilt > spoilt.txt"), rig.Shell("handoff send user --type question 'Which currency?'"), rig.Say("I have asked"))
		c.Model.On(rig.Has("Euros only"), rig.Shell("handoff handback '- [ ] Add the form (after: table)'"))
		c.Model.On(rig.Has("which is an unknown name"), rig.Shell("handoff handback '"+plan+"'"), rig.Say("It is handed back"))

		person := c.Terminal(rig.Cmd{Args: []string{"handoff", "plan", "Add coupons", "--client", string(client)}})
		person.WaitFor("planner asks: Which currency?")
		person.Submit("Euros only")
		person.WaitFor("Wrote PLAN.md, with 2 tasks")
		c.wantFile("PLAN.md", plan)
		if c.Exists("spoilt.txt") || len(c.storedTeam()) > 0 || c.rows("tasks") > 0 {
			t.Errorf("the planner has left a file, an agent or a task: %s", c.Git("status", "--short"))
		}
		c.mentions(c.Handoff("plan", "Add coupons").Exits(1).Stderr, "overwrites no file")
	})
}
