package e2e

import (
	"slices"
	"strings"
	"testing"
)

// on is a rule for a stand-in: when its model is given a text, it runs a command line.
func on(pattern, command string) map[string]any {
	return map[string]any{"when": pattern, "run": []string{"sh", "-c", command}}
}

// mailTo returns the messages that a name has been sent.
func (c *crew) mailTo(name string) []message {
	return slices.DeleteFunc(c.log(), func(m message) bool { return m.To != name })
}

func TestAnApprovalClosesTheUsersTask(t *testing.T) {
	t.Parallel()
	for _, recipient := range []string{"impl", "audit"} {
		t.Run("sent to "+recipient, func(t *testing.T) {
			c := newCrew(t)
			c.start(
				c.standIn("impl",
					on("Add a total", "echo one > cart.txt; handoff handback 'It adds'"),
					on("Changes requested", "echo two > cart.txt; handoff handback 'It rounds too'")),
				c.standIn("audit",
					on(`round 1\. Handoff`, "handoff verdict changes 'Round it'"),
					on(`round 2\. Handoff`, "handoff verdict approve"),
					on(`task \w+ from user\n`, "handoff send impl --type task 'Add a total'")))
			task := c.send(recipient, "Add a total", "--type", "task")
			c.reaches(task, "done")
			c.mentions(c.logged("round 1.").Body, "What was asked for", "| Add a total")
			c.mentions(c.logged("round 2.").Body, "What was asked for", "| Add a total")

			c.rests("impl")
			c.rests("audit")
			told := c.mailTo("user")
			if len(told) != 1 || told[0].ReplyTo != task.ID {
				t.Fatalf("the user's mail is %+v", told)
			}
			c.mentions(told[0].Body, "done and approved: Add a total", "It rounds too")
			if owes := c.agent("impl").Owes + c.agent("audit").Owes; owes != 0 {
				t.Errorf("%d answers are still owed", owes)
			}
		})
	}
}

func TestAReportInTheInboxFileGoesThroughTheLoop(t *testing.T) {
	c := newCrew(t)
	const inbox = " >> " + dropDir + "to-audit.shop.txt"
	c.start(
		c.standIn("impl", on("Add a total", "echo first report"+inbox), on("Round it", "echo second report"+inbox)),
		c.standIn("audit", on("first report", "handoff verdict changes 'Round it'"), on("second report", "handoff verdict approve")))
	c.reaches(c.send("impl", "Add a total", "--type", "task"), "done")
	if told := c.mailTo("user"); len(told) != 1 {
		t.Errorf("the user's mail is %+v", told)
	}
}

func TestAWorkerThatWaitsForTheUserAlarmsNobodyUntilItDies(t *testing.T) {
	c := newCrew(t)
	c.start(c.standIn("lead", on("Get it priced", "handoff send worker --type task 'Price it'")),
		c.standIn("worker", on(`(?m)^Price it$`, "handoff send user --type question 'Which currency?'")))
	c.send("lead", "Get it priced")
	question := c.logged("Which currency?")
	c.noticesAreOut("worker")
	if told := c.mailTo("lead"); len(told) != 1 {
		t.Fatalf("lead's mail is %+v", told)
	}
	c.Handoff("inbox").OK()
	c.mentions(c.Handoff("status").OK(), "The user owes worker an answer", "Which currency?", "handoff reply "+question.ID)

	deaths := func() int {
		return len(slices.DeleteFunc(c.mailTo("lead"), func(m message) bool { return !strings.Contains(m.Body, "worker has exited") }))
	}
	for want := 1; want <= 2; want++ {
		c.Tmux("kill-pane", "-t", c.agent("worker").Pane)
		c.Eventually("lead hears of the death", func() bool { return deaths() == want })
		c.Handoff("restore", "--detach").OK()
		c.ready("worker")
	}
}
