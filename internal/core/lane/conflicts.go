package lane

import (
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// Clash is two lanes whose work touches the same files.
// The integration branch counts as a lane, under its own name if no lane has it checked out.
type Clash struct {
	A string `json:"a"`
	B string `json:"b"`
	// Conflicts are the files that git could not merge.
	Conflicts []string `json:"conflicts"`
	// Overlap are the files that both changed, and that git can merge.
	Overlap []string `json:"overlap"`
}

// side is a lane's work as one commit.
type side struct {
	name, head string
	// commit is head with the uncommitted work on top.
	commit string
	// changed are the files that differ since the lane left the integration branch.
	changed []string
	// affected holds those files, and their folders that are no longer there, since git follows a renamed folder.
	affected map[string]bool
	// isIntegration marks the side of the integration branch.
	isIntegration bool
}

// touches reports whether s changed anything at or beneath a path that other affects.
// Two lanes of which neither touches the other cannot clash.
func (s side) touches(other side) bool {
	for _, file := range s.changed {
		for ; file != "."; file = path.Dir(file) {
			if other.affected[file] {
				return true
			}
		}
	}
	return false
}

// Conflicts merges every pair of lanes in memory, uncommitted work included, and returns those that clash.
// If lanes are named, only the pairs with one of them count.
// It writes only to a temporary folder: no index, object or ref of the repository changes.
func (r *Repo) Conflicts(ctx context.Context, named ...string) ([]Clash, error) {
	base, err := r.Integration(ctx)
	if err != nil {
		return nil, err
	}
	tmp, err := tempDir("handoff-conflicts-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(tmp) }()
	f := clashFinder{repo: r, base: base, named: named, tmp: tmp, objectsEnv: git.ObjectsIn(tmp, filepath.Join(r.commonDir, "objects"))}
	sides, err := f.readSides(ctx)
	if err != nil {
		return nil, err
	}
	clashes, err := f.compareAll(ctx, sides)
	if err != nil {
		return nil, err
	}
	return slices.DeleteFunc(clashes, func(c Clash) bool {
		return len(c.Conflicts)+len(c.Overlap) == 0 || !f.isAskedFor(c.A, c.B)
	}), nil
}

// clashFinder is one run of Conflicts.
type clashFinder struct {
	repo  *Repo
	base  Branch
	named []string
	tmp   string
	// objectsEnv has git write its objects to tmp.
	objectsEnv []string
}

func (f clashFinder) git(dir string) gitRunner { return f.repo.git(dir).with(f.objectsEnv...) }

func (f clashFinder) isAskedFor(a, b string) bool {
	return len(f.named) == 0 || slices.Contains(f.named, a) || slices.Contains(f.named, b)
}

// readSides returns the side of the integration branch, and then that of each lane which has changed anything.
func (f clashFinder) readSides(ctx context.Context) ([]side, error) {
	integration, checkedOut := f.repo.laneOnBranch(f.base.Name)
	if !checkedOut {
		integration = Lane{Name: f.base.Name, Head: f.base.Commit, Missing: true}
	}
	lanes := []Lane{integration}
	for _, l := range f.repo.Lanes {
		if l.Dir != integration.Dir && !l.isUnborn() {
			lanes = append(lanes, l)
		}
	}
	sides := make([]side, len(lanes))
	err := InParallel(len(lanes), func(i int) error {
		var err error
		sides[i], err = f.readSide(ctx, lanes[i])
		return unreadable(err, lanes[i])
	})
	if err != nil {
		return nil, err
	}
	sides[0].isIntegration = true
	return slices.DeleteFunc(sides, func(s side) bool { return !s.isIntegration && len(s.changed) == 0 }), nil
}

func (f clashFinder) readSide(ctx context.Context, l Lane) (side, error) {
	changes, err := f.repo.Changes(ctx, l)
	if err != nil {
		return side{}, err
	}
	s := side{name: l.Name, head: l.Head, commit: l.Head, changed: changes.authored(), affected: map[string]bool{}}
	if len(s.changed) > 0 {
		if s.commit, err = f.commitUncommitted(ctx, l, s.changed); err != nil {
			return side{}, err
		}
	}
	if l.Head != f.base.Commit {
		if s.changed, err = f.git(f.repo.Root).changedSince(ctx, f.base.Commit, s.commit); err != nil {
			return side{}, err
		}
	}
	for _, file := range s.changed {
		s.affected[file] = true
		for dir := path.Dir(file); dir != "." && !files.Exists(filepath.Join(l.Dir, dir)); dir = path.Dir(dir) {
			s.affected[dir] = true
		}
	}
	return s, nil
}

// commitUncommitted makes a temporary commit of the lane's index, with these paths as they are on disk.
func (f clashFinder) commitUncommitted(ctx context.Context, l Lane, paths []string) (string, error) {
	index := filepath.Join(f.tmp, l.Name+".index")
	if err := git.CopyIndex(filepath.Join(l.gitDir, "index"), index); err != nil {
		return "", fmt.Errorf("copy the index: %w", err)
	}
	g := f.git(l.Dir).withSettings("lfs.storage="+filepath.Join(f.tmp, "lfs"), "core.looseCompression=0")
	paths = slices.DeleteFunc(slices.Clone(paths), isNestedRepository)
	tree, err := g.onIndexCopy(index).withSettings(noHooks).writeTree(ctx, paths, nil)
	if err != nil {
		return "", err
	}
	return g.commitTree(ctx, tree, "Uncommitted work", l.Head)
}

// compareAll returns a Clash, which may be empty, for each pair of sides that is asked for.
// All pairs with the integration branch come first, since the others are judged by them.
func (f clashFinder) compareAll(ctx context.Context, sides []side) ([]Clash, error) {
	type pair struct{ a, b int }
	var pairs []pair
	for a := range sides {
		for b := a + 1; b < len(sides); b++ {
			if sides[a].isIntegration || f.isAskedFor(sides[a].name, sides[b].name) {
				pairs = append(pairs, pair{a, b})
			}
		}
	}
	clashes := make([]Clash, len(pairs))
	err := InParallel(len(pairs), func(i int) error {
		var err error
		clashes[i], err = f.compare(ctx, sides[pairs[i].a], sides[pairs[i].b])
		return err
	})
	if err != nil {
		return nil, err
	}
	// A lane may conflict with another only by what it took in from the integration branch.
	// That is reported once, against the integration branch.
	isInherited := func(file string, by, against int) bool {
		withIntegration := clashes[against-1]
		return !slices.Contains(sides[by].changed, file) && slices.Contains(withIntegration.Conflicts, file)
	}
	for i, p := range pairs {
		if !sides[p.a].isIntegration {
			clashes[i].Conflicts = slices.DeleteFunc(clashes[i].Conflicts, func(file string) bool {
				return isInherited(file, p.a, p.b) || isInherited(file, p.b, p.a)
			})
		}
	}
	return clashes, nil
}

// compare merges two sides in memory. If a is the integration branch, its changes are all that b has not taken in.
func (f clashFinder) compare(ctx context.Context, a, b side) (Clash, error) {
	g := f.git(f.repo.Root)
	c := Clash{A: a.name, B: b.name, Conflicts: []string{}, Overlap: []string{}}
	if a.isIntegration {
		if a.commit == b.head {
			return c, nil
		}
		var err error
		if a.changed, err = g.changedSince(ctx, b.commit, a.commit); err != nil {
			return c, gitRefusal(err, "git cannot compare %s with %s", a.name, b.name)
		}
		if len(a.changed) == 0 {
			return c, nil
		}
	} else if !a.touches(b) && !b.touches(a) {
		return c, nil
	}
	const exitConflict, exitUsage = 1, 129
	out, err := g.paths(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", a.commit, b.commit)
	switch {
	case git.ExitCode(err) == exitConflict && len(out) > 0:
		c.Conflicts = out[1:] // The first field is the tree.
	case git.ExitCode(err) == exitUsage:
		return c, fault.Refuse("this git cannot merge in memory").WithHint("install git 2.38 or later")
	case err != nil:
		return c, gitRefusal(err, "git cannot merge %s with %s", a.name, b.name)
	}
	for _, file := range sortedUnique(a.changed) {
		if b.affected[file] && !slices.Contains(c.Conflicts, file) {
			c.Overlap = append(c.Overlap, file)
		}
	}
	return c, nil
}
