package lane

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/fault"
	"handoff/internal/files"
	"handoff/internal/git"
	"handoff/internal/plain"
)

// Want is a lane to be made. By default it is the folder MAIN_NAME beside the main worktree, on the branch NAME.
type Want struct{ Name, Dir, Branch string }

// Plan is the lanes to be made.
type Plan struct {
	Lanes       []Want
	Integration string // the branch that they are for, if not the usual one
	From        string // where new branches start, if not there
	DryRun      bool
	Output      io.Writer // for the set-up command; may be nil
}

// Made is a lane of a Plan.
type Made struct {
	Lane
	New   bool     `json:"new"`
	Steps []string `json:"steps"` // what was done, or would be, as commands

	add []string
}

// Make makes the lanes that are missing, and finishes those whose set-up failed before. It checks them all before it makes any.
// Lanes that exist stay as they are.
func (s *Set) Make(ctx context.Context, p Plan) ([]Made, error) {
	made, include, err := s.checkOut(ctx, p)
	for i := 0; i < len(made) && err == nil && !p.DryRun; i++ {
		if made[i].record.Pending {
			err = s.finish(ctx, made[i].Lane, include, p.Output)
		}
	}
	return made, err
}

// checkOut does git's part, under a lock: git cannot add two worktrees at once.
func (s *Set) checkOut(ctx context.Context, p Plan) (made []Made, include []string, err error) {
	if !p.DryRun {
		lock, err := s.lock("lanes")
		if err != nil {
			return nil, nil, err
		}
		defer lock.Close()
		if err := s.read(ctx); err != nil {
			return nil, nil, err
		}
	}
	if made, err = s.plan(ctx, p); err != nil || !slices.ContainsFunc(made, func(m Made) bool { return m.New || m.record.Pending }) {
		return made, nil, err
	}
	if include, err = s.included(ctx, s.Root); err != nil {
		return nil, nil, err
	}
	setup := s.Settings.LaneSetup
	if setup != "" {
		if err := s.Settings.MayRun(s.Home, "lane_setup"); err != nil {
			return nil, nil, err
		}
	}
	for i := range made {
		m := &made[i]
		m.record.Pending = m.record.Pending || m.New && (len(include) > 0 || setup != "")
		if m.record.Pending && len(include) > 0 {
			m.Steps = append(m.Steps, fmt.Sprintf("copy %s to %s", Some(include), m.Dir))
		}
		if m.record.Pending && setup != "" {
			m.Steps = append(m.Steps, "cd "+plain.Shell(m.Dir)+" && "+setup)
		}
		if !p.DryRun && m.New {
			if err := s.add(ctx, m); err != nil {
				return made[:i], nil, err
			}
		}
	}
	return made, include, nil
}

func (s *Set) add(ctx context.Context, m *Made) error {
	// A checkout that is killed half way would pass for a lane.
	if _, err := s.git(s.Root).run(context.WithoutCancel(ctx), m.add...); err != nil {
		return refusal(err, "git cannot make the lane %s", m.Name)
	}
	w, _ := git.Find(m.Dir)
	m.gitDir = w.GitDir
	s.Lanes = append(slices.DeleteFunc(s.Lanes, func(l Lane) bool { return l.Dir == m.Dir }), m.Lane)
	return m.saveRecord()
}

func (s *Set) plan(ctx context.Context, p Plan) (made []Made, err error) {
	all, err := s.refs(ctx)
	if err != nil {
		return nil, err
	}
	base, err := s.integration(all, p.Integration)
	if err != nil {
		return nil, err
	}
	if p.From != "" {
		if base.Commit, err = s.git(s.here).run(ctx, "rev-parse", "--verify", "--quiet", "--end-of-options", p.From+"^{commit}"); err != nil {
			return nil, fault.Refuse("%q names no commit", p.From).Try("give a branch, tag or commit to start from")
		}
	}
	for _, want := range p.Lanes {
		m, err := s.planOne(want, all, base.Commit)
		if err != nil {
			return nil, err
		}
		if m.New {
			m.record = record{Name: m.Name, Branch: m.Branch, From: p.Integration, Forked: all.local(m.Branch) == ""}
			m.Steps = append(m.Steps, plain.Shell(append([]string{"git"}, m.add...)...))
		}
		made = append(made, m)
	}
	return made, nil
}

