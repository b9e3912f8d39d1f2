package workspace

import (
	"context"
	"path/filepath"
	"slices"

	"handoff/internal/core/lane"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// wantsLanes reports whether each member is to get a lane.
func (p *plan) wantsLanes() bool { return p.opts.Worktrees || p.opts.Project != nil }

// createLanes makes the members' lanes and moves the members into them, if lanes are asked for.
// Otherwise it makes again any lane whose folder has gone from under its agent.
func (p *plan) createLanes(ctx context.Context, members []Member) error {
	if !p.mayNeedLanes(members) {
		return nil
	}
	repo, err := lane.Open(ctx, p.request.Home, p.opts.Dir)
	if err != nil {
		if p.wantsLanes() {
			return err
		}
		return nil // prepare names the missing directory.
	}
	p.note(repo.LanesFile.Problems...)
	wanted := lane.CreateOptions{DryRun: p.opts.DryRun, Output: p.opts.Output}
	if p.opts.Project != nil {
		wanted.Integration = p.opts.Project.Branch
	}
	var owners []*Member // owners[i] is the member that wanted.Lanes[i] is made for.
	for i, m := range members {
		if spec, needed := p.laneFor(repo, m); needed && !slices.Contains(wanted.Lanes, spec) {
			wanted.Lanes = append(wanted.Lanes, spec)
			owners = append(owners, &members[i])
		}
	}
	created, err := repo.Create(ctx, wanted)
	if err != nil {
		return err // A lane whose set-up failed is kept, for the next start to finish.
	}
	p.result.Lanes = append(p.result.Lanes, created...)
	p.note(repo.Notices...)
	for i, l := range created {
		p.note(l.Notes...)
		if p.wantsLanes() {
			p.moveInto(owners[i], l.Dir)
		}
		p.undo.push(func() error { return repo.UndoCreate(context.WithoutCancel(ctx), l) })
	}
	return nil
}

// mayNeedLanes spares the usual start the cost of running git.
func (p *plan) mayNeedLanes(members []Member) bool {
	if len(members) == 0 {
		return false
	}
	if p.wantsLanes() {
		return true
	}
	return p.scope.Root != "" && slices.ContainsFunc(members, func(m Member) bool { return !files.Exists(m.Dir) })
}

// laneFor returns the lane that a member needs, if it needs one.
func (p *plan) laneFor(repo *lane.Repo, m Member) (lane.Spec, bool) {
	if p.opts.Project != nil {
		return lane.Spec{Name: m.Name, Dir: m.Dir}, true
	}
	if p.opts.Worktrees {
		return lane.Spec{Name: m.Name}, true
	}
	for _, l := range repo.Lanes {
		if l.Missing && files.Within(l.Dir, m.Dir) {
			return lane.Spec{Name: l.Name}, true
		}
	}
	return lane.Spec{}, false
}

// moveInto has a member work in its lane, in the same subfolder as before if the lane has that.
func (p *plan) moveInto(m *Member, laneDir string) {
	m.Dir = sameSubfolder(laneDir, m.Dir)
	// A dry run has made no lane to look into.
	if files.Exists(laneDir) && !files.Exists(m.Dir) {
		p.note(m.Name + " starts at the top of its lane, since " + m.Dir + " is not on its branch")
		m.Dir = laneDir
	}
}

// sameSubfolder returns the folder below laneDir that has the same relative path as dir has in its own worktree.
func sameSubfolder(laneDir, dir string) string {
	if files.Within(laneDir, dir) {
		return dir
	}
	w, inGit := git.Find(dir)
	if !inGit || !files.Exists(dir) {
		return laneDir
	}
	relative, err := filepath.Rel(files.Real(w.Root), files.Real(dir))
	if err != nil || !filepath.IsLocal(relative) {
		return laneDir
	}
	return filepath.Join(laneDir, relative)
}
