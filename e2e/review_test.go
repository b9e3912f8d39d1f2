package e2e

import (
	"slices"
	"strings"
	"testing"
)

// puppet is a stand-in that runs what follows "do: " on a line, and follows more rules.
func (c *crew) puppet(name string, rules ...map[string]any) string {
	return c.standIn(name, append(rules, map[string]any{"when": `(?m)^do: (.*)$`, "run": []string{"sh", "-c", `{ $1; } 2>&1; echo "exit $$?"`}})...)
}

// as has a person tell a puppet to run a command, and returns its output once the turn is over.
func (c *crew) as(name, command string) string {
	c.T.Helper()
	c.rests(name)
	before := len(c.transcript(name, "tool"))
	if c.Exists(dropDir + "HALT.shop") {
		c.pane(name).Submit("do: " + command)
	} else {
		c.send(name, "do: "+command) // keys could meet a ring
	}
	c.Eventually(name+" has run "+command, func() bool { return len(c.transcript(name, "tool")) > before })
	c.rests(name)
	return c.transcript(name, "tool")[before]
}

// rests waits until an agent is idle, and no mail is about to wake it.
func (c *crew) rests(name string) {
	c.T.Helper()
	c.Eventually(name+" rests", func() bool {
		var all []struct {
			To, State, Held string
			Silent          bool
		}
		c.read("log", "--json").JSON(&all)
		for _, m := range all {
			if m.To == name && !m.Silent && !strings.Contains(m.Held, "halted") && slices.Contains([]string{"queued", "sent", "delivered"}, m.State) {
				return false
			}
		}
		return c.stored(name).State == "idle"
	})
}

// chats has a person prompt a stand-in, and waits for the end of that turn.
func (c *crew) chats(name, prompt string) {
	c.T.Helper()
	c.rests(name)
	before := len(c.transcript(name, "reply"))
	c.pane(name).Submit(prompt)
	c.Eventually(name+" has replied", func() bool { return len(c.transcript(name, "reply")) > before })
	c.rests(name)
}

// noticesAreOut waits until those whom an idle agent owes an answer have been told of its silence, if they are going to be.
func (c *crew) noticesAreOut(name string) {
	c.T.Helper()
	c.rests(name)
	c.logged("without answering your question " + c.send(name, "still there?", "--type", "question").ID)
}

func (c *crew) toUser() (text string) {
	for _, m := range c.log() {
		if m.To == "user" {
			text += m.Body + "\n"
		}
	}
	return text
}

