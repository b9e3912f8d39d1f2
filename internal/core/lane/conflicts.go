package lane

import (
	"cmp"
	"context"
	"os"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"sync"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// Clash is two lanes whose work touches the same files. The integration branch counts as a lane, under its own name if no lane holds it.
type Clash struct {
	A         string   `json:"a"`
	B         string   `json:"b"`
	Conflicts []string `json:"conflicts"` // git could not merge these
	Overlap   []string `json:"overlap"`   // both changed these, and git can merge them
}

// side is a lane's work as one commit.
type side struct {
	name, head, commit string
	changed            []string // since it left the integration branch
	// claims holds those paths, and their folders that are no longer there, since git follows a renamed folder.
	claims map[string]bool
}

func (x *side) claim(l Lane) {
	x.claims = map[string]bool{}
	for _, file := range x.changed {
		x.claims[file] = true
		for dir := path.Dir(file); dir != "." && !files.Exists(filepath.Join(l.Dir, dir)); dir = path.Dir(dir) {
			x.claims[dir] = true
		}
	}
}

// touches reports whether x changed anything at or beneath a path that other claims. Without that, either way round, they cannot clash.
func (x *side) touches(other side) bool {
	for _, file := range x.changed {
		for ; file != "."; file = path.Dir(file) {
			if other.claims[file] {
				return true
			}
		}
	}
	return false
}

// Conflicts merges every pair of lanes in memory, uncommitted work included, and returns those that clash.
// It writes only to a temporary folder: no index, object or ref of the repository changes.
func (r *Repo) Conflicts(ctx context.Context) ([]Clash, error) {
	base, err := r.Integration(ctx)
	if err != nil {
		return nil, err
	}
	scratch, err := tempDir("handoff-conflicts-")
	if err != nil {
		return nil, err
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	private := git.ObjectsIn(scratch, filepath.Join(r.commonDir, "objects"))

	first, held := r.laneOnBranch(base.Name)
	if !held {
		first = Lane{Name: base.Name, Head: base.Commit, Missing: true}
	}
	lanes := append([]Lane{first}, slices.DeleteFunc(slices.Clone(r.Lanes), func(l Lane) bool { return l.Dir == first.Dir || l.isUnborn() })...)
	sides := make([]side, len(lanes))
	if err := InParallel(len(lanes), func(i int) (err error) {
		sides[i], err = r.readSide(ctx, lanes[i], base, scratch, private)
		sides[i].claim(lanes[i])
		return gitRefusal(err, "git cannot read the lane %s", lanes[i].Name)
	}); err != nil {
		return nil, err
	}
	sides = append(sides[:1], slices.DeleteFunc(sides[1:], func(x side) bool { return len(x.changed) == 0 })...)

	var pairs [][2]int
	for a := range sides {
		for b := a + 1; b < len(sides); b++ {
			pairs = append(pairs, [2]int{a, b})
		}
	}
	clashes := make([]Clash, len(pairs))
	if err := InParallel(len(pairs), func(i int) (err error) {
		clashes[i], err = compareSides(ctx, r.git(r.Root).with(private...), sides[pairs[i][0]], sides[pairs[i][1]], pairs[i][0] == 0)
		return err
	}); err != nil {
		return nil, err
	}
	// What a lane has only taken in from the integration branch is reported once, against that branch. Those pairs come first.
	for i := len(sides) - 1; i < len(pairs); i++ {
		a, b := pairs[i][0], pairs[i][1]
		clashes[i].Conflicts = slices.DeleteFunc(clashes[i].Conflicts, func(file string) bool {
			return !slices.Contains(sides[a].changed, file) && slices.Contains(clashes[b-1].Conflicts, file) ||
				!slices.Contains(sides[b].changed, file) && slices.Contains(clashes[a-1].Conflicts, file)
		})
	}
	return slices.DeleteFunc(clashes, func(c Clash) bool { return len(c.Conflicts)+len(c.Overlap) == 0 }), nil
}

func (r *Repo) readSide(ctx context.Context, l Lane, base Branch, scratch string, private []string) (side, error) {
	x := side{name: l.Name, head: l.Head, commit: l.Head}
	c, err := r.Changes(ctx, l)
	if err != nil {
		return x, err
	}
	if x.changed = slices.Concat(c.Work, c.Decisions); len(x.changed) > 0 {
		g := r.git(l.Dir).with(private...)
		g.flags = slices.Concat(g.flags, []string{"-c", "lfs.storage=" + filepath.Join(scratch, "lfs"), "-c", "core.looseCompression=0"})
		tree, err := treeWith(ctx, g, l, scratch, x.changed)
		if err != nil {
			return x, err
		}
		if x.commit, err = commitOf(ctx, g, tree, "Uncommitted work", l.Head); err != nil {
			return x, err
		}
	}
	if l.Head != base.Commit {
		x.changed, err = r.git(r.Root).with(private...).changedSince(ctx, base.Commit, x.commit)
	}
	return x, err
}

// compareSides compares two sides. If a is the integration branch, its changes are all that b has not taken in.
func compareSides(ctx context.Context, g gitRunner, a, b side, integration bool) (c Clash, err error) {
	c = Clash{A: a.name, B: b.name, Conflicts: []string{}, Overlap: []string{}}
	if integration && a.commit == b.head || !integration && !a.touches(b) && !b.touches(a) {
		return c, nil
	}
	if integration {
		if a.changed, err = g.changedSince(ctx, b.commit, a.commit); err != nil || len(a.changed) == 0 {
			return c, gitRefusal(err, "git cannot compare %s with %s", a.name, b.name)
		}
	}
	out, err := g.paths(ctx, "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", a.commit, b.commit)
	switch {
	case git.ExitCode(err) == 1 && len(out) > 0:
		c.Conflicts = out[1:]
	case git.ExitCode(err) == 129:
		return c, fault.Refuse("this git cannot merge in memory").WithHint("install git 2.38 or later")
	case err != nil:
		return c, gitRefusal(err, "git cannot merge %s with %s", a.name, b.name)
	}
	for _, file := range slices.Compact(slices.Sorted(slices.Values(a.changed))) {
		if b.claims[file] && !slices.Contains(c.Conflicts, file) {
			c.Overlap = append(c.Overlap, file)
		}
	}
	return c, nil
}

// InParallel does n pieces of work, a few at a time, and returns the first one's error that has one.
func InParallel(n int, work func(i int) error) error {
	errs := make([]error, n)
	slots := make(chan struct{}, 2*runtime.NumCPU())
	var all sync.WaitGroup
	for i := range n {
		slots <- struct{}{}
		all.Go(func() {
			errs[i] = work(i)
			<-slots
		})
	}
	all.Wait()
	return cmp.Or(errs...)
}
