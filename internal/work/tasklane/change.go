package tasklane

import (
	"context"
	"fmt"
	"strconv"
	"strings"

	"golang.org/x/sync/errgroup"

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

// readChange reads the parts side by side. Each fills fields of its own.
func readChange(ctx context.Context, root, base, head string) (change, error) {
	var c change
	g := git.Repo{Dir: root}
	var reads errgroup.Group
	reads.Go(func() error { return c.readFiles(ctx, g, base, head) })
	reads.Go(func() error { return c.countLines(ctx, g, base, head) })
	reads.Go(func() (err error) {
		if c.tree, err = g.Run(ctx, "rev-parse", head+"^{tree}"); err != nil {
			return fmt.Errorf("find the tree of the work: %w", err)
		}
		return nil
	})
	err := reads.Wait()
	return c, err
}

func (c *change) readFiles(ctx context.Context, g git.Repo, base, head string) error {
	pairs, err := g.DiffTrees(ctx, base, head, false)
	if err != nil {
		return fmt.Errorf("compare the work with its base: %w", err)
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
		return fmt.Errorf("read the changed files: %w", err)
	}
	c.deletedTests = tests.deleted()
	return nil
}

func (c *change) countLines(ctx context.Context, g git.Repo, base, head string) error {
	counts, err := g.Run(ctx, "diff-tree", "-r", "--numstat", "--find-renames", base, head, "--")
	if err != nil {
		return fmt.Errorf("count the changed lines: %w", err)
	}
	for line := range strings.Lines(counts) {
		if fields := strings.Fields(line); len(fields) > 2 {
			added, _ := strconv.Atoi(fields[0]) // A binary file has dashes, and counts for nothing.
			removed, _ := strconv.Atoi(fields[1])
			c.added, c.removed = c.added+added, c.removed+removed
		}
	}
	return nil
}

func countConflicts(b git.Blob) int {
	open, _, end := lane.CountMarkers(string(b.Data))
	return min(open, end)
}
