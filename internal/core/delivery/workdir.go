package delivery

import (
	"cmp"
	"fmt"
	"slices"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/storage/store"
)

// followWorkDir moves the agent when its hooks report another folder than before. Until then, a folder that it has claimed stands.
func (s *Service) followWorkDir(a *team.Agent, e client.Event) (*team.Agent, error) {
	if e.Dir == "" || e.Dir == a.Session.ReportedDir {
		return a, nil
	}
	folder := e.Dir
	if e.ShellDir {
		status, _ := clients.Named(a.Client).Status(a.Session)
		folder = cmp.Or(status.Folder, a.Session.Folder, a.Session.Dir, e.Dir)
	}
	return s.Update(a.Key(), func(tx store.Q, a *team.Agent) error {
		session := &a.Session
		justClaimed := session.ReportedDir == "" && session.Dir != "" && a.Launched.IsZero()
		stayed := session.ReportedDir != "" && folder == session.Folder && inSameWorktree(session.ReportedDir, e.Dir)
		session.ReportedDir, session.Folder = e.Dir, folder
		if justClaimed || stayed {
			return nil
		}
		dir, err := workDir(tx, a, folder, e.Dir)
		if err != nil {
			return err
		}
		if session.Dir == "" || files.Real(dir) != files.Real(session.Dir) {
			session.MoveTo(dir)
		}
		return nil
	})
}

func inSameWorktree(a, b string) bool {
	first, _ := git.Find(a)
	second, _ := git.Find(b)
	return first.Root == second.Root
}

// workDir returns where an agent works, given its session's own folder and the place of its model's shell.
// The model decides on the second, so that counts only as another worktree of the same repository.
// A teammate's worktree does not count either.
func workDir(q store.Q, a *team.Agent, folder, shell string) (string, error) {
	if shell == folder {
		return folder, nil
	}
	own, _ := git.Find(folder)
	there, inGit := git.Find(shell)
	switch {
	case inGit && there.Root == own.Root:
		return folder, nil
	case inGit && there.Root == LaneDir(a):
		return a.Session.Dir, nil
	case !inGit, there.CommonDir != own.CommonDir, !there.IsListed():
		return cmp.Or(a.Session.Dir, folder), nil
	}
	teammates, err := team.List(q, a.Scope)
	if err != nil {
		return "", fmt.Errorf("find who works in %s: %w", there.Root, err)
	}
	if slices.ContainsFunc(teammates, func(other *team.Agent) bool { return LaneDir(other) == there.Root }) {
		return a.Session.Dir, nil
	}
	return there.Root, nil
}

// ClaimTree moves an agent that claims its name in another worktree. That is how it follows a model whose client
// reports no change of folder, because each of its commands names one.
func ClaimTree(tx store.Q, a *team.Agent, dir string) error {
	tree, err := workDir(tx, a, a.Session.Dir, dir)
	if err != nil {
		return err
	}
	a.Session.MoveTo(tree)
	return team.Save(tx, a)
}

// WorkDirFrom returns the root of the tree that a command of the agent's speaks of when it runs in dir. That is the
// agent's lane, unless dir is in a worktree inside that lane, since no hook may have reported the change of folder yet.
func WorkDirFrom(a *team.Agent, dir string) string {
	root := LaneDir(a)
	if dir == "" || !files.Within(root, dir) {
		return root
	}
	own, _ := git.Find(root)
	if there, ok := git.Find(dir); ok && there.CommonDir == own.CommonDir && there.IsListed() {
		return there.Root
	}
	return root
}

// followFolder moves the agent when its client names a new folder for the session, which /cd does without a hook.
func followFolder(a *team.Agent, folder string) {
	s := &a.Session
	if folder == "" || folder == s.Folder {
		return
	}
	if s.Folder != "" && files.Real(folder) != files.Real(s.Folder) {
		s.MoveTo(folder)
	}
	s.Folder = folder
	// The transcript moves with the session.
	reader, ok := clients.Named(a.Client).(client.TranscriptReader)
	if ok && s.Transcript != "" && !files.Exists(s.Transcript) {
		s.Transcript = cmp.Or(reader.TranscriptOf(s.Env, s.ID), s.Transcript)
	}
}

// leaveLostWorktree takes an ended session back to where it began, if the worktree that it had entered is gone.
func leaveLostWorktree(s *client.Session) {
	if s.FirstDir != "" && !files.Exists(s.Dir) && files.Exists(s.FirstDir) {
		s.Dir, s.FirstDir = s.FirstDir, ""
	}
}
