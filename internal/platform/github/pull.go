package github

import (
	"context"
	"fmt"
	"net/url"
	"path"
	"slices"
	"time"
)

// Pull is a pull request.
type Pull struct {
	Number    int       `json:"number"`
	URL       string    `json:"html_url"`
	State     string    `json:"state"`
	Body      string    `json:"body"`
	Head      Tip       `json:"head"`
	Base      Tip       `json:"base"`
	UpdatedAt time.Time `json:"updated_at"`
	MergedAt  time.Time `json:"merged_at"`
	// MergeCommit is only a trial merge until the pull request is merged.
	MergeCommit string `json:"merge_commit_sha"`

	// A list of pull requests lacks these.
	MergeableState string `json:"mergeable_state"`
	Comments       int    `json:"comments"`
	ReviewComments int    `json:"review_comments"`
}

// Tip is a branch and its commit.
type Tip struct {
	Branch string `json:"ref"`
	Commit string `json:"sha"`
}

// IsOpen reports whether the pull request is neither merged nor closed.
func (p Pull) IsOpen() bool { return p.State == "open" }

// IsMerged reports whether the pull request was merged, in any of GitHub's ways.
func (p Pull) IsMerged() bool { return !p.MergedAt.IsZero() }

// Conflicts reports whether GitHub has found that the pull request conflicts with its base.
func (p Pull) Conflicts() bool { return p.MergeableState == "dirty" }

// NewPull is a request for a pull request. Head is OWNER:BRANCH.
type NewPull struct {
	Title string `json:"title"`
	Body  string `json:"body"`
	Head  string `json:"head"`
	Base  string `json:"base"`
}

// PullChange is what to change of a pull request. An empty field stays as it is.
type PullChange struct {
	State string `json:"state,omitempty"`
	Body  string `json:"body,omitempty"`
}

// PullAt fetches the pull request with this URL.
func (r Repository) PullAt(ctx context.Context, url string) (Pull, error) {
	var pull Pull
	err := r.get(ctx, "pulls/"+path.Base(url), &pull)
	return pull, err
}

// PullsFrom lists the pull requests of OWNER:BRANCH in any state, newest first.
func (r Repository) PullsFrom(ctx context.Context, head string) ([]Pull, error) {
	all, err := pages[[]Pull](ctx, r, "pulls?state=all&per_page=100&head="+url.QueryEscape(head))
	return slices.Concat(all...), err
}

// OpenPull makes a pull request.
func (r Repository) OpenPull(ctx context.Context, request NewPull) (Pull, error) {
	var pull Pull
	err := r.send(ctx, "POST", "pulls", request, &pull)
	return pull, err
}

// ChangePull returns the pull request as it is after the change.
func (r Repository) ChangePull(ctx context.Context, number int, change PullChange) (Pull, error) {
	var pull Pull
	err := r.send(ctx, "PATCH", fmt.Sprint("pulls/", number), change, &pull)
	return pull, err
}
