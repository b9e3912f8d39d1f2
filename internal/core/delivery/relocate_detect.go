package delivery

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/store"
)

// FollowMove gives a team its new folder, if the project at dir is its own and has been moved. A copy or a clone takes no team.
func (s *Service) FollowMove(ctx context.Context, dir string) error {
	here, err := team.ScopeAt(s.DB, dir)
	if err != nil {
		return fmt.Errorf("find the scope of %s: %w", dir, err)
	}
	if here.Name != "" && files.Real(here.Root) != here.Root { // A link stands at its old place.
		return s.Relocate(ctx, here, files.Real(here.Root))
	}
	w, inGit := git.Find(dir)
	if !inGit {
		return nil
	}
	mark := team.ReadMark(w.CommonDir)
	marked, err := mark.Scope(s.DB)
	switch {
	case err != nil:
		return fmt.Errorf("look up the mark of %s: %w", w.Root, err)
	case marked.Name == "" && here.Name == "", marked.Name == here.Name && mark.Original:
		return nil
	case marked.Name == "", marked.Name == here.Name:
		return s.checkUnmarked(ctx, here)
	}
	copied, err := s.isCopy(mark, marked, w)
	if err != nil {
		return err
	}
	if copied {
		team.DropMark(w.CommonDir)
		return nil
	}
	return s.relocateUnlessInUse(ctx, marked, w.Main())
}

// checkUnmarked deals with a repository that is at a scope's path without a mark of its own: either the team is older than
// marks, or a clone or copy has taken the place of its repository. The team stays here unless that repository is found.
func (s *Service) checkUnmarked(ctx context.Context, scope team.Scope) error {
	ids, err := team.MarksOf(s.DB, scope.Name)
	if err != nil {
		return fmt.Errorf("list the marks of scope %s: %w", scope.Name, err)
	}
	if len(ids) > 0 {
		if root := findOriginal(ids, scope.Root); root != "" {
			return s.relocateUnlessInUse(ctx, scope, root)
		}
		return nil
	}
	agents, err := team.List(s.DB, scope.Name)
	if err != nil || len(agents) == 0 {
		return err
	}
	return s.DB.Write(func(tx store.Q) error { return team.SetMark(tx, scope) })
}

// isCopy reports whether another repository than w has the better claim to the scope whose mark w carries.
func (s *Service) isCopy(mark team.Mark, scope team.Scope, w git.Worktree) (bool, error) {
	other := team.ReadMark(scope.Repository)
	if mark.Original {
		return other == mark, nil
	}
	otherScope, err := other.Scope(s.DB)
	if err != nil {
		return false, fmt.Errorf("look up the mark of %s: %w", scope.Root, err)
	}
	// A move to another disk is a copy whose original has gone.
	return otherScope.Name == scope.Name || findOriginal([]string{mark.ID}, scope.Root, w.Main()) != "", nil
}

// findOriginal looks beside the folders for the repository in which one of these marks was written, and returns its root or "".
func findOriginal(ids []string, folders ...string) string {
	for _, dir := range siblingDirs(folders...) {
		if w, ok := git.Find(dir); ok && w.Root == dir {
			if mark := team.ReadMark(w.CommonDir); mark.Original && slices.Contains(ids, mark.ID) {
				return w.Main()
			}
		}
	}
	return ""
}

// siblingDirs lists the folders that share a parent with one of these.
func siblingDirs(folders ...string) (all []string) {
	for _, folder := range folders {
		entries, _ := os.ReadDir(filepath.Dir(folder)) // The parent may have been moved too.
		for _, entry := range entries {
			if entry.IsDir() {
				all = append(all, filepath.Join(filepath.Dir(folder), entry.Name()))
			}
		}
	}
	return all
}

// relocateUnlessInUse is Relocate, unless the team is at work in a clone that stands where its repository was.
func (s *Service) relocateUnlessInUse(ctx context.Context, scope team.Scope, root string) error {
	agents, err := team.List(s.DB, scope.Name)
	if err != nil {
		return fmt.Errorf("list the agents of scope %s: %w", scope.Name, err)
	}
	other := team.ReadMark(scope.Repository)
	adopted, err := other.Scope(s.DB)
	if err != nil {
		return fmt.Errorf("look up the mark of %s: %w", scope.Root, err)
	}
	atWork := slices.ContainsFunc(agents, func(a *team.Agent) bool { return a.Alive(s.Now()) })
	if adopted.Name == scope.Name && other.Original && atWork {
		return nil
	}
	return s.Relocate(ctx, scope, root)
}
