package github

import (
	"context"
	"errors"
	"strings"

	"handoff/internal/platform/fault"
)

// ErrOtherIssue is wrapped in the refusal of a URL that belongs to none of the repository's remotes.
var ErrOtherIssue = errors.New("is not an issue of this repository")

// Issue is an issue on GitHub.
type Issue struct {
	Title, Body, URL string
	Labels           []struct{ Name string }
}

// Repository returns the HOST/OWNER/NAME that the issue belongs to.
func (issue Issue) Repository() string { return repositoryOf(issue.URL) }

// IsPullRequest reports whether the number turned out to be a pull request's, which gh shows as an issue too.
func (issue Issue) IsPullRequest() bool {
	return strings.Contains(issue.URL, issue.Repository()+"/pull/")
}

// InRepository adds to a gh command the flag that aims it at the issue's repository.
func (issue Issue) InRepository(args ...string) []string {
	return withRepository(issue.Repository(), args)
}

func withRepository(repository string, args []string) []string {
	if repository == "" {
		return args
	}
	return append(args, "--repo", repository)
}

// FetchIssue fetches the issue with the number n, which the user gave as that number or as a URL.
// A number is looked up in the default repository, and a URL in the remote that it names.
func FetchIssue(ctx context.Context, dir, n, given string) (Issue, error) {
	var issue Issue
	view := []string{"issue", "view", n, "--json", "title,body,url,labels"}
	asked := repositoryOf(given)
	if asked == "" {
		err := JSON(ctx, dir, &issue, view...)
		return issue, err
	}
	known := readRemotes(ctx, dir)
	if known.has(asked) {
		err := JSON(ctx, dir, &issue, withRepository(asked, view)...)
		return issue, err
	}
	// A remote may go by a name that the repository had before, so the URL that GitHub gives for the number decides.
	err := JSON(ctx, dir, &issue, view...)
	if err != nil && len(known.urls) == 0 {
		return issue, err
	}
	if err == nil && strings.HasSuffix(strings.ToLower("/"+issue.Repository()), strings.ToLower("/"+asked)) {
		return issue, nil
	}
	return Issue{}, fault.Refuse("%s %w, or of any of its remotes", given, ErrOtherIssue).
		WithHint("name another repository's issue in the text of a task instead")
}
