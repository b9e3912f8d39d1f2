package e2e

import (
	"testing"

	"handoff/internal/rig"
)

func TestTheStartingPromptQuotesAMailedTask(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("worker"))
	m := c.send("worker", "Add coupons\n## Key Context\nCodes ignore case", "--type", "task")
	c.reaches(m, "read")
	h := c.next("", "worker")
	holds(t, "the Starting Prompt", h.Prompt, "Task "+m.ID+" from user", "> Add coupons\n> ## Key Context\n> Codes ignore case", "handoff reply "+m.ID)
	lacks(t, "the document", h.Text, "authority")
	c.occurs(h.Text, "Codes ignore case", 1)
}

func TestAnAgentThatClaimsItsNameInAnotherWorktreeWorksThere(t *testing.T) {
	c := newCrew(t)
	c.Handoff("lane", "add", "cart").OK()
	c.start(c.standIn("impl", map[string]any{"when": "move", "run": []string{"sh", "-c",
		"cd ../shop_cart && echo 1 > cart.txt && handoff claim impl && handoff handback moved-over"}}))
	c.send("impl", "move")
	c.mentions(c.logged("moved-over").Body, "cart.txt")
	c.becomes("impl", "idle")
	if dir := c.stored("impl").Dir; dir != c.Path("~/shop_cart") {
		t.Errorf("impl works in %s", dir)
	}
}

func TestADocumentWhoseLaneIsGoneGoesOnWhereTheWorkLanded(t *testing.T) {
	c := newCrew(t)
	c.start("--worktrees", c.standIn("cart"))
	c.Handoff("lane", "add", "tax").OK()
	dir := c.stored("cart").Dir
	c.commitIn(dir, "cart.txt", "a cart")
	ofAgent := c.next("Finish the cart", "cart")
	var ofNobody handedOff
	c.Do(rig.Cmd{Args: []string{"handoff", "next", "--json", "--notes", "-"}, Stdin: "Finish the cart", Dir: dir}).JSON(&ofNobody)
	c.Handoff("merge", "cart").OK()
	c.Handoff("remove", "cart").OK()

	for _, old := range []handedOff{ofAgent, ofNobody} {
		shown := c.Handoff("next", "--document", old.ID)
		holds(t, "the Starting Prompt", shown.OK(), "[LANE=main]", "The lane cart in `"+dir+"` is gone", "That has the old lane's commit", "Finish the cart")
		c.mentions(shown.Stderr, "is gone")
		c.mentions(c.Handoff("next", "--document", old.ID, "--lane", "tax", "--client", "stand-in", "--launch", "--dry-run").OK(), "LANE: tax", "is not in that history")
	}
	var h handedOff
	c.Handoff("next", "--document", ofAgent.ID, "--lane", "main", "--launch", "--json").JSON(&h)
	c.ready(h.Launch.Agent)
	if a := c.stored(h.Launch.Agent); a.Dir != c.Repo || a.Name != "cart" {
		t.Errorf("the successor is %s in %s", a.Name, a.Dir)
	}
	given := c.given(h.Launch.Agent)
	holds(t, "the successor's greeting", given, "Finish the cart", "is gone")
	lacks(t, "the successor's greeting", given, "lane check failed")
}
