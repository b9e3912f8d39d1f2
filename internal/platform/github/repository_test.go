package github

import "testing"

func TestAnIssuesURLIsMatchedWithARemote(t *testing.T) {
	for _, test := range []struct {
		remote, issue string
		want          bool
	}{
		{"https://github.com/me/shop.git", "https://github.com/Me/Shop/issues/4#top", true},
		{"git@github.com:me/shop.git", "github.com/me/shop/issues/4", true},
		{"git@work-alias:me/shop", "https://www.github.com/me/shop/issues/4/", true},
		{"ssh://git@git.example.com:22/me/shop/", "https://git.example.com/me/shop/issues/4", true},
		{"https://github.com/me/issues", "https://github.com/me/issues/issues/4", true},
		{"https://github.com/me/shop", "https://git.example.com/me/shop/issues/4", false},
		{"https://github.com/me/workshop", "https://github.com/me/shop/issues/4", false},
		{"https://github.com/me/shop", "4", false},
	} {
		known := remotes{urls: map[string]string{"origin": test.remote}}
		if got := known.has(repositoryOf(test.issue)); got != test.want {
			t.Errorf("%s with the remote %s: %v", test.issue, test.remote, got)
		}
	}
}
