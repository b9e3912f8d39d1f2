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

func (s *Repo) plan(ctx context.Context, p CreateOptions) (made []CreateResult, err error) {
	all, err := s.refs(ctx)
	if err != nil {
		return nil, err
	}
	base, err := s.integration(all, p.Integration)
	if err != nil {
		return nil, err
	}
	from, apart := "", false
	if p.From != "" {
		if from, _ = s.git(s.here).Resolve(ctx, p.From+"^{commit}"); from == "" {
			return nil, fault.Refuse("%q names no commit", p.From).WithHint("give a branch, tag or commit to start from")
		}
		tag, _ := s.git(s.here).Resolve(ctx, "refs/tags/"+p.From)
		branch := strings.TrimPrefix(p.From, "origin/")
		apart = tag != "" || branch != base.Name && all.lasting(branch)
	}
	for _, want := range p.Lanes {
		// A branch that is asked for by name may be somebody's, which only the remote has so far.
		const remote = "refs/remotes/origin/"
		theirs := all[remote+want.Branch]
		m, err := s.planOne(want, all, cmp.Or(from, theirs, base.Commit))
		if err != nil {
			return nil, err
		}
		forks := all.local(m.Branch) == ""
		if m.New && !forks && from != "" && from != m.Head {
			return nil, fault.Refuse("the branch %s exists, and so cannot start at %s", m.Branch, p.From).WithHint("leave --from out, or name a new branch with --branch")
		}
		if m.New && forks && from == "" && theirs != "" {
			m.add[len(m.add)-1] = remote + want.Branch // git then tracks it
		}
		if m.New && m.record.Name == "" {
			m.record = record{Name: m.Name, Branch: m.Branch, From: p.Integration, Forked: forks, Apart: apart}
		}
		if m.New {
			m.Steps = append(m.Steps, plain.Shell(append([]string{"git"}, m.add...)...))
		}
		m.Notes = []string{}
		if m.New && !forks && !m.again {
			ahead, behind, err := s.Distance(ctx, m.Head, base.Commit)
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

func (s *Repo) planOne(want Spec, all refs, start string) (CreateResult, error) {
	if err := checkName(want.Name); err != nil {
		return CreateResult{}, err
	}
	dir, branch := s.Root+"_"+want.Name, want.Name
	if listed, ok := s.LanesFile.lane(want.Name); ok {
		if branch = "lane/" + listed.Short + "/init"; len(listed.Paths) == 1 {
			dir = listed.Paths[0]
		}
	}
	if want.Dir != "" {
		dir = files.Real(expand(want.Dir, ""))
	}
	old, exists := s.named(want.Name)
	if exists && want.Dir != "" && old.Dir != dir {
		return CreateResult{}, fault.Refuse("the lane %s is already in %s", old.Name, old.Dir).WithHint("choose another name, or end that one with `handoff lane close %s`", old.Name)
	}
	if !exists {
		old, exists = s.first(func(l Lane) bool { return l.Dir == dir })
	}
	if err := s.CheckLinked(old); err != nil {
		return CreateResult{}, err
	}
	// A LANES.md that came with a clone could aim a checkout at the user's settings.
	beside := filepath.Dir(dir) == filepath.Dir(s.Root) && !strings.HasPrefix(filepath.Base(dir), ".")
	switch {
	case !exists && want.Dir == "" && !beside && filepath.Dir(s.LanesFile.Path) == s.Root:
		return CreateResult{}, fault.Refuse("the repository's %s puts the lane %s in %s, which is not beside the repository", registerFile, want.Name, dir).
			WithHint("if you want it there, run `%s`", plain.Shell("handoff", "lane", "add", want.Name, "--dir", dir))
	case exists && (old.record.Name != "" || old.Name == Main) && !strings.EqualFold(old.Name, want.Name):
		return CreateResult{}, fault.Refuse("%s is already the lane %s", dir, old.Name).WithHint("use that name, or choose another folder")
	case exists && want.Branch != "" && want.Branch != old.Branch:
		return CreateResult{}, fault.Refuse("the lane %s exists, and is not on the branch %s", old.Name, want.Branch).WithHint("switch it with git, or choose another name")
	case exists && !old.Missing:
		m := CreateResult{Lane: old, Steps: []string{}}
		if m.adopted = !strings.EqualFold(old.Name, want.Name) && s.LanesFile.nameOf(old.Dir) == ""; m.adopted {
			m.Name, m.record.Name = want.Name, want.Name
		}
		return m, nil
	case exists && old.Branch == "":
		return CreateResult{}, fault.Refuse("the folder of the lane %s is gone, and it was on no branch", old.Name).WithHint("end it with `handoff lane close %s`", old.Name)
	case exists:
		dir, branch = old.Dir, old.Branch
	}
	return s.planNew(Lane{Name: want.Name, Dir: dir, Branch: cmp.Or(want.Branch, branch), record: old.record}, all, start, exists)
}

// planNew plans a worktree. again says that git still lists one whose folder is gone.
func (s *Repo) planNew(l Lane, all refs, start string, again bool) (CreateResult, error) {
	if entries, err := os.ReadDir(l.Dir); len(entries) > 0 || err != nil && files.Exists(l.Dir) {
		return CreateResult{}, fault.Refuse("%s is in the way of the lane %s: it is no worktree of this repository", l.Dir, l.Name).
			WithHint("move it away, or choose another folder with `handoff lane add %s --dir DIR`", l.Name)
	}
	if other, taken := s.holder(l.Branch); taken {
		return CreateResult{}, fault.Refuse("the branch %s is checked out in %s", l.Branch, other.Dir).WithHint("choose another with `handoff lane add %s --branch BRANCH`", l.Name)
	}
	if strings.HasPrefix(l.Branch, "-") {
		return CreateResult{}, fault.Refuse("invalid branch %q", l.Branch).WithHint("choose one that does not start with -")
	}
	m := CreateResult{Lane: l, New: true, again: again, add: []string{"worktree", "add", "--quiet"}}
	if again {
		m.add = append(m.add, "--force")
	}
	if m.Head = all.local(l.Branch); m.Head != "" {
		m.add = append(m.add, l.Dir, l.Branch)
	} else {
		m.Head, m.add = start, append(m.add, "-b", l.Branch, l.Dir, start)
	}
	return m, nil
}
