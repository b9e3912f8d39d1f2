package taskpull

import (
	"cmp"
	"context"
	"slices"
	"strings"

	"handoff/internal/core/lane"
	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/github"
)

const (
	// originPrefix comes before an issue's URL in Task.Origin.
	originPrefix = "issue "
	// maxIssueTitle keeps the title short, since it is the one part that is not quoted.
	maxIssueTitle = 100
	// maxIssueText is the most that GitHub lets an issue have, since a worker may have no way to fetch the rest.
	maxIssueText = 65_536
)

// FromIssues returns a task for each issue that is given by its number or URL, and for each open one with any of the labels.
// A task gets a key, a text and an origin, and nothing that is ever run: anybody may have written an issue.
func FromIssues(ctx context.Context, root string, given, labels []string) ([]*task.Task, error) {
	named, err := namedIssues(ctx, root, given)
	if err != nil {
		return nil, explainLogin(err)
	}
	labelled, err := labelledIssues(ctx, root, labels)
	if err != nil {
		return nil, explainLogin(err)
	}
	var tasks []*task.Task
	seen := map[string]bool{}
	for _, issue := range slices.Concat(named, labelled) {
		number, err := lane.ParseIssue(issue.URL)
		if err != nil {
			return nil, err
		}
		origin := originPrefix + issue.URL
		if seen[origin] {
			continue
		}
		seen[origin] = true
		title := cmp.Or(oneLine(issue.Title, maxIssueTitle), "Issue "+number)
		tasks = append(tasks, &task.Task{Key: "issue-" + number, Title: title, Body: issue.Quote(number, maxIssueText), Origin: origin, Issue: number})
	}
	return tasks, nil
}

func namedIssues(ctx context.Context, root string, given []string) ([]github.Issue, error) {
	var issues []github.Issue
	for _, name := range given {
		number, err := lane.ParseIssue(name)
		if err != nil {
			return nil, err
		}
		issue, err := github.FetchIssue(ctx, root, number, name)
		if err != nil {
			return nil, err
		}
		if issue.IsPullRequest() {
			return nil, fault.Refuse("#%s is a pull request, and not an issue", number).WithHint("give an issue, or describe the task in words")
		}
		if issue.IsClosed() {
			return nil, fault.Refuse("the issue #%s is closed", number).WithHint("leave it out, or run `gh issue reopen %s`", number)
		}
		issues = append(issues, issue)
	}
	return issues, nil
}

func labelledIssues(ctx context.Context, root string, labels []string) ([]github.Issue, error) {
	if len(labels) == 0 {
		return nil, nil
	}
	// GitHub would answer an empty label with every issue.
	if slices.ContainsFunc(labels, func(label string) bool { return strings.Trim(label, " \t,") == "" }) {
		return nil, fault.Refuse("a label is empty").WithHint("see the labels with `gh label list`")
	}
	repository, err := github.DefaultRepository(ctx, root)
	if err != nil {
		return nil, err
	}
	var issues []github.Issue
	for _, label := range labels {
		found, err := repository.IssuesLabelled(ctx, strings.TrimSpace(label))
		if err != nil {
			return nil, err
		}
		issues = append(issues, found...)
	}
	return issues, nil
}
