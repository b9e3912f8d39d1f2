package delivery

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"handoff/internal/core/lineage"
	"handoff/internal/core/rounds"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/store"
)

// Relocate records that a scope's project is now at root, and finds and relinks its lanes.
// Given the root that the scope has, it mends only the lanes of its agents, and so finishes a run that was cut short.
func (s *Service) Relocate(ctx context.Context, scope team.Scope, root string) error {
	agents, err := team.List(s.DB, scope.Name)
	if err != nil {
		return fmt.Errorf("list the agents of scope %s: %w", scope.Name, err)
	}
	m := newMove(scope, root, agents)
	if scope.Root == root && len(m.lanes) == 0 {
		return nil
	}
	err = s.DB.Write(func(tx store.Q) error {
		current, err := team.GetScope(tx, scope.Name)
		if err != nil {
			return fmt.Errorf("look up scope %s: %w", scope.Name, err)
		}
		if current.Root != scope.Root {
			return nil // Another command has just moved it.
		}
		return m.record(tx)
	})
	if err != nil {
		return err
	}
	for _, moved := range m.lanes {
		if err := moved.Relink(ctx); err != nil {
			return err
		}
	}
	return nil
}

// move is where a project and its lanes were, and where they are.
type move struct {
	from     team.Scope
	root     string
	worktree git.Worktree        // zero for a project without git
	lanes    []git.MovedWorktree // those whose links are broken
}

func newMove(from team.Scope, root string, agents []*team.Agent) move {
	m := move{from: from, root: root}
	w, inGit := git.Find(root)
	if !inGit {
		return m
	}
	m.worktree = w
	m.lanes = w.FindMoved(cmp.Or(from.Repository, w.CommonDir), func(was string) []string {
		guesses := []string{m.alongside(was), was}
		for _, a := range agents {
			guesses = append(guesses, a.Session.Dir)
		}
		return slices.Concat(guesses, siblingDirs(root, was))
	})
	if root == from.Root {
		// A copy has the original's lanes on record too, so only those of its own agents are taken for its own.
		m.lanes = slices.DeleteFunc(m.lanes, func(s git.MovedWorktree) bool {
			return !slices.ContainsFunc(agents, func(a *team.Agent) bool {
				return files.Within(s.Was, a.Session.Dir) || files.Within(s.Is, a.Session.Dir)
			})
		})
	}
	return m
}

// alongside returns where a path is if it has kept its place relative to the repository.
func (m move) alongside(path string) string {
	was, is := m.from.Root, m.root
	if m.from.Repository != "" && m.worktree.CommonDir != "" {
		was, is = m.from.Repository, m.worktree.CommonDir
	}
	rel, err := filepath.Rel(was, path)
	if err != nil {
		return path
	}
	return filepath.Join(is, rel)
}

// path returns the new place of a path that was in the project or one of its lanes, and any other text as it is.
func (m move) path(path string) string {
	if !filepath.IsAbs(path) {
		return path
	}
	// Lanes come first, since one may lie inside the project.
	for _, moved := range slices.Concat(m.lanes, []git.MovedWorktree{{Was: m.from.Root, Is: m.root}}) {
		if rel, err := filepath.Rel(moved.Was, path); err == nil && filepath.IsLocal(rel) {
			return filepath.Join(moved.Is, rel)
		}
	}
	// A lane whose links are relative, or lead through a link at the old place, has moved along with its links intact.
	along := m.alongside(path)
	if w, ok := git.Find(along); ok && w.CommonDir == m.worktree.CommonDir && files.Exists(along) {
		if !files.Exists(path) || files.Same(path, along) {
			return along
		}
	}
	return path
}

// record puts the new paths in the store.
func (m move) record(tx store.Q) (err error) {
	scopes := []team.Scope{m.from}
	if m.root != m.from.Root {
		if scopes, err = team.Move(tx, m.from, m.root); err != nil {
			return err
		}
	}
	for _, scope := range scopes {
		if err := m.recordAgents(tx, scope.Name); err != nil {
			return fmt.Errorf("move the agents of scope %s: %w", scope.Name, err)
		}
		if err := m.recordRounds(tx, scope.Name); err != nil {
			return fmt.Errorf("move the hand-backs of scope %s: %w", scope.Name, err)
		}
		if err := m.recordDocuments(tx, scope.Name); err != nil {
			return fmt.Errorf("move the documents of scope %s: %w", scope.Name, err)
		}
	}
	return nil
}

func (m move) recordAgents(tx store.Q, scope string) error {
	agents, err := team.List(tx, scope)
	if err != nil {
		return err
	}
	for _, a := range agents {
		s := &a.Session
		s.Dir, s.FirstDir, s.Folder, s.GivenName = m.path(s.Dir), m.path(s.FirstDir), m.path(s.Folder), m.path(s.GivenName)
		for i, arg := range s.Args {
			s.Args[i] = m.path(arg)
			if flag, value, joined := strings.Cut(arg, "="); joined && strings.HasPrefix(flag, "--") {
				s.Args[i] = flag + "=" + m.path(value)
			}
		}
		if err := team.Save(tx, a); err != nil {
			return err
		}
	}
	return nil
}

// recordRounds keeps open hand-backs fit for a verdict.
func (m move) recordRounds(tx store.Q, scope string) error {
	dirs, err := rounds.Dirs(tx, scope)
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		if err := rounds.MoveDir(tx, scope, dir, m.path(dir)); err != nil {
			return err
		}
	}
	return nil
}

// recordDocuments keeps documents fit for a launch.
func (m move) recordDocuments(tx store.Q, scope string) error {
	dirs, err := lineage.Dirs(tx, scope)
	if err != nil {
		return err
	}
	for _, dir := range dirs {
		if err := lineage.MoveDir(tx, scope, dir, m.path(dir)); err != nil {
			return err
		}
	}
	return nil
}
