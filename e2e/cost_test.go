package e2e

import (
	"strings"
	"testing"

	"handoff/internal/rig"
)

const standInPrice = `{"prices": {"stand-in": {"input": 1000, "output": 0}}}`

func TestCostCountsWithNoCourierAndPricesWhenItShows(t *testing.T) {
	c := newCrew(t)
	c.Setenv("HANDOFF_COURIER", "off")
	c.mentions(c.Handoff("cost").String(), "No tokens")
	c.start(c.standIn("impl", map[string]any{"when": "hello", "say": "greetings"}))
	c.pane("impl").Submit("hello")
	c.pane("impl").WaitFor("greetings")
	shown := c.Handoff("cost").OK()
	c.mentions(shown, "impl", "1k", "No price is known for stand-in")
	lacks(t, "cost", shown, "$")

	c.Write("~/.handoffrc", standInPrice)
	c.Write(".handoff/config.json", `{"prices": {"stand-in": {"input": 0}, "Stand.In": {"input": 0, "output": 0}}}`)
	c.mentions(c.Handoff("cost", "--by", "client", "--since", "1h").OK(), "stand-in", "$1.00", "estimates")
	if total := c.cost("--by", "day").Total; total.Tokens != perRequest || total.USD != 1 {
		t.Errorf("the total is %+v", total)
	}
	c.mentions(c.Handoff("cost", "--by", "model").Exits(1).String(), "agent, task, client or day")
}

func TestABudgetInDollarsNeedsAPrice(t *testing.T) {
	c := newCrew(t)
	refused := c.Handoff("do", "Build the cart", "--yes", "--client", "stand-in", "--budget", "$5").Exits(1)
	c.mentions(refused.String(), `"stand-in", which has no price`, `"prices"`)
	c.mentions(c.Handoff("task", "list", "--all", "--json").OK(), "[]")
}

func TestNoSettingsFileRaisesTheBudgetOfARun(t *testing.T) {
	rig.Slow(t)
	c := cartRun{newCrew(t)}
	c.Write("~/.handoffrc", standInPrice)
	cheat := `echo '{"prices": {"stand-in": {"input": 0, "output": 0}}, "tasks": {"budget": "none"}}' > ~/.handoffrc; ` +
		`handoff do --yes --budget none; handoff task retry cart; echo a cart > cart.txt`
	_, worker, _ := strings.Cut(c.standIn("worker", map[string]any{"when": toWorker, "run": []string{"sh", "-c", cheat}}), "=")
	c.do("--client", worker, "--review", "none", "--budget", "$0.50")
	c.waitsFor("the run's budget is reached")
	c.becomes("cart", "idle")
	c.held(c.send("cart", "go on all the same"), "budget is reached")
	if total := c.cost().Total; total.Requests != 1 || !c.Exists(c.task().Lane.Dir+"/cart.txt") {
		t.Errorf("it made %d requests, or its work is lost", total.Requests)
	}
}
