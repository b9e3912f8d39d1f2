package e2e

import (
	"testing"

	"handoff/internal/core/team"
	"handoff/internal/rig"
)

func TestASandboxedWorkerHasItsGateRunOnItsOwnPorts(t *testing.T) {
	c := newCrew(t, rig.AsUser)
	plan := c.Write("~/plan.md", "- [ ] Build the cart (id: cart)\n  check: echo \"$DATABASE:$HANDOFF_PORT\"; test -f cart.txt\n")
	do := []string{"handoff", "do", "--yes", "--plan", plan, "--client", "stand-in", "--review", "none", "--gate", "true"}
	c.Do(rig.Cmd{Args: do, Env: []string{"DATABASE=mine"}}).OK()
	var port string
	c.Eventually("the worker to have its ports", func() bool {
		if a, _ := team.Get(c.store(), "shop", "cart"); a != nil {
			port = a.Process.Environ().Get("HANDOFF_PORT")
		}
		return port != ""
	})
	// A home that cannot be written stands in for the sandbox.
	c.Mkdir("~/closed")
	c.Run("chmod", "500", c.Path("~/closed")).OK()
	gate := rig.Cmd{Args: []string{"handoff", "gate"}, Env: []string{
		"HANDOFF_HOME=" + c.Path("~/closed"), "HANDOFF_SPOOL=" + c.Path("~/.local/state/handoff/spool/shop/cart"), "DATABASE=its own",
	}}
	c.mentions(c.Do(gate).Exits(1).Stdout, "mine:"+port+"\n", "the check", "exited 1")
	c.Write("~/shop_cart/cart.txt", "a cart\n")
	c.mentions(c.Do(gate).OK(), "passed")
	c.mentions(c.handoffIn("~/shop_cart", "gate").OK(), "passed")
	c.mentions(c.Handoff("gate").Exits(1).Stderr, "not the lane of an open task")
}
