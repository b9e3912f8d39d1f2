package lane

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
)

// planner works out what Create has to do. It changes nothing.
type planner struct {
	repo *Repo
	opts CreateOptions
	refs refs
	base Branch
	// from is the commit that opts.From names, or "".
	from string
	// independent says that opts.From is a tag, or a long-lived branch other than base.
	independent bool
}

// plan checks every lane that is asked for, and returns what is to be done for each.
func (r *Repo) plan(ctx context.Context, opts CreateOptions) ([]CreateResult, error) {
	all, err := r.refs(ctx)
	if err != nil {
		return nil, err
	}
	base, err := r.integration(all, opts.Integration)
	if err != nil {
		return nil, err
	}
	p := planner{repo: r, opts: opts, refs: all, base: base}
	if err := p.resolveFrom(ctx); err != nil {
		return nil, err
	}
	var planned []CreateResult
	for _, spec := range opts.Lanes {
		m, err := p.planLane(ctx, spec)
		if err != nil {
			return nil, err
		}
		planned = append(planned, m)
	}
	return planned, nil
}

func (p *planner) resolveFrom(ctx context.Context) error {
	if p.opts.From == "" {
		return nil
	}
	g := p.repo.git(p.repo.openedIn)
	if p.from, _ = g.Resolve(ctx, p.opts.From+"^{commit}"); p.from == "" {
		return fault.Refuse("%q names no commit", p.opts.From).WithHint("give a branch, tag or commit to start from")
	}
	tag, _ := g.Resolve(ctx, "refs/tags/"+p.opts.From)
	branch := strings.TrimPrefix(p.opts.From, "origin/")
	otherLine := branch != p.base.Name && p.refs.isLongLived(branch)
	p.independent = tag != "" || otherLine
	return nil
}

func (p *planner) planLane(ctx context.Context, spec Spec) (CreateResult, error) {
	r := p.repo
	if err := checkName(spec.Name); err != nil {
		return CreateResult{}, err
	}
	dir, branch := r.placeFor(spec)
	old, exists, err := r.existingLane(spec, dir)
	if err != nil {
		return CreateResult{}, err
	}
	switch {
	case !exists:
		if err := r.checkListedPlace(spec, dir); err != nil {
			return CreateResult{}, err
		}
		return p.planWorktree(ctx, spec, CreateResult{Lane: Lane{Name: spec.Name, Dir: dir, Branch: branch}})
	case !old.Missing:
		m := CreateResult{Lane: old, Steps: []string{}, Notes: []string{}}
		m.adopted = !strings.EqualFold(old.Name, spec.Name) && r.LanesFile.nameOf(old.Dir) == ""
		if m.adopted {
			m.Name, m.record.Name = spec.Name, spec.Name
		}
		return m, nil
	case old.Branch == "":
		return CreateResult{}, fault.Refuse("the folder of the lane %s is gone, and it was on no branch", old.Name).
			WithHint("end it with `handoff lane close %s`", old.Name)
	}
	again := Lane{Name: spec.Name, Dir: old.Dir, Branch: old.Branch, record: old.record}
	return p.planWorktree(ctx, spec, CreateResult{Lane: again, recreated: true})
}

// placeFor returns the folder and the branch of a new lane. The spec decides first, and then LANES.md.
func (r *Repo) placeFor(spec Spec) (dir, branch string) {
	dir, branch = r.Root+"_"+spec.Name, spec.Name
	if listed, ok := r.LanesFile.lane(spec.Name); ok {
		branch = "lane/" + listed.Short + "/init"
		if len(listed.Paths) == 1 {
			dir = listed.Paths[0]
		}
	}
	if spec.Dir != "" {
		dir = files.Real(ExpandPath(r.Env, spec.Dir, ""))
	}
	return dir, cmp.Or(spec.Branch, branch)
}

// existingLane returns the lane that already has the spec's name or its folder dir. It refuses one that contradicts the spec.
func (r *Repo) existingLane(spec Spec, dir string) (old Lane, exists bool, err error) {
	old, exists = r.named(spec.Name)
	if exists && spec.Dir != "" && old.Dir != dir {
		return old, true, fault.Refuse("the lane %s is already in %s", old.Name, old.Dir).
			WithHint("choose another name, or end that one with `handoff lane close %s`", old.Name)
	}
	if !exists {
		old, exists = r.first(func(l Lane) bool { return l.Dir == dir })
	}
	if !exists {
		return Lane{}, false, nil
	}
	if err := r.CheckLinked(old); err != nil {
		return old, true, err
	}
	nameIsFixed := old.record.Name != "" || old.Name == Main
	if nameIsFixed && !strings.EqualFold(old.Name, spec.Name) {
		return old, true, fault.Refuse("%s is already the lane %s", dir, old.Name).WithHint("use that name, or choose another folder")
	}
	if spec.Branch != "" && spec.Branch != old.Branch {
		return old, true, fault.Refuse("the lane %s exists, and is not on the branch %s", old.Name, spec.Branch).
			WithHint("switch it with git, or choose another name")
	}
	return old, true, nil
}

