package lane

import (
	"context"
	"slices"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/github"
	"handoff/internal/platform/plain"
)

// labelPrefix and a lane's name make the label of its issues on GitHub.
const labelPrefix = "lane:"

// ClaimOptions says how to claim an issue.
type ClaimOptions struct{ DryRun, NoAssignee bool }

// ClaimResult is an issue that has a lane's label.
type ClaimResult struct {
	// Issue is the issue's number.
	Issue string
	Label string
	// Repository is HOST/OWNER/NAME. It is empty after a dry run, which does not ask GitHub.
	Repository string
}

// Claim labels an issue on GitHub as the lane's, and marks it on the lane. GitHub has no lock, so Claim reads the labels back:
// if two lanes claimed at once, both are refused and the issue gets a comment.
func (r *Repo) Claim(ctx context.Context, name, given string, opts ClaimOptions) (ClaimResult, error) {
	number, err := ParseIssue(given)
	if err != nil {
		return ClaimResult{}, err
	}
	l, err := r.findOrListed(name)
	if err != nil {
		return ClaimResult{}, err
	}
	c := ClaimResult{Issue: number, Label: labelPrefix + l.Name}
	if opts.DryRun {
		return c, nil
	}
	issue, err := r.FetchIssue(ctx, given)
	if err != nil {
		return c, err
	}
	c.Repository = issue.Repository()
	if err := c.checkFree(issue); err != nil {
		return c, err
	}
	_, _ = github.Run(ctx, r.Root, issue.InRepository("label", "create", c.Label)...) // This fails if the label exists.
	edit := []string{"issue", "edit", number, "--add-label", c.Label}
	if !opts.NoAssignee {
		edit = append(edit, "--add-assignee", "@me")
	}
	if _, err := github.Run(ctx, r.Root, issue.InRepository(edit...)...); err != nil {
		return c, err
	}
	if err := r.confirmClaim(ctx, c, issue, given); err != nil {
		return c, err
	}
	if l.Missing {
		return c, nil
	}
	return c, SetIssue(l.Dir, number)
}

// findOrListed is Find that also accepts a lane which only LANES.md has.
func (r *Repo) findOrListed(name string) (Lane, error) {
	l, err := r.Find(name)
	if listed, ok := r.LanesFile.lane(name); err != nil && ok {
		return Lane{Name: listed.Name, Missing: true}, nil
	}
	return l, err
}

// checkFree refuses a pull request, and an issue that only other lanes have claimed.
func (c ClaimResult) checkFree(issue github.Issue) error {
	if issue.IsPullRequest() {
		return fault.Refuse("#%s is a pull request: %s", c.Issue, issue.URL).WithHint("give the number or the URL of an issue")
	}
	if labels := laneLabels(issue); len(labels) > 0 && !slices.Contains(labels, c.Label) {
		return fault.Refuse("issue #%s is already claimed: %s", c.Issue, Abbreviate(labels)).
			WithHint("choose another, or run `%s` first", c.unlabelCommand(issue, labels[0]))
	}
	return nil
}

// confirmClaim reads the issue again, and refuses unless the lane's label is the only one of any lane.
func (r *Repo) confirmClaim(ctx context.Context, c ClaimResult, issue github.Issue, given string) error {
	after, err := r.FetchIssue(ctx, given)
	if err != nil {
		return err
	}
	labels := laneLabels(after)
	if !slices.Contains(labels, c.Label) {
		return fault.Refuse("GitHub did not keep the label %s on issue #%s", c.Label, c.Issue).WithHint("check that you may label issues there")
	}
	if len(labels) > 1 {
		comment := "More than one lane has claimed this issue: " + Abbreviate(labels) + ". Remove all labels but one."
		_, _ = github.Run(ctx, r.Root, issue.InRepository("issue", "comment", c.Issue, "--body", comment)...)
		return fault.Refuse("issue #%s is claimed more than once: %s", c.Issue, Abbreviate(labels)).
			WithHint("give it up with `%s`", c.unlabelCommand(issue, c.Label))
	}
	return nil
}

func (c ClaimResult) unlabelCommand(issue github.Issue, label string) string {
	return plain.Shell(issue.InRepository("gh", "issue", "edit", c.Issue, "--remove-label", label)...)
}

// ErrOtherIssue is wrapped by the refusal of a URL whose number means another issue here.
var ErrOtherIssue = github.ErrOtherIssue

// FetchIssue fetches an issue that is given as for ParseIssue.
func (r *Repo) FetchIssue(ctx context.Context, given string) (github.Issue, error) {
	number, err := ParseIssue(given)
	if err != nil {
		return github.Issue{}, err
	}
	return github.FetchIssue(ctx, r.Root, number, given)
}

// CheckIssue refuses a text that names no issue, or one of another repository.
func (r *Repo) CheckIssue(ctx context.Context, given string) error {
	number, err := ParseIssue(given)
	if err != nil {
		return err
	}
	return github.CheckIssue(ctx, r.Root, number, given)
}

func laneLabels(issue github.Issue) []string {
	var labels []string
	for _, label := range issue.Labels {
		if strings.HasPrefix(label.Name, labelPrefix) {
			labels = append(labels, label.Name)
		}
	}
	return labels
}
