package demo

import (
	"context"
	"strings"
	"time"

	"handoff/internal/client/standin"
	"handoff/internal/platform/watch"
)

// startTeam starts impl, which has its work reviewed by mail, and audit, which reviews it.
func (d *demo) startTeam(ctx context.Context) error {
	impl, err := d.standIn("impl", []standin.Rule{
		{When: `task (\w+) from user`, Say: "I have a design. I will have it reviewed.",
			Run: []string{d.self, "send", "audit", "--type", "task", "--ref", "$1", "Please review my design: a table of codes, a form, and a discount in percent."}},
		{When: `answer \w+ from audit, about \w+, ref "(\w+)"`, Say: "The review is back.",
			Run: []string{d.self, "reply", "$1", "Discount codes take three tasks, and audit has approved them."}},
	})
	if err != nil {
		return err
	}
	audit, err := d.standIn("audit", []standin.Rule{
		{When: `task (\w+) from impl`, Say: "Reading the design.",
			Run: []string{d.self, "reply", "$1", "Approved. The table has to come before the form."}},
	})
	if err != nil {
		return err
	}
	_, err = d.handoff(ctx, "start", "--detach", "impl="+impl, "audit="+audit)
	return err
}

// passMail gives impl its task and waits for the answer, which needs audit's.
// It returns the log once the courier has found the last message in its reader's transcript.
func (d *demo) passMail(ctx context.Context) (string, error) {
	if _, err := d.handoff(ctx, "ask", "impl", "--type", "task", "Design discount codes for the cart, and get that reviewed."); err != nil {
		return "", err
	}
	const longestWait = 10 * time.Second
	for began := time.Now(); ; {
		log, err := d.handoff(ctx, "log")
		unproved := strings.Contains(log, ", sent\n") || strings.Contains(log, ", delivered\n")
		if err != nil || !unproved || time.Since(began) > longestWait {
			return log, err
		}
		if err := watch.Pause(ctx, 50*time.Millisecond); err != nil {
			return log, err
		}
	}
}
