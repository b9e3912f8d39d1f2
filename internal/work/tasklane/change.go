package tasklane

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"handoff/internal/core/lane"
	"handoff/internal/platform/git"
)

// largestSource is how much of a file is searched for tests and conflict markers.
const largestSource = 8 << 20

// change is what differs between two commits.
type change struct {
	tree string
	// paths has both names of a renamed file.
	paths          []string
	added, removed int
	// marked are the files that have gained a whole conflict, with its markers.
	marked       []string
	deletedTests []string
}

func readChange(ctx context.Context, root, base, head string) (change, error) {
	var c change
	g := git.Repo{Dir: root}
	pairs, err := g.DiffTrees(ctx, base, head, false)
	if err != nil {
		return c, fmt.Errorf("compare the work with its base: %w", err)
	}
	for _, p := range pairs {
		if p.Old.Mode != "" {
			c.paths = append(c.paths, p.Old.Path)
		}
		isNewPath := p.Old.Mode == "" || p.Old.Path != p.New.Path
		if p.New.Mode != "" && isNewPath {
			c.paths = append(c.paths, p.New.Path)
		}
	}
	var tests testCensus
	err = g.ReadPairs(ctx, pairs, largestSource, func(i int, before, after git.Blob) error {
		p := pairs[i]
		tests.add(p, string(before.Data), string(after.Data))
		if !after.Binary && !isTestData(p.New.Path) && countConflicts(after) > countConflicts(before) {
			c.marked = append(c.marked, p.New.Path)
		}
		return nil
	})
	if err != nil {
		return c, fmt.Errorf("read the changed files: %w", err)
	}
	c.deletedTests = tests.deleted()
	if c.tree, err = g.Run(ctx, "rev-parse", head+"^{tree}"); err != nil {
		return c, fmt.Errorf("find the tree of the work: %w", err)
	}
	counts, err := g.Run(ctx, "diff-tree", "-r", "--numstat", "--find-renames", base, head, "--")
	if err != nil {
		return c, fmt.Errorf("count the changed lines: %w", err)
	}
	for line := range strings.Lines(counts) {
		if fields := strings.Fields(line); len(fields) > 2 {
			added, _ := strconv.Atoi(fields[0]) // A binary file has dashes, and counts for nothing.
			removed, _ := strconv.Atoi(fields[1])
			c.added, c.removed = c.added+added, c.removed+removed
		}
	}
	return c, nil
}

func countConflicts(b git.Blob) int {
	open, _, end := lane.CountMarkers(string(b.Data))
	return min(open, end)
}
