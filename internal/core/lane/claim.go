package lane

import (
	"context"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/github"
	"handoff/internal/platform/plain"
)

const labelPrefix = "lane:"

// ClaimOptions says how to claim an issue.
type ClaimOptions struct{ DryRun, NoAssignee bool }

// ClaimResult is an issue that has a lane's label.
type ClaimResult struct {
	Label      string
	Repository string // HOST/OWNER/NAME; empty after a dry run, which does not ask GitHub
}

// Claim labels an issue on GitHub as the lane's and marks it on the lane. GitHub has no lock, so it reads the labels back:
// if two lanes claimed at once, both are refused and the issue gets a comment.
func (r *Repo) Claim(ctx context.Context, name, given string, opts ClaimOptions) (c ClaimResult, err error) {
	issue, err := ParseIssue(given)
	if err != nil {
		return c, err
	}
	l, err := r.Find(name)
	if listed, ok := r.LanesFile.lane(name); err != nil && ok {
		l, err = Lane{Name: listed.Name, Missing: true}, nil
	}
	if c.Label = labelPrefix + l.Name; err != nil || opts.DryRun {
		return c, err
	}
	ticket, err := r.FetchIssue(ctx, given)
	if err != nil {
		return c, err
	}
	c.Repository = ticket.Repository()
	if ticket.IsPullRequest() {
		return c, fault.Refuse("#%s is a pull request: %s", issue, ticket.URL).WithHint("give the number or the URL of an issue")
	}
	removal := func(label string) string {
		return plain.Shell(ticket.InRepository("gh", "issue", "edit", issue, "--remove-label", label)...)
	}
	if labels := laneLabels(ticket); len(labels) > 0 && !slices.Contains(labels, c.Label) {
		return c, fault.Refuse("issue #%s is already claimed: %s", issue, Abbreviate(labels)).WithHint("choose another, or run `%s` first", removal(labels[0]))
	}
	_, _ = github.Run(ctx, r.Root, ticket.InRepository("label", "create", c.Label)...) // it fails if the label exists
	edit := []string{"issue", "edit", issue, "--add-label", c.Label}
	if !opts.NoAssignee {
		edit = append(edit, "--add-assignee", "@me")
	}
	if _, err := github.Run(ctx, r.Root, ticket.InRepository(edit...)...); err != nil {
		return c, err
	}
	after, err := r.FetchIssue(ctx, given)
	if err != nil {
		return c, err
	}
	switch labels := laneLabels(after); {
	case !slices.Contains(labels, c.Label):
		return c, fault.Refuse("GitHub did not keep the label %s on issue #%s", c.Label, issue).WithHint("check that you may label issues there")
	case len(labels) > 1:
		comment := "More than one lane has claimed this issue: " + Abbreviate(labels) + ". Remove all labels but one."
		_, _ = github.Run(ctx, r.Root, ticket.InRepository("issue", "comment", issue, "--body", comment)...)
		return c, fault.Refuse("issue #%s is claimed more than once: %s", issue, Abbreviate(labels)).WithHint("give it up with `%s`", removal(c.Label))
	case l.Missing:
		return c, nil
	}
	return c, SetIssue(l.Dir, issue)
}

// ErrOtherIssue is within the refusal of a URL whose number means another issue here.
var ErrOtherIssue = github.ErrOtherIssue

// FetchIssue fetches an issue that is given as for ParseIssue.
func (r *Repo) FetchIssue(ctx context.Context, given string) (github.Issue, error) {
	n, err := ParseIssue(given)
	if err != nil {
		return github.Issue{}, err
	}
	return github.FetchIssue(ctx, r.Root, n, given)
}

func laneLabels(ticket github.Issue) (labels []string) {
	for _, label := range ticket.Labels {
		if strings.HasPrefix(label.Name, labelPrefix) {
			labels = append(labels, label.Name)
		}
	}
	return labels
}
