package e2e

import (
	"regexp"
	"testing"

	"handoff/internal/rig"
)

// top opens the dashboard in a window of 80 by 24.
func (c *crew) top(env ...string) *rig.Pane {
	top := c.Open(append(append([]string{"env"}, env...), "handoff", "top")...)
	c.Tmux("resize-window", "-t", top.ID, "-x", "80", "-y", "24")
	c.draws(top, `\A(.*\n){23} enter jump .* q quit`)
	return top
}

func (c *crew) draws(p *rig.Pane, pattern string) {
	c.T.Helper()
	c.Eventually("top shows "+pattern, func() bool { return regexp.MustCompile(pattern).MatchString(p.Screen()) })
}

func TestTopKeys(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"), c.standIn("audit", map[string]any{"when": `task (\w+) from user`, "run": []string{"handoff", "reply", "$1", "--type", "question", "Which\u202e cart?"}}))
	top := c.top()
	top.Keys("?")
	top.WaitFor("Go between the agents and the mail")
	top.Keys("q")
	top.WaitFor("> impl")
	top.Keys("j", "s", "Tab")
	top.WaitFor("task to audit:")
	top.Type("check the quay")
	top.Keys("C-w")
	top.Paste("cart\nnow")
	top.Keys("Enter")
	if m := c.logged("check the cart\nnow"); m.From != "user" || m.To != "audit" || m.Type != "task" {
		t.Errorf("sent %+v", m)
	}
	c.draws(top, `user → audit +✓✓ read +task: check the cart now`)
	c.draws(top, `AGENT.*\n> audit .*wrote to you`)

	top.Keys("t")
	c.draws(top, `(?s)│ check the cart\n │ now.*│ Which cart\?`)
	c.reaches(c.logged("Which"), "read")
	top.Keys("s")
	top.Type("the red one")
	top.Keys("Enter")
	top.WaitFor("│ the red one")
	c.reaches(c.logged("Which"), "done")
	top.Keys("q")
	top.WaitFor("> audit")

	top.Keys("h")
	top.Type("lunch")
	top.Keys("Enter")
	top.WaitFor("HALT  shop: lunch")
	c.held(c.send("impl", "later"), "lunch")
	top.Keys("r")
	c.reaches(c.logged("later"), "read")

	top.Attach()
	top.Keys("Enter")
	c.Eventually("the person is at audit's pane", func() bool { return c.Tmux("list-clients", "-F", "#{pane_id}") == c.agent("audit").Pane })

	outside := c.Terminal(rig.Cmd{Args: []string{"handoff", "top"}})
	outside.WaitFor("q quit")
	if outside.Keys("q"); outside.WaitExit() != 0 {
		t.Error("q is not a clean exit")
	}
}
