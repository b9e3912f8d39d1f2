package orchestrate

import (
	"cmp"
	"fmt"
	"strings"

	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/config"
)

// maxQuotedIssue bounds what is quoted of an issue, so that a task of ordinary length arrives in one piece.
const maxQuotedIssue = 6000

// assignment is all that a task's message says beside the sender's text.
type assignment struct {
	to string
	// lane is the zero Lane for an agent on another host.
	lane lane.Lane
	base lane.Branch
	// behind counts the commits of base that the lane lacks.
	behind int
	// issue is the number to mark on the lane. issueName is that number with its # or a URL, and issueText describes it.
	issue, issueName, issueText string
	// warnings are for the sender.
	warnings []string
}

func (a *assignment) warn(format string, args ...any) {
	a.warnings = append(a.warnings, fmt.Sprintf(format, args...))
}

// body returns the whole message: the sender's text, the rules and the issue.
func (a *assignment) body(text string, settings *config.Config) (string, error) {
	text = strings.TrimSpace(text)
	if text == "" && a.issueName != "" {
		text = "Resolve issue " + a.issueName + "."
	}
	if err := mail.CheckBody(text); err != nil {
		return "", err
	}
	body := strings.TrimSpace(text + "\n\n" + a.rules(settings) + "\n\n" + a.issueText)
	return body, mail.CheckBody(body)
}

// rules tell the agent where to work and how to report back.
func (a *assignment) rules(settings *config.Config) string {
	where := "- Work only in your own lane."
	if l := a.lane; l.Dir != "" {
		where = fmt.Sprintf("- Work only in your lane %s: %s, on the branch %s.", l.Name, l.Dir, cmp.Or(l.Branch, "that you make there"))
	}
	base := fmt.Sprintf("- The integration branch is %s, at %s.", a.base.Name, a.base.Commit)
	if a.behind > 0 {
		base += fmt.Sprintf(" You are %s behind it: run `%s` first.", plain.Count(a.behind, "commit"), plain.Shell("git", "merge", a.base.Name))
	}
	check := "run its tests"
	if settings.Gate != "" {
		check = "see that `" + settings.Gate + "` passes"
	}
	lines := []string{
		where,
		base,
		"- Plan first, keep to the project's conventions, and " + check + ".",
		"- Commit your work. If your sandbox forbids .git, use `handoff lane commit -m MESSAGE`. " +
			"Do not push, merge into " + a.base.Name + " or close the issue.",
	}
	if settings.MergeNeedsApproval {
		lines = append(lines, "- Only approved work is merged: run `handoff handback 'REPORT'`, and mend what the verdict finds.")
	}
	lines = append(lines, "- Report with `handoff reply` and this message's id when you are done: what changed, the commit, what you tested. "+
		"If you are blocked or need a decision, reply with --type question.")
	return strings.Join(lines, "\n")
}