// checkListedPlace lets the repository's own LANES.md place a lane only beside the repository.
// That file may have come with a clone, and could otherwise aim a checkout at the user's settings.
func (r *Repo) checkListedPlace(spec Spec, dir string) error {
	beside := filepath.Dir(dir) == filepath.Dir(r.Root) && !strings.HasPrefix(filepath.Base(dir), ".")
	listedByRepository := filepath.Dir(r.LanesFile.Path) == r.Root
	if spec.Dir != "" || beside || !listedByRepository {
		return nil
	}
	return fault.Refuse("the repository's %s puts the lane %s in %s, which is not beside the repository", lanesFileName, spec.Name, dir).
		WithHint("if you want it there, run `%s`", plain.Shell("handoff", "lane", "add", spec.Name, "--dir", dir))
}

// planWorktree completes the plan of a lane whose name, folder and branch are known, and which needs a worktree.
func (p *planner) planWorktree(ctx context.Context, spec Spec, m CreateResult) (CreateResult, error) {
	if err := p.repo.checkPlaceIsFree(m.Lane); err != nil {
		return CreateResult{}, err
	}
	m.New, m.Notes, m.Head = true, []string{}, p.refs.local(m.Branch)
	m.gitArgs = []string{"worktree", "add", "--quiet"}
	if m.recreated {
		m.gitArgs = append(m.gitArgs, "--force")
	}
	newBranch := m.Head == ""
	if newBranch {
		var start string
		m.Head, start = p.startOf(spec)
		m.gitArgs = append(m.gitArgs, "-b", m.Branch, m.Dir, start)
	} else {
		m.gitArgs = append(m.gitArgs, m.Dir, m.Branch)
	}
	if p.from != "" && p.from != m.Head {
		return CreateResult{}, fault.Refuse("the branch %s exists, and so cannot start at %s", m.Branch, p.opts.From).
			WithHint("leave --from out, or name a new branch with --branch")
	}
	if m.record.Name == "" {
		m.record = record{Name: m.Name, Branch: m.Branch, From: p.opts.Integration, NewBranch: newBranch, Independent: p.independent}
	}
	m.Steps = []string{plain.Shell(append([]string{"git"}, m.gitArgs...)...)}
	if newBranch || m.recreated {
		return m, nil
	}
	ahead, behind, err := p.repo.Distance(ctx, m.Head, p.base.Commit)
	if err != nil {
		return CreateResult{}, err
	}
	m.Notes = append(m.Notes, fmt.Sprintf("The lane %s takes up the branch %s, which existed before. It is %s ahead of %s and %d behind.",
		m.Name, m.Branch, plain.Count(ahead, "commit"), p.base.Name, behind))
	return m, nil
}

// startOf returns the commit where a new branch starts, and the name by which git is given it.
func (p *planner) startOf(spec Spec) (commit, name string) {
	if p.from != "" {
		return p.from, p.from
	}
	// A branch that is asked for by name may so far be only on the remote. Given that ref's name, git tracks it.
	if remote := originPrefix + spec.Branch; p.refs[remote] != "" {
		return p.refs[remote], remote
	}
	return p.base.Commit, p.base.Commit
}

// checkPlaceIsFree refuses a new worktree whose folder or branch is taken.
func (r *Repo) checkPlaceIsFree(l Lane) error {
	entries, err := os.ReadDir(l.Dir)
	isNoFolder := err != nil && files.Exists(l.Dir)
	if len(entries) > 0 || isNoFolder {
		return fault.Refuse("%s is in the way of the lane %s: it is no worktree of this repository", l.Dir, l.Name).
			WithHint("move it away, or choose another folder with `handoff lane add %s --dir DIR`", l.Name)
	}
	if other, taken := r.laneOnBranch(l.Branch); taken {
		return fault.Refuse("the branch %s is checked out in %s", l.Branch, other.Dir).
			WithHint("choose another with `handoff lane add %s --branch BRANCH`", l.Name)
	}
	if strings.HasPrefix(l.Branch, "-") {
		return fault.Refuse("invalid branch %q", l.Branch).WithHint("choose one that does not start with -")
	}
	return nil
}
