package e2e

import (
	"strings"
	"testing"

	"handoff/internal/rig"
)

// One session plays the implementer and then the auditor. A dialog would keep its turn from ending.
func TestAHandStartedClaudeMeetsNoNeedlessDialog(t *testing.T) {
	c := newCrew(t, rig.With(rig.Claude))
	c.SetJSON(rig.ClaudeSettings, []string{}, "permissions", "allow")
	c.Handoff("setup", "--yes").OK()
	pane := c.Open("sh", "-c", "handoff claim impl && claude")
	pane.WaitPrompt(rig.Claude)
	c.ready("impl")
	const json = `The API returns {"total": 1}`

	c.Write("cart.go", "package shop\n\nfunc Total() {}\n")
	c.turn("impl", "hand the cart over",
		rig.Shell("handoff handback <<'END'\n"+json+"\nEND"),
		rig.Shell("handoff send user '## Notes\n# "+json+"'"),
		rig.Shell("cd "+c.Path("~/shop")+"; handoff diff"),
		rig.Say("ok"))
	c.mentions(c.logged("round 1.").Body, json, "the user's latest prompts to impl", "| hand the cart over")
	c.logged("## Notes")
	c.mentions(c.toUser(), "the team has no agent audit")
	c.Model.WaitFor(rig.Claude, "+func Total() {}")

	c.Model.On(rig.Has("END_OF_NOTES"), followSkill(json))
	pane.Submit("/handoff ")
	c.Model.Wait(rig.Has("Nothing was started"))
	c.mentions(c.latestCopy(""), json)
	c.rests("impl")

	// A gate still takes the person's word, and so does the skill's command outside the skill.
	c.Write("~/.handoffrc", `{"gate": "touch ~/gate-ran"}`)
	for _, command := range []string{"handoff handback again", "handoff next --auto --notes - <<'END'\n" + json + "\nEND"} {
		prompt := "now try " + strings.Fields(command)[1]
		c.Model.On(rig.Has(prompt), rig.Shell(command))
		pane.Submit(prompt)
		pane.Dismiss("Do you want to proceed?")
		pane.WaitPrompt(rig.Claude)
	}
	if c.Exists("~/gate-ran") {
		t.Error("the gate ran unasked")
	}
}
