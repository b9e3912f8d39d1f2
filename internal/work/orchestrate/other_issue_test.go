package orchestrate

import (
	"testing"

	"handoff/internal/core/lane"
	"handoff/internal/platform/files"
	"handoff/internal/rig/fixture"
)

func TestTheURLOfAnotherRepositorysIssueIsNotMarked(t *testing.T) {
	const url = "https://github.com/else/blog/issues/4"
	r := newRequest(t)
	fixture.Git(t, r.Dir, "remote", "add", "origin", "https://github.com/me/shop.git")
	for _, gh := range []string{`echo '{"url": "https://github.com/me/shop/issues/4"}'`, "exit 1"} {
		fakeGH(t, gh)
		_, err := markURL(t, r, url)
		fixture.WantRefusal(t, err, url+" is not an issue of this repository")
		_, err = Add(t.Context(), r, AddOptions{Spec: lane.Spec{Name: "ann"}, Issue: url})
		fixture.WantRefusal(t, err, url+" is not an issue of this repository")
	}
	if lane.Issue(r.Dir) != "" || files.Exists(r.Dir+"_ann") {
		t.Error("a refused command left a mark or a lane")
	}
}