func TestHandbackFactsAndVerdicts(t *testing.T) {
	c := newCrew(t)
	c.Write(".handoff/config.json", `{"gate": "touch ~/gate-ran"}`)
	c.start(c.puppet("impl"), c.puppet("audit"))
	c.mentions(c.given("impl"), implRole)
	c.mentions(c.given("audit"), auditRole)
	c.mentions(c.as("audit", "handoff verdict approve"), "no hand-back awaits a verdict", "exit 1")
	c.mentions(c.as("audit", "handoff handback"), "cannot hand work back to itself", "exit 1")

	// Commits on the integration branch itself count too.
	c.Write("cart.go", "package shop\n\nfunc Total() {}\n")
	c.Git("add", ".")
	c.Git("commit", "-m", "Add the cart")
	c.mentions(c.as("impl", "handoff handback one"), "round 1", "Gate: NOT RUN", "handoff trust", "exit 0")
	c.mentions(c.logged("round 1.").Body, "Commit: "+c.Git("rev-parse", "HEAD")+" Add the cart\n", "Tree: "+c.Git("rev-parse", "HEAD^{tree}"), "A cart.go", "Total", "words:\none")
	if c.Exists("~/gate-ran") {
		t.Error("a gate that nobody trusted was run")
	}
	c.mentions(c.as("impl", "handoff verdict approve"), "only the agent audit and the user", "exit 1")
	c.mentions(c.as("audit", "handoff verdict changes"), "must say which", "exit 1")
	c.mentions(c.as("audit", "echo round it | handoff verdict changes"), "exit 0")

	c.Write(".handoff/config.json", `{}`)
	c.Write("~/.handoffrc", `{"gate": "echo made > made.txt; echo password=hunter2hunter2X9; exit 3"}`)
	c.Write("cart.go", "package shop\n\nfunc Total() {}\n\nfunc Round() {}\n")
	c.as("impl", "handoff handback two")
	second := c.logged("round 2.").Body
	c.mentions(second, "(and uncommitted changes)", "FAILED with exit 3", "[REDACTED]", "since the last verdict", "M cart.go", "Round", "A made.txt", "changed while the gate ran")
	c.occurs(second, "Total", 0)
	c.occurs(second, "hunter2", 0)
	_, read, _ := strings.Cut(second, "Read it: ")
	read, _, _ = strings.Cut(read, "\n")
	diff := c.sh(read)
	c.mentions(diff, "+func Round() {}")
	c.occurs(diff, "+func Total() {}", 0)

	// A hand-back that the auditor has not seen is not the one that it approves.
	c.rests("audit")
	c.Handoff("halt").OK()
	c.Write("~/.handoffrc", `{"gate": "true"}`)
	c.Write("late.txt", "late")
	c.as("impl", "handoff handback three")
	c.mentions(c.as("audit", "handoff verdict approve"), "the gate failed on the hand-back "+c.logged("round 2.").ID, "exit 1")
	c.mentions(c.as("audit", "handoff verdict changes 'Mend the gate'"), "round 2", "exit 0")
	c.mentions(c.as("audit", "handoff verdict approve"), "has not reached you yet", "exit 1")
	c.Handoff("resume").OK()
	c.mentions(c.as("audit", "handoff verdict approve 'Next, refunds'"), "round 3", "exit 0")
	next := c.logged("The next step:\nNext, refunds")
	c.logged("impl ended its turn without answering your approval " + next.ID)
	c.mentions(c.given("impl"), "End of "+next.ID+". When it is done: handoff handback")

	c.Write("refunds.txt", "refunds")
	c.as("impl", "handoff handback four")
	c.mentions(c.as("audit", "handoff verdict approve"), "round 1", "The loop has ended")
	var last struct{ Silent bool }
	if c.Handoff("show", c.logged("nothing further to do").ID, "--json").JSON(&last); !last.Silent {
		t.Error("the last approval wakes the implementer")
	}
}

func TestLoopEnds(t *testing.T) {
	t.Parallel()
	reviewer := map[string]any{"when": `\] handback \w+ from`, "run": []string{"handoff", "verdict", "changes", "not yet"}}
	for name, test := range map[string]struct {
		edit, why string
		handbacks int
	}{
		"stalled": {"echo same > f.txt", "handed back the same tree", 1},
		"rounds":  {"echo more >> f.txt", "not approved after 3 rounds", 3},
	} {
		t.Run(name, func(t *testing.T) {
			c := newCrew(t)
			c.Write("~/.handoffrc", `{"review": {"max_rounds": 3}}`)
			c.start(c.standIn("impl", map[string]any{"when": `build it|Changes requested, round [12]`, "say": "→ handed back", "run": []string{"sh", "-c", test.edit + "; handoff handback"}}),
				c.standIn("audit", reviewer))
			task := c.send("impl", "build it", "--type", "task")
			c.logged("The review loop has ended")
			c.rests("audit")
			c.noticesAreOut("impl")
			c.occurs(c.toUser()+c.given("audit"), "without answering your task "+task.ID, 0)
			c.occurs(c.given("audit"), "without answering your changes", 0)
			c.occurs(c.toUser(), test.why, 1)
			c.occurs(c.given("audit"), "Handoff gathered these facts", test.handbacks)
			c.occurs(c.given("impl"), heldImpl, 0)

			// The person's word starts a new step.
			c.pane("impl").Submit("build it")
			c.Eventually("a new first round", func() bool { return strings.Count(c.given("audit"), "Hand-back, round 1.") == 2 })
		})
	}
}

