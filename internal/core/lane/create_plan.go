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

func (r *Repo) plan(ctx context.Context, p CreateOptions) (made []CreateResult, err error) {
	all, err := r.refs(ctx)
	if err != nil {
		return nil, err
	}
	base, err := r.integration(all, p.Integration)
	if err != nil {
		return nil, err
	}
	from, apart := "", false
	if p.From != "" {
		if from, _ = r.git(r.openedIn).Resolve(ctx, p.From+"^{commit}"); from == "" {
			return nil, fault.Refuse("%q names no commit", p.From).WithHint("give a branch, tag or commit to start from")
		}
		tag, _ := r.git(r.openedIn).Resolve(ctx, "refs/tags/"+p.From)
		branch := strings.TrimPrefix(p.From, "origin/")
		apart = tag != "" || branch != base.Name && all.isLongLived(branch)
	}
	for _, want := range p.Lanes {
		// A branch that is asked for by name may be somebody's, which only the remote has so far.
		const remote = "refs/remotes/origin/"
		theirs := all[remote+want.Branch]
		m, err := r.planOne(want, all, cmp.Or(from, theirs, base.Commit))
		if err != nil {
			return nil, err
		}
		forks := all.local(m.Branch) == ""
		if m.New && !forks && from != "" && from != m.Head {
			return nil, fault.Refuse("the branch %s exists, and so cannot start at %s", m.Branch, p.From).WithHint("leave --from out, or name a new branch with --branch")
		}
		if m.New && forks && from == "" && theirs != "" {
			m.gitArgs[len(m.gitArgs)-1] = remote + want.Branch // git then tracks it
		}
		if m.New && m.record.Name == "" {
			m.record = record{Name: m.Name, Branch: m.Branch, From: p.Integration, NewBranch: forks, Independent: apart}
		}
		if m.New {
			m.Steps = append(m.Steps, plain.Shell(append([]string{"git"}, m.gitArgs...)...))
		}
		m.Notes = []string{}
		if m.New && !forks && !m.recreated {
			ahead, behind, err := r.Distance(ctx, m.Head, base.Commit)
			if err != nil {
				return nil, err
			}
			m.Notes = append(m.Notes, fmt.Sprintf("The lane %s takes up the branch %s, which existed before. It is %s ahead of %s and %d behind.",
				m.Name, m.Branch, plain.Count(ahead, "commit"), base.Name, behind))
		}
		made = append(made, m)
	}
	return made, nil
}

func (r *Repo) planOne(want Spec, all refs, start string) (CreateResult, error) {
	if err := checkName(want.Name); err != nil {
		return CreateResult{}, err
	}
	dir, branch := r.Root+"_"+want.Name, want.Name
	if listed, ok := r.LanesFile.lane(want.Name); ok {
		if branch = "lane/" + listed.Short + "/init"; len(listed.Paths) == 1 {
			dir = listed.Paths[0]
		}
	}
	if want.Dir != "" {
		dir = files.Real(expand(want.Dir, ""))
	}
	old, exists := r.named(want.Name)
	if exists && want.Dir != "" && old.Dir != dir {
		return CreateResult{}, fault.Refuse("the lane %s is already in %s", old.Name, old.Dir).WithHint("choose another name, or end that one with `handoff lane close %s`", old.Name)
	}
	if !exists {
		old, exists = r.first(func(l Lane) bool { return l.Dir == dir })
	}
	if err := r.CheckLinked(old); err != nil {
		return CreateResult{}, err
	}
	// A LANES.md that came with a clone could aim a checkout at the user's settings.
	beside := filepath.Dir(dir) == filepath.Dir(r.Root) && !strings.HasPrefix(filepath.Base(dir), ".")
	switch {
	case !exists && want.Dir == "" && !beside && filepath.Dir(r.LanesFile.Path) == r.Root:
		return CreateResult{}, fault.Refuse("the repository's %s puts the lane %s in %s, which is not beside the repository", lanesFileName, want.Name, dir).
			WithHint("if you want it there, run `%s`", plain.Shell("handoff", "lane", "add", want.Name, "--dir", dir))
	case exists && (old.record.Name != "" || old.Name == Main) && !strings.EqualFold(old.Name, want.Name):
		return CreateResult{}, fault.Refuse("%s is already the lane %s", dir, old.Name).WithHint("use that name, or choose another folder")
	case exists && want.Branch != "" && want.Branch != old.Branch:
		return CreateResult{}, fault.Refuse("the lane %s exists, and is not on the branch %s", old.Name, want.Branch).WithHint("switch it with git, or choose another name")
	case exists && !old.Missing:
		m := CreateResult{Lane: old, Steps: []string{}}
		if m.adopted = !strings.EqualFold(old.Name, want.Name) && r.LanesFile.nameOf(old.Dir) == ""; m.adopted {
			m.Name, m.record.Name = want.Name, want.Name
		}
		return m, nil
	case exists && old.Branch == "":
		return CreateResult{}, fault.Refuse("the folder of the lane %s is gone, and it was on no branch", old.Name).WithHint("end it with `handoff lane close %s`", old.Name)
	case exists:
		dir, branch = old.Dir, old.Branch
	}
	return r.planNew(Lane{Name: want.Name, Dir: dir, Branch: cmp.Or(want.Branch, branch), record: old.record}, all, start, exists)
}

// planNew plans a worktree. again says that git still lists one whose folder is gone.
func (r *Repo) planNew(l Lane, all refs, start string, again bool) (CreateResult, error) {
	if entries, err := os.ReadDir(l.Dir); len(entries) > 0 || err != nil && files.Exists(l.Dir) {
		return CreateResult{}, fault.Refuse("%s is in the way of the lane %s: it is no worktree of this repository", l.Dir, l.Name).
			WithHint("move it away, or choose another folder with `handoff lane add %s --dir DIR`", l.Name)
	}
	if other, taken := r.laneOnBranch(l.Branch); taken {
		return CreateResult{}, fault.Refuse("the branch %s is checked out in %s", l.Branch, other.Dir).WithHint("choose another with `handoff lane add %s --branch BRANCH`", l.Name)
	}
	if strings.HasPrefix(l.Branch, "-") {
		return CreateResult{}, fault.Refuse("invalid branch %q", l.Branch).WithHint("choose one that does not start with -")
	}
	m := CreateResult{Lane: l, New: true, recreated: again, gitArgs: []string{"worktree", "add", "--quiet"}}
	if again {
		m.gitArgs = append(m.gitArgs, "--force")
	}
	if m.Head = all.local(l.Branch); m.Head != "" {
		m.gitArgs = append(m.gitArgs, l.Dir, l.Branch)
	} else {
		m.Head, m.gitArgs = start, append(m.gitArgs, "-b", l.Branch, l.Dir, start)
	}
	return m, nil
}