func (s *Set) planOne(want Want, all refs, start string) (Made, error) {
	if err := checkName(want.Name); err != nil {
		return Made{}, err
	}
	dir, branch := s.Root+"_"+want.Name, want.Name
	if listed, ok := s.Register.lane(want.Name); ok {
		if branch = "lane/" + listed.Short + "/init"; len(listed.Paths) == 1 {
			dir = listed.Paths[0]
		}
	}
	if want.Dir != "" {
		dir = files.Real(expand(want.Dir, ""))
	}
	old, exists := s.named(want.Name)
	if exists && want.Dir != "" && old.Dir != dir {
		return Made{}, fault.Refuse("the lane %s is already in %s", old.Name, old.Dir).Try("choose another name, or end that one with `handoff lane close %s`", old.Name)
	}
	if !exists {
		old, exists = s.first(func(l Lane) bool { return l.Dir == dir })
	}
	// A LANES.md that came with a clone could aim a checkout at the user's settings.
	beside := filepath.Dir(dir) == filepath.Dir(s.Root) && !strings.HasPrefix(filepath.Base(dir), ".")
	switch {
	case !exists && want.Dir == "" && !beside && filepath.Dir(s.Register.Path) == s.Root:
		return Made{}, fault.Refuse("the repository's %s puts the lane %s in %s, which is not beside the repository", registerFile, want.Name, dir).
			Try("if you want it there, run `%s`", plain.Shell("handoff", "lane", "add", want.Name, "--dir", dir))
	case exists && old.record.Name != "" && !strings.EqualFold(old.Name, want.Name):
		return Made{}, fault.Refuse("%s is already the lane %s", dir, old.Name).Try("use that name, or choose another folder")
	case exists && want.Branch != "" && want.Branch != old.Branch:
		return Made{}, fault.Refuse("the lane %s exists, and is not on the branch %s", old.Name, want.Branch).Try("switch it with git, or choose another name")
	case exists && !old.Missing:
		return Made{Lane: old, Steps: []string{}}, nil
	case exists && old.Branch == "":
		return Made{}, fault.Refuse("the folder of the lane %s is gone, and it was on no branch", old.Name).Try("end it with `handoff lane close %s`", old.Name)
	case exists:
		dir, branch = old.Dir, old.Branch
	}
	return s.planNew(Lane{Name: want.Name, Dir: dir, Branch: cmp.Or(want.Branch, branch)}, all, start, exists)
}

// planNew plans a worktree. again says that git still lists one whose folder is gone.
func (s *Set) planNew(l Lane, all refs, start string, again bool) (Made, error) {
	if entries, err := os.ReadDir(l.Dir); len(entries) > 0 || err != nil && files.Exists(l.Dir) {
		return Made{}, fault.Refuse("%s is in the way of the lane %s: it is no worktree of this repository", l.Dir, l.Name).
			Try("move it away, or choose another folder with `handoff lane add %s --dir DIR`", l.Name)
	}
	if other, taken := s.holder(l.Branch); taken {
		return Made{}, fault.Refuse("the branch %s is checked out in %s", l.Branch, other.Dir).Try("choose another with `handoff lane add %s --branch BRANCH`", l.Name)
	}
	if strings.HasPrefix(l.Branch, "-") {
		return Made{}, fault.Refuse("invalid branch %q", l.Branch).Try("choose one that does not start with -")
	}
	m := Made{Lane: l, New: true, add: []string{"worktree", "add", "--quiet"}}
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

// finish gives a lane its ignored files and runs the set-up command, once however many ask for it.
func (s *Set) finish(ctx context.Context, l Lane, include []string, out io.Writer) error {
	lock, err := files.Lock(filepath.Join(l.gitDir, "handoff-setup.lock"))
	if err != nil {
		return err
	}
	defer lock.Close()
	if l.record = readRecord(l.gitDir); !l.record.Pending {
		return nil
	}
	o, err := s.furnish(ctx, l, include, out)
	if err != nil {
		return err
	}
	if o.Exit != 0 {
		return fault.Refuse("the set-up of the lane %s failed: `%s` exited %d%s", l.Name, o.Command, o.Exit, o.unseen(out)).
			Try("mend it or the setting lane_setup, and run the same command again; the lane is kept")
	}
	l.record.Pending = false
	return l.saveRecord()
}

func (s *Set) furnish(ctx context.Context, l Lane, include []string, out io.Writer) (Outcome, error) {
	if err := copyAll(s.Root, l.Dir, include); err != nil {
		return Outcome{}, fault.Refuse("cannot copy the files of %s: %w", includeFile, err).Try("mend that, and run the same command again")
	}
	return runCommand(ctx, s.Settings.LaneSetup, l.Dir, s.Env.With("HANDOFF_LANE="+l.Name, "HANDOFF_MAIN="+s.Root), out)
}

// unseen returns the end of the output if there was nowhere to copy it to.
func (o Outcome) unseen(out io.Writer) string {
	if out != nil || o.Tail == "" {
		return ""
	}
	return "\n" + o.Tail
}
