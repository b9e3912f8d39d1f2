package search

import (
	"cmp"
	"fmt"
	"maps"
	"math"
	"slices"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lineage"
	"handoff/internal/core/team"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/project"
)

// scope is what the store knows of the places in which a search may look.
type scope struct {
	name      string
	env       proc.Env
	project   string   // Its decisions are searched.
	dirs      []string // The sessions that began in them are searched.
	agents    []*team.Agent
	documents []*lineage.Document
	// owners holds the agent of each session that has ever had a name, in any scope.
	owners map[string]team.Key
}

func loadScope(r *delivery.Request) (*scope, error) {
	s := &scope{name: r.Scope, env: r.Env}
	if profile := s.env.Get("USERPROFILE"); s.env.Get("HOME") == "" && profile != "" {
		s.env = s.env.With("HOME=" + profile)
	}
	var err error
	if s.owners, err = team.SessionOwners(r.DB); err != nil {
		return nil, fmt.Errorf("list the sessions: %w", err)
	}
	if r.Scope == "" {
		s.setFolders(project.Root(r.Dir), r.Dir)
		return s, nil
	}
	stored, err := team.GetScope(r.DB, r.Scope)
	if err != nil {
		return nil, fmt.Errorf("look up the scope %s: %w", r.Scope, err)
	}
	s.setFolders(stored.Root, r.Dir)
	if s.agents, err = team.List(r.DB, r.Scope); err != nil {
		return nil, fmt.Errorf("list the agents: %w", err)
	}
	if s.documents, err = lineage.InScope(r.DB, r.Scope); err != nil {
		return nil, fmt.Errorf("list the documents: %w", err)
	}
	return s, nil
}

// setFolders takes the worktrees of the project at root, if the scope has one. The caller's own folder counts only inside them.
func (s *scope) setFolders(root, callerDir string) {
	if root == "" {
		return
	}
	s.project, s.dirs = root, []string{files.Real(root)}
	if worktree, inGit := git.Find(root); inGit {
		s.dirs = append(s.dirs, worktree.Siblings()...)
	}
	if s.holds(callerDir) {
		s.project = project.Root(callerDir)
		s.dirs = append(s.dirs, s.project, files.Real(callerDir))
	}
	slices.Sort(s.dirs)
	s.dirs = slices.Compact(s.dirs)
}

// holds reports whether a folder is part of the scope's project.
func (s *scope) holds(dir string) bool {
	if worktree, inGit := git.Find(dir); inGit && slices.Contains(s.dirs, worktree.Root) {
		return true
	}
	return slices.Contains(s.dirs, project.Root(dir)) || slices.Contains(s.dirs, files.Real(dir))
}

// session is a transcript to search.
type session struct {
	id, path string
	agent    string // It is the client's name if the session has had no other.
	reader   client.TranscriptReader
	// isOurs judges the folder in which it began. It is nil if the store says that the session belongs to the scope.
	isOurs func(dir string) bool
}

// sessions lists each session of the scope once: those that its agents have or have had, those that wrote its
// documents, and those that began in its project without joining another scope.
func (s *scope) sessions() []session {
	names := map[string]string{} // It holds the sessions that the store places in this scope, with their agents.
	for _, document := range s.documents {
		names[document.Author] = document.Agent
	}
	for id, owner := range s.owners {
		if team.Same(owner.Scope, s.name) {
			names[id] = owner.Name
		}
	}
	found := sessionSet{}
	for _, a := range s.agents {
		found.add(clients.Named(a.Client), session{id: a.Session.ID, agent: a.Name, path: currentPath(a)})
	}
	s.addProjectSessions(found, names)
	for id, name := range names {
		for _, c := range clients.All() {
			if reader, ok := c.(client.TranscriptReader); ok && id != "" && found[id].path == "" {
				found.add(c, session{id: id, agent: name, path: reader.TranscriptOf(s.envOf(name), id)})
			}
		}
	}
	return found.sorted()
}

// currentPath returns the transcript in which an agent's session goes on, or "".
func currentPath(a *team.Agent) string {
	if id, path := a.Session.StoredAs(); id == a.Session.ID && files.Exists(path) {
		return path
	}
	return ""
}

// envOf returns the environment by which an agent's client finds its files.
func (s *scope) envOf(name string) proc.Env {
	for _, a := range s.agents {
		if team.Same(a.Name, name) {
			return s.env.With(a.Session.Env...)
		}
	}
	return s.env
}

func (s *scope) addProjectSessions(found sessionSet, names map[string]string) {
	// Claude Code gives /a/b-c and /a/b/c one folder. A place that is gone may be this project's own, before a move.
	isOurs := func(dir string) bool { return !files.Exists(dir) || s.holds(dir) }
	for _, c := range clients.All() {
		reader, ok := c.(client.TranscriptReader)
		if !ok {
			continue
		}
		for _, dir := range s.dirs {
			for _, t := range reader.Transcripts(s.env, dir, math.MaxInt) {
				name, isInScope := names[t.Session]
				if _, hasOwner := s.owners[t.Session]; isInScope {
					found.add(c, session{id: t.Session, path: t.Path, agent: name})
				} else if !hasOwner {
					found.add(c, session{id: t.Session, path: t.Path, isOurs: isOurs})
				}
			}
		}
	}
}

// sessionSet holds sessions by their ids.
type sessionSet map[string]session

// add takes a session that is new and has a transcript which can be read.
func (set sessionSet) add(c client.Client, s session) {
	reader, canRead := c.(client.TranscriptReader)
	if _, isKnown := set[s.id]; canRead && !isKnown && s.path != "" {
		s.reader, s.agent = reader, cmp.Or(s.agent, c.Traits().Name)
		set[s.id] = s
	}
}

func (set sessionSet) sorted() []session {
	return slices.SortedFunc(maps.Values(set), func(a, b session) int { return cmp.Compare(a.id, b.id) })
}
