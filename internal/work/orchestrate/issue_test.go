package orchestrate

import (
	"strings"
	"testing"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/platform/files"
	"handoff/internal/rig/fixture"
)

func markURL(t *testing.T, r *delivery.Request, url string) (IssueMark, error) {
	return MarkIssue(t.Context(), r, IssueOptions{IssueMark: IssueMark{Issue: url}})
}

func TestTheURLOfAnotherRepositorysIssueIsNotMarked(t *testing.T) {
	r := newRequest(t)
	fixture.Git(t, r.Dir, "remote", "add", "origin", "https://github.com/me/shop.git")
	fixture.Git(t, r.Dir, "remote", "add", "upstream", "https://github.com/them/shop.git")
	for _, gh := range []string{`echo '{"url": "https://github.com/me/shop/issues/4"}'`, "exit 1"} {
		fakeGH(t, gh)
		for _, url := range []string{"https://github.com/else/blog/issues/4", "https://github.com/them/shop/issues/4"} {
			_, err := markURL(t, r, url)
			fixture.WantRefusal(t, err, url+" is not an issue of this repository")
			_, err = Add(t.Context(), r, AddOptions{Spec: lane.Spec{Name: "ann"}, Issue: url})
			fixture.WantRefusal(t, err, url+" is not an issue of this repository")
		}
	}
	if lane.Issue(r.Dir) != "" || files.Exists(r.Dir+"_ann") {
		t.Error("a refused command left a mark or a lane")
	}
}

func TestTheURLOfOriginsIssueIsMarkedWithoutAskingGitHub(t *testing.T) {
	r := newRequest(t)
	fixture.Git(t, r.Dir, "remote", "add", "origin", "git@github.com:me/shop.git")
	fakeGH(t, "exit 1")
	if mark, err := markURL(t, r, "https://github.com/me/shop/issues/4#top"); err != nil || mark.Issue != "4" {
		t.Errorf("got %+v, %v", mark, err)
	}
}

func TestGitHubDecidesOnAURLOnceAnotherDefaultIsChosen(t *testing.T) {
	r := newRequest(t)
	fixture.Git(t, r.Dir, "remote", "add", "origin", "https://github.com/me/shop.git")
	fixture.Git(t, r.Dir, "remote", "add", "upstream", "https://github.com/them/shop.git")
	fixture.Git(t, r.Dir, "config", "remote.upstream.gh-resolved", "base")
	fakeGH(t, `echo '{"url": "https://github.com/them/shop/issues/4"}'`)
	_, err := markURL(t, r, "https://github.com/me/shop/issues/4")
	fixture.WantRefusal(t, err, "#4 means https://github.com/them/shop/issues/4")
	if mark, err := markURL(t, r, "https://github.com/them/shop/issues/4"); err != nil || mark.Issue != "4" {
		t.Errorf("got %+v, %v", mark, err)
	}
}

func TestAnIssueOfAnotherRemoteIsDispatchedByItsURL(t *testing.T) {
	const theirs = "https://github.com/them/shop/issues/4"
	r := newRequest(t)
	fixture.Git(t, r.Dir, "remote", "add", "origin", "https://github.com/me/shop.git")
	fixture.Git(t, r.Dir, "remote", "add", "upstream", "https://github.com/them/shop.git")
	fakeGH(t, `case "$*" in *--repo*) owner=them;; *) owner=me;; esac; echo '{"url": "https://github.com/'$owner'/shop/issues/4"}'`)
	a := addWorker(t, r, "impl", "api")
	_, err := Dispatch(t.Context(), r, Task{To: "impl", Issue: "https://github.com/else/blog/issues/4"})
	fixture.WantRefusal(t, err, "is not an issue of this repository")
	sent, err := Dispatch(t.Context(), r, Task{To: "impl", Issue: theirs})
	fixture.Must(t, err)
	fixture.Want(t, sent.Message.Body, strings.HasPrefix(sent.Message.Body, "Resolve issue "+theirs), true)
	fixture.Want(t, "the mark, the ref and the warnings", []any{lane.Issue(a.Session.Dir), sent.Message.Ref, len(sent.Warnings)}, []any{"", "", 1})
}
