package lane

import (
	"context"
	"errors"
	"slices"
	"strings"

	"handoff/internal/fault"
	"handoff/internal/github"
)

const labelPrefix = "lane:"

// Claiming says how to claim an issue.
type Claiming struct{ DryRun, NoAssignee bool }

// Claim labels an issue on GitHub as the lane's and marks it on the lane. GitHub has no lock, so it reads the labels back:
// if two lanes claimed at once, both are refused and the issue gets a comment.
func (s *Set) Claim(ctx context.Context, name, given string, how Claiming) (label string, err error) {
	issue, err := ParseIssue(given)
	if err != nil {
		return "", err
	}
	l, err := s.Find(name)
	if listed, ok := s.Register.lane(name); err != nil && ok {
		l, err = Lane{Name: listed.Name, Missing: true}, nil
	}
	if label = labelPrefix + l.Name; err != nil || how.DryRun {
		return label, err
	}
	labels, err := s.laneLabels(ctx, given)
	if err != nil {
		return label, err
	}
	if len(labels) > 0 && !slices.Contains(labels, label) {
		return label, fault.Refuse("issue #%s is already claimed: %s", issue, Some(labels)).Try("choose another, or run `gh issue edit %s --remove-label %s` first", issue, labels[0])
	}
	_, _ = github.Run(ctx, s.Root, "label", "create", label) // it fails if the label exists
	edit := []string{"issue", "edit", issue, "--add-label", label}
	if !how.NoAssignee {
		edit = append(edit, "--add-assignee", "@me")
	}
	if _, err = github.Run(ctx, s.Root, edit...); err == nil {
		labels, err = s.laneLabels(ctx, given)
	}
	switch {
	case err != nil:
		return label, err
	case !slices.Contains(labels, label):
		return label, fault.Refuse("GitHub did not keep the label %s on issue #%s", label, issue).Try("check that you may label issues there")
	case len(labels) > 1:
		_, _ = github.Run(ctx, s.Root, "issue", "comment", issue, "--body", "More than one lane has claimed this issue: "+Some(labels)+". Remove all labels but one.")
		return label, fault.Refuse("issue #%s is claimed more than once: %s", issue, Some(labels)).Try("give it up with `gh issue edit %s --remove-label %s`", issue, label)
	case l.Missing:
		return label, nil
	}
	return label, SetIssue(l.Dir, issue)
}

// ErrOtherIssue is within the refusal of a URL whose number means another issue here.
var ErrOtherIssue = errors.New("is not an issue of this repository")

// Ticket fetches an issue that is given as for ParseIssue.
func (s *Set) Ticket(ctx context.Context, given string) (github.Ticket, error) {
	n, err := ParseIssue(given)
	if err != nil {
		return github.Ticket{}, err
	}
	ticket, err := github.Issue(ctx, s.Root, n)
	asked, _, isURL := strings.Cut(strings.ToLower(strings.TrimSpace(given)), "/issues/")
	if here, _, ok := strings.Cut(strings.ToLower(ticket.URL), "/issues/"); isURL && ok && !strings.HasSuffix(here, asked) {
		return github.Ticket{}, fault.Refuse("%s %w, whose #%s is %s", given, ErrOtherIssue, n, ticket.URL).Try("name another repository's issue in the text of a task instead")
	}
	return ticket, err
}

func (s *Set) laneLabels(ctx context.Context, issue string) (labels []string, err error) {
	ticket, err := s.Ticket(ctx, issue)
	for _, label := range ticket.Labels {
		if strings.HasPrefix(label.Name, labelPrefix) {
			labels = append(labels, label.Name)
		}
	}
	return labels, err
}
