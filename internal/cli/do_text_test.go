package cli

import (
	"strings"
	"testing"

	"handoff/internal/core/task"
	"handoff/internal/work/tasks"
)

func TestProgressSaysNothingTwiceAndShortensCommits(t *testing.T) {
	for want, line := range map[string]string{
		"  form  done: 0123456789": describeEvent("form", task.Event{Kind: task.EventDone, Text: strings.Repeat("0123456789", 4)}),
		"  form  asks: Tax first?": describeEvent("form", task.Event{Kind: task.EventAsks, Text: "asks: Tax first?"}),
		"  (run)  stalled":         describeEvent("", task.Event{Kind: task.EventRunStalled}),
	} {
		if !strings.HasSuffix(line, want) {
			t.Errorf("%q does not end in %q", line, want)
		}
	}
	const held = "the run's budget is reached"
	for _, reason := range []string{held, "after table"} {
		text := describeUnfinished(tasks.Outcome{Held: held, Tasks: []task.Summary{{Key: "form", State: task.Stuck, Reason: reason}}})
		if strings.Count(text, held) != 1 {
			t.Errorf("the hold is not named once in:\n%s", text)
		}
	}
}
