package digest

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"time"

	"handoff/internal/platform/git"
)

// gitTime is how long a digest waits for git.
const gitTime = 2 * time.Second

// unpushed asks git how far the branch that work lands on is ahead of its upstream. If git cannot tell, it is not ahead.
func (g *gatherer) unpushed(ctx context.Context) Unpushed {
	if g.scope.Root == "" {
		return Unpushed{}
	}
	main, inGit := git.Find(g.scope.Root)
	if !inGit {
		return Unpushed{}
	}
	branch := cmp.Or(g.run.Options.Onto, g.Settings(g.Scope).IntegrationBranch, main.Position().Branch)
	if branch == "" {
		return Unpushed{}
	}
	ctx, cancel := context.WithTimeout(ctx, gitTime)
	defer cancel()
	// Git translates the word "ahead".
	out, err := main.Repo().With("LC_ALL=C").Run(ctx, "for-each-ref", "--count=1",
		"--format=%(refname) %(upstream:short) %(upstream:track,nobracket)", "refs/heads/"+branch)
	if err != nil {
		return Unpushed{}
	}
	var ref, upstream string
	var commits int
	if _, err := fmt.Sscanf(out, "%s %s ahead %d", &ref, &upstream, &commits); err != nil || ref != "refs/heads/"+branch {
		return Unpushed{}
	}
	return Unpushed{Scope: g.Scope, Branch: clean(branch), Upstream: clean(strings.TrimSuffix(upstream, "/"+branch)), Commits: commits}
}
