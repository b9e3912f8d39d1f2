package demo

import (
	"context"
	"slices"
	"strings"

	"handoff/internal/client/standin"
)

const plan = `- [ ] Add the coupon table (id: table)
- [ ] Take the discount off the total (id: total)
  check: test "$(sh total.sh 200 10)" = 180
- [ ] Add the coupon form (id: form) (after: table)
`

// makeShop makes the repository, with the plan and a test for its gate.
func (d *demo) makeShop(ctx context.Context) error {
	for path, content := range map[string]string{
		".gitconfig":    "[user]\nname = demo\nemail = demo@example.com\n",
		".handoffrc":    `{"gate": "sh test.sh", "notifications": {"via": "off"}}`,
		"shop/PLAN.md":  plan,
		"shop/total.sh": "echo $1\n",
		"shop/test.sh":  `test "$(sh total.sh 200 0)" = 200` + "\n",
	} {
		if err := d.write(path, content); err != nil {
			return err
		}
	}
	for _, args := range [][]string{{"init", "-b", "main"}, {"add", "."}, {"commit", "-m", "Open the shop"}} {
		if _, err := d.run(ctx, append([]string{"git"}, args...)...); err != nil {
			return err
		}
	}
	return nil
}

// workerRules get the total wrong at first, and leave the form without a label until the reviewer asks for one.
func (d *demo) workerRules() []standin.Rule {
	work := func(when, edit, report string) []standin.Rule {
		return []standin.Rule{
			{When: when, Run: []string{"sh", "-c", strings.ReplaceAll(edit, "$", "$$")}},
			{When: when, Say: report, Run: []string{d.self, "handback", report}},
		}
	}
	return slices.Concat(
		work("That is the task table,", `echo 'CREATE TABLE coupons (code TEXT, percent INT);' >coupons.sql`, "A coupon has a code and a percentage."),
		work("That is the task total,", `echo 'echo $(($1 - $2))' >total.sh`, "The total has the discount taken off."),
		work("Your hand-back of total failed", `echo 'echo $(($1 - $1 * $2 / 100))' >total.sh`, "The discount is in percent now."),
		work("That is the task form,", `echo '<input name=coupon>' >form.html`, "The form takes a code."),
		work("The review of form asks", `echo '<label>Coupon <input name=coupon></label>' >form.html`, "The field has a label now."),
	)
}

func (d *demo) reviewerRules() []standin.Rule {
	return []standin.Rule{
		{When: `\| \+<input`, Say: "A screen reader could not name this field.", Run: []string{d.self, "verdict", "changes", "The field needs a label."}},
		{When: `\| \+(CREATE|echo|<label)`, Say: "It does what the task asks.", Run: []string{d.self, "verdict", "approve"}},
	}
}

// workPlan runs the plan to its end, and returns the progress that `do --wait` has shown.
func (d *demo) workPlan(ctx context.Context) (string, error) {
	worker, err := d.standIn("worker", d.workerRules())
	if err != nil {
		return "", err
	}
	reviewer, err := d.standIn("reviewer", d.reviewerRules())
	if err != nil {
		return "", err
	}
	out, err := d.handoff(ctx, "do", "--plan", "PLAN.md", "--wait", "--yes", "--client", worker, "--review", reviewer)
	return strings.ReplaceAll(out, d.home, "~"), err
}
