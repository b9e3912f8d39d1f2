package e2e

import (
	"regexp"
	"strings"
	"testing"

	"handoff/internal/rig"
)

// top opens the dashboard in a window of 80 by 24.
func (c *crew) top(env ...string) *rig.Pane {
	top := c.Open(append(append([]string{"env"}, env...), "handoff", "top")...)
	c.Tmux("resize-window", "-t", top.ID, "-x", "80", "-y", "24")
	c.draws(top, `\A handoff .*\n(.*\n){22} enter jump .* q quit`)
	return top
}

func (c *crew) draws(p *rig.Pane, pattern string) {
	c.T.Helper()
	c.Eventually("top shows "+pattern, func() bool { return regexp.MustCompile(pattern).MatchString(p.Screen()) })
}

// Without a controlling terminal no signal comes, as none does for a resize while top starts.
func TestTopFollowsAResizeThatItWasNotToldOf(t *testing.T) {
	rig.NeedProgram(t, "setsid")
	c := newCrew(t)
	top := c.Open("setsid", "--wait", "handoff", "top")
	top.WaitFor("enter jump")
	c.Tmux("resize-window", "-t", top.ID, "-x", "120", "-y", "40")
	c.draws(top, `\A handoff .*\n(.*\n){38} enter jump`)
	c.Tmux("resize-window", "-t", top.ID, "-x", "80", "-y", "24")
	c.draws(top, `\A handoff .*\n(.*\n){22} enter jump`)
}

func TestTopJumpsToAPaneThatItsBoardDoesNotHaveYet(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"))
	// Under a shell, since tmux would wake a child of its own.
	top := c.Open("sh", "-c", `sh -c 'echo $$ >~/top.pid; exec handoff top'; exit`)
	top.WaitFor("> impl")
	top.Attach()
	c.Run("sh", "-c", "kill -STOP $(cat ~/top.pid)").OK()
	c.Handoff("next", "impl", "--replace").OK()
	top.Keys("Enter")
	c.Run("sh", "-c", "kill -CONT $(cat ~/top.pid)").OK()
	c.Eventually("the person is at the new pane", func() bool { return c.Tmux("list-clients", "-F", "#{pane_id}") == c.stored("impl").Pane })
}

func TestTopShowsLanesAndWhoNeedsAPerson(t *testing.T) {
	c := newCrew(t)
	c.start("--worktrees", c.standIn("cart"), c.standIn("tax", map[string]any{"when": "ask me", "dialog": true}))
	c.Git("init", c.Mkdir("~/blog"))
	c.Do(rig.Cmd{Args: []string{"handoff", "start", "--detach", c.standIn("writer")}, Dir: "~/blog"}).OK()
	top := c.top("NO_COLOR=1")
	c.draws(top, `blog/writer +○ idle +\d+[sm] +stand-in +main`)

	cart, tax := c.agent("cart"), c.agent("tax")
	c.commitIn("~/shop", "b", "main moves")
	c.commitIn(cart.Dir, "a", "one")
	c.commitIn(tax.Dir, "a", "another")
	c.Write(c.Getenv("HANDOFF_TMP")+"/claude-current-issue-shop_tax.txt", "42")
	c.line(c.lineInput(tax.Session, tax.Dir, 61))
	c.pane("tax").Submit("ask me")
	c.draws(top, `AGENT.*\n. shop/tax +▲ blocked +\d+[sm] +stand-in +tax +↑1 ↓1 ! +#42 +61%`)
	top.WaitFor("1 waiting on you")
	top.Keys("g")
	top.WaitFor("conflicts with cart in a")
	top.WaitFor("│ » ask me")
	if colour := regexp.MustCompile(`\x1b\[([\d;]*;)?[349][0-8](;[\d;]*)?m`).FindString(top.Styled()); colour != "" {
		t.Errorf("with NO_COLOR there is %q", colour)
	}
	if got := c.Run("sh", "-c", "handoff top --json | jq -c '.agents[0] | [.name, .ahead, .behind, .conflicts]'").OK(); got != `["tax",1,1,{"cart":["a"]}]` {
		t.Errorf("top --json has %s", got)
	}
	if got := c.Handoff("top", "--scope", "shop").OK(); !strings.Contains(got, "▲ blocked") || strings.ContainsAny(got, "\x1b") || strings.Contains(got, "writer") {
		t.Errorf("piped, top prints %q", got)
	}

	for _, size := range [][2]string{{"3", "2"}, {"30", "8"}, {"200", "50"}} {
		c.Tmux("resize-window", "-t", top.ID, "-x", size[0], "-y", size[1])
		c.draws(top, `\A h(…|andoff)`)
	}
	c.draws(top, `─ Mail ─+  ─ tax`)
}

func TestTopKeys(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl"), c.standIn("audit", map[string]any{"when": `task (\w+) from user`, "run": []string{"handoff", "reply", "$1", "--type", "question", "Which\u202e cart?"}}))
	top := c.top()
	top.Keys("?")
	top.WaitFor("Go between the tasks, the agents and the mail")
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

	before := c.agent("audit")
	c.becomes("audit", "idle")
	top.Keys("n")
	top.WaitFor("[y/N]")
	top.Keys("y")
	top.WaitFor("audit goes on in a fresh session")
	c.Eventually("audit has a new session", func() bool { return c.stored("audit").Session != before.Session })

	top.Attach()
	top.Keys("Enter")
	c.Eventually("the person is at audit's pane", func() bool { return c.Tmux("list-clients", "-F", "#{pane_id}") == c.stored("audit").Pane })

	outside := c.Terminal(rig.Cmd{Args: []string{"handoff", "top"}})
	outside.WaitFor("q quit")
	if outside.Keys("q"); outside.WaitExit() != 0 {
		t.Error("q is not a clean exit")
	}
}