func TestHoldOfTheImplementer(t *testing.T) {
	c := newCrew(t)
	report := "**Step:** 4\n**Gate:** green\n**Net-new LOC:** 12"
	c.start(c.puppet("impl",
		map[string]any{"when": "pretend|" + heldImpl + ".*", "say": "Done.\n→ handed back"},
		map[string]any{"when": "explain", "say": "I end with `→ handed back` when a step is done."},
		map[string]any{"when": "sum up", "say": report}), c.puppet("audit"))
	held := func(want int) {
		t.Helper()
		c.occurs(c.given("impl"), heldImpl, want)
	}
	c.chats("impl", "explain")
	held(0)

	c.chats("impl", "pretend")
	held(2)
	c.occurs(c.toUser(), "but handed nothing back", 1)
	c.rests("audit")
	c.occurs(c.given("audit"), "but handed nothing back", 1)
	c.chats("impl", "sum up")
	held(4)
	c.mentions(c.given("impl"), "wrote a report in chat")
	c.courierLogs("[enforce-handback] BLOCKED scope=shop")
}

func TestHoldAfterAMergeInsideAScript(t *testing.T) {
	c := newCrew(t)
	lane, other := c.Path("~/shop_work"), c.Path("~/shop_other")
	c.Git("switch", "-c", "develop")
	c.Write("~/.claude/panes.conf", "shop ~/shop develop 2 shop:1\n")
	for _, name := range []string{"work", "other"} {
		c.Handoff("lane", "add", name, "--branch", "shop_"+name).OK()
	}
	commit := func(dir, file string) {
		c.Write(dir+"/"+file, file)
		c.Git("-C", dir, "add", ".")
		c.Git("-C", dir, "commit", "-m", "Add "+file)
	}
	c.Program("land", `exec handoff merge "$1"`)
	c.Program("ship", "exec git -C ~/shop merge --no-edit shop_work")
	c.start(c.puppet("impl"), c.puppet("audit"), "--dir", lane)
	const held = "you merged to the integration branch"

	// Another lane lands during its turn, and it catches up.
	commit(other, "theirs")
	c.mentions(c.as("impl", "land other && git merge develop"), "exit 0")
	c.occurs(c.given("impl"), held, 0)
	for i, script := range []string{"land work", "ship"} {
		commit(lane, script)
		c.mentions(c.as("impl", script), "exit 0")
		c.occurs(c.given("impl"), held, 2*(i+1))
	}
}

func TestHoldOfTheAuditor(t *testing.T) {
	c := newCrew(t)
	c.start(c.puppet("impl"), c.puppet("audit", map[string]any{"when": `\] handback (\w+) from`, "run": []string{"handoff", "reply", "$1", "--type", "status", "still reading"}}))
	c.Write("f.txt", "one")
	task := c.send("impl", "do: handoff handback", "--type", "task")
	c.logged("still reading")
	c.chats("audit", "how is it going?")
	c.occurs(c.given("audit"), "is waiting for your verdict", 0)

	c.send("audit", "well?")
	c.logged("audit stopped with no verdict")
	c.Eventually("impl is told", func() bool { return strings.Contains(c.given("impl"), "without answering your handback") })
	c.occurs(c.given("audit"), "is waiting for your verdict", 2)
	c.reaches(c.send("audit", "anything else"), "read")
	c.rests("audit")
	c.occurs(c.given("audit"), "is waiting for your verdict", 2)
	c.noticesAreOut("impl")
	c.occurs(c.toUser(), "no verdict", 1)
	_, later, _ := strings.Cut(c.toUser(), "no verdict") // before it, a slow person is rightly told that impl has stopped
	c.occurs(later, task.ID, 0)

	// The person may answer in its place.
	c.mentions(c.Handoff("verdict", "approve").OK(), "The loop has ended")
	c.reaches(c.logged("round 1."), "done")
}

func TestAFaultHoldsNobody(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("impl", map[string]any{"when": "pretend", "say": "→ handed back"}), c.standIn("audit"))
	pane, transcript := c.pane("impl"), "~/.local/state/handoff/agents/shop/impl/"+c.agent("impl").Session+".jsonl"
	c.Handoff("courier", "stop").OK()
	c.ExpectInLog("is damaged")
	c.Run("sh", "-c", "cd ~/.local/state/handoff && rm -f handoff.db-* && echo rubbish rubbish rubbish > handoff.db").OK()
	pane.Submit("pretend")
	pane.WaitFor("● → handed back")
	pane.WaitGone("working…")
	c.occurs(c.Read(transcript), heldImpl, 0)
	c.mentions(c.Read("~/.local/state/handoff/hook.log"), "handoff.db")
}
