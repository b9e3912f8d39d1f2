package tasks

import (
	"strings"

	"handoff/internal/platform/redact"
)

const howToHandBack = "Hand the whole plan back with `handoff handback 'PLAN'`, as one argument in single quotes, and end your turn."

// planRequest is the message that gives the planning agent its goal, and the form of a plan.
func planRequest(goal string) string {
	return "Draft a plan for this goal of the user's:\n\n" + redact.Text(strings.TrimSpace(goal)) + `

Read the project as far as you need, and change nothing. Other agents will do the tasks, several at once. Each sees only its own
task and the prose around the list, and each task is tested, reviewed and merged by itself. So make each one a small change that
leaves the tests passing, and say which files it touches and what done means. Put tasks that edit the same code one after the other.

The plan is Markdown: a few lines that every worker should know, and then a checklist.

- [ ] Add the coupon table (id: table)
- [ ] Add the coupon form (id: form, after: table)
  Indented lines say more about the task above.
  check: go test ./coupon -run TestForm

A check is optional: a command that fails now and passes once that task is done.

If only the user can decide something that shapes the plan, run ` + "`handoff send user --type question 'TEXT'`" + ` and end your turn.
The answer comes as mail. ` + howToHandBack
}
