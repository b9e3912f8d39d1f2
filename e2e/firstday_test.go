package e2e

import (
	"strings"
	"testing"
)

func TestTheMistakesOfAFirstDayNameTheNextStep(t *testing.T) {
	c := newCrew(t)
	refuses := func(dir, line string, want ...string) {
		t.Helper()
		c.mentions(c.handoffIn(dir, strings.Fields(line)...).Exits(1).Stderr, want...)
	}
	empty := c.Mkdir("~/empty")
	refuses(empty, "do something", "tasks need a git repository", "`git init`")
	c.shellIn(empty, "git init -q")
	refuses(empty, "do something --client stand-in", "has no commit yet", "make a first commit")
	refuses(".", "plan", "there is no goal", "`handoff plan '")
	refuses(".", "start impl=cluade", "did you mean claude?")
	refuses(".", "setup --client claude", "there is no terminal", "add --yes")
	refuses(".", "end", "there is no team to end")
	c.start(c.standIn("impl"))
	refuses(".", "attach", "there is no terminal", "run this in a terminal")
	c.Handoff("task", "add", "Add the form").OK()
	refuses(".", "attach form", "the task form has no agent", "`handoff task show form`")
	refuses(".", "task show from", "team shop has no task", "`handoff task list --all`")
	c.mentions(c.Tmux("display-message", "-p", "-t", "handoff-shop:", "#{T;=/#{status-left-length}:status-left}|"), "[handoff-shop] |")
}
