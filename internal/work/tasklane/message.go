package tasklane

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/core/task"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
)

// maxSubject bounds the first line of a commit's message.
const maxSubject = 100

// commitLine makes any text one line that may go into the repository's history.
func commitLine(text string, limit int) string { return plain.Line(redact.Text(text), limit) }

func titleOf(t *task.Task) string { return cmp.Or(commitLine(t.Title, maxSubject), t.Key) }

// reportSubject is the first line of the worker's report, by which it can meet a hook's rules for messages.
func reportSubject(t *task.Task) string {
	first, _, _ := strings.Cut(strings.TrimSpace(t.Report), "\n")
	return commitLine(first, maxSubject)
}

// withBody makes a message of each subject that is not empty.
func withBody(body string, subjects ...string) []string {
	var messages []string
	for _, subject := range subjects {
		if message := strings.TrimSpace(subject + "\n\n" + body); subject != "" && !slices.Contains(messages, message) {
			messages = append(messages, message)
		}
	}
	return messages
}

func mergeSubject(from, into string) string {
	return fmt.Sprintf("Merge branch '%s' into %s", from, into)
}

// workMessages returns the messages for a commit in the lane, the best first.
func workMessages(t *task.Task, merging bool, onto string) []string {
	if merging {
		return withBody("", mergeSubject(cmp.Or(onto, "main"), t.Lane.Branch), reportSubject(t), titleOf(t))
	}
	return withBody("", titleOf(t), reportSubject(t))
}

// landingMessages returns the messages for the commit that lands, the best first.
func landingMessages(t *task.Task, onto string) []string {
	body := fmt.Sprintf("Task: %s (%s)\nVerdict: %s", t.Key, t.ID, describeVerdict(t.Approval))
	if t.Issue != "" {
		body += "\nIssue: " + commitLine(t.Issue, 200)
	}
	return withBody(body, titleOf(t), reportSubject(t), mergeSubject(t.Lane.Branch, onto))
}

func describeVerdict(a task.Approval) string {
	var by []string
	if a.Reviewer != "" {
		by = append(by, a.Reviewer)
	}
	if a.Person {
		by = append(by, "the user")
	}
	if len(by) == 0 {
		return "passed the gate, with no review"
	}
	verdict := "approved by " + strings.Join(by, " and ")
	if words := commitLine(a.Text, 300); words != "" {
		verdict += ": " + words
	}
	return verdict
}

func revertMessages(t *task.Task) []string {
	body := fmt.Sprintf("This reverts commit %s.\n\nReverts-Task: %s (%s)", t.Commit, t.Key, t.ID)
	return withBody(body, `Revert "`+titleOf(t)+`"`, "revert: "+t.Key)
}
