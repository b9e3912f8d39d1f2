package cli

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/core/usage"
	"handoff/internal/platform/plain"
	"handoff/internal/work/tasks"
)

// shownTasks is how many tasks `do` names before it asks. Their commands are always shown, all of them and whole.
const shownTasks = 12

// form is lines of text, each under a label.
type form struct{ strings.Builder }

// add writes the texts beside a label. With no text it writes nothing.
func (f *form) add(label string, texts ...string) {
	const labelWidth = 12
	for _, text := range texts {
		for line := range strings.Lines(text) {
			fmt.Fprintf(f, "%-*s%s\n", labelWidth, label, strings.TrimSuffix(line, "\n"))
			label = ""
		}
	}
}

// describeProposal says who works, what they may do, what runs with the person's rights and where work lands.
func describeProposal(p *tasks.Proposal) string {
	var f form
	switch {
	case p.IsEmpty():
		f.WriteString("Nothing is left to do.\n")
	case !p.IsNews:
		fmt.Fprintf(&f, "Going on with %s.\n", plain.Count(len(p.Open), "open task"))
		f.add("Limits", describeLimits(p.Limits))
	default:
		f.add("New tasks", taskLines(p.Tasks)...)
		f.add("Open tasks", taskLines(p.Open)...)
		f.add("Workers", append([]string{strings.Join(p.Options.Clients, ", then ")}, taskCommandLines("for", p.Workers)...)...)
		f.add("Rights", p.Rights)
		f.add("Review", describeReview(p.Options))
		f.add("Run as you", commandsRunAsPerson(p)...)
		f.add("Lands", describeLanding(p))
		f.add("Limits", describeLimits(p.Limits))
	}
	f.add("Note", p.Remarks...)
	f.add("Needs you", p.Obstacles...)
	return strings.TrimSuffix(f.String(), "\n")
}

func taskLines(all []task.Summary) (lines []string) {
	for _, t := range all[:min(len(all), shownTasks)] {
		lines = append(lines, t.Key+": "+plain.Line(t.Title, 80))
	}
	if len(all) > shownTasks {
		lines = append(lines, fmt.Sprintf("and %d more", len(all)-shownTasks))
	}
	return lines
}

func taskCommandLines(what string, commands []tasks.TaskCommand) (lines []string) {
	for _, c := range commands {
		lines = append(lines, fmt.Sprintf("%s %s: %s", what, c.Key, c.Command))
	}
	return lines
}

func describeReview(o task.Options) string {
	by := strings.Join(o.Reviewers, " or ")
	if len(o.Reviewers) > 1 {
		by += ", of another vendor than the worker if possible"
	}
	switch {
	case by != "" && o.PersonReviews:
		return by + ", and then you"
	case by != "":
		return by
	case o.PersonReviews:
		return "you, with `handoff task approve`"
	case o.Gate == "":
		return "you, with `handoff task approve`, since there is neither a gate nor a reviewer"
	}
	return "nobody: what passes the gate lands"
}

func commandsRunAsPerson(p *tasks.Proposal) (lines []string) {
	for _, c := range [][2]string{{"lane_setup", p.LaneSetup}, {"gate", p.Options.Gate}, {"lane_teardown", p.LaneTeardown}} {
		if c[1] != "" {
			lines = append(lines, c[0]+": "+c[1])
		}
	}
	lines = append(lines, taskCommandLines("check of", p.Checks)...)
	if len(lines) == 0 {
		return []string{"nothing: there is no gate, so no test runs before work lands"}
	}
	return append(lines, "These run the agents' code with your rights, outside any sandbox.")
}

func describeLanding(p *tasks.Proposal) string {
	branch := p.Options.Onto
	if p.NewBranch {
		branch = "the new branch " + branch
	}
	switch p.Options.Land {
	case task.LandPR:
		return "each task's branch is pushed, with a pull request into " + branch
	case task.LandNone:
		return "nowhere: each task stays on a branch of its own, made from " + branch
	case task.LandSquash:
		return "on " + branch + ", one commit a task; nothing is pushed"
	}
	return "merged into " + branch + "; nothing is pushed"
}

func describeLimits(l tasks.Limits) string {
	parts := []string{plain.Count(l.Jobs, "worker") + " at once", cmp.Or(describeAmount(l.Budget), "no budget") + " for the run"}
	if each := describeAmount(l.TaskBudget); each != "" {
		parts = append(parts, each+" for each task")
	}
	if l.Quota > 0 {
		parts = append(parts, strconv.Itoa(l.Quota)+"% of a subscription's window")
	}
	return strings.Join(parts, ", ")
}

func describeAmount(amount task.Amount) string {
	switch {
	case amount.USD > 0:
		return usage.FormatUSD(amount.USD)
	case amount.Tokens > 0:
		return usage.FormatTokens(amount.Tokens) + " tokens"
	}
	return ""
}

// describeEvent is one line of a run's progress.
func describeEvent(key string, e task.Event) string {
	line := fmt.Sprintf("%s  %s  %s", plain.Clock(e.At), cmp.Or(key, "(run)"), strings.TrimPrefix(string(e.Kind), "run "))
	if e.Text == "" {
		return line
	}
	return line + ": " + plain.Line(eventText(e), 200)
}

// eventText is what stands after an event's kind. It does not repeat that, and shortens the commit with which a task is done.
func eventText(e task.Event) string {
	if e.Kind == task.EventDone {
		return lane.ShortCommit(e.Text)
	}
	return strings.TrimPrefix(e.Text, string(e.Kind)+": ")
}

func describeUnfinished(outcome tasks.Outcome) string {
	var lines []string
	for _, t := range outcome.Tasks {
		if t.State != task.Done {
			lines = append(lines, strings.TrimSuffix(fmt.Sprintf("  %s  %s: %s", t.Key, t.State, t.Reason), ": "))
		}
	}
	heading := fmt.Sprintf("%d of %s not done:", len(lines), plain.Count(len(outcome.Tasks), "task"))
	if outcome.Held != "" && !strings.Contains(strings.Join(lines, "\n"), outcome.Held) {
		lines = append(lines, "The run is held: "+outcome.Held)
	}
	return heading + "\n" + strings.Join(lines, "\n")
}
