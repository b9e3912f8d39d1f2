package workspace

import (
	"path/filepath"

	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// folderIn returns the folder of the lane at laneDir that stands where dir does in its own worktree.
func folderIn(laneDir, dir string) string {
	if files.Within(laneDir, dir) {
		return dir
	}
	w, inGit := git.Find(dir)
	if !inGit || !files.Exists(dir) {
		return laneDir
	}
	below, err := filepath.Rel(files.Real(w.Root), files.Real(dir))
	if err != nil || !filepath.IsLocal(below) {
		return laneDir
	}
	return filepath.Join(laneDir, below)
}

// moveInto has a member work in its lane, in the same subfolder as before if the lane has that.
func (p *plan) moveInto(m *Member, laneDir string) {
	m.Dir = folderIn(laneDir, m.Dir)
	// A dry run has made no lane to look into.
	if files.Exists(laneDir) && !files.Exists(m.Dir) {
		p.out.Notes = append(p.out.Notes, m.Name+" starts at the top of its lane, since "+m.Dir+" is not on its branch")
		m.Dir = laneDir
	}
}
