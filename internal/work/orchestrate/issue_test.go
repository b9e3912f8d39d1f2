package orchestrate

import (
	"testing"

	"handoff/internal/core/delivery"
	"handoff/internal/rig/fixture"
)

func markURL(t *testing.T, r *delivery.Request, url string) (IssueMark, error) {
	return MarkIssue(t.Context(), r, IssueOptions{IssueMark: IssueMark{Issue: url}})
}

func TestTheURLOfOriginsIssueIsMarkedWithoutAskingGitHub(t *testing.T) {
	r := newRequest(t)
	fixture.Git(t, r.Dir, "remote", "add", "origin", "git@github.com:me/shop.git")
	fakeGH(t, "exit 1")
	if mark, err := markURL(t, r, "https://github.com/me/shop/issues/4#top"); err != nil || mark.Issue != "4" {
		t.Errorf("got %+v, %v", mark, err)
	}
}
