// Package tasks is what people and agents do with tasks: add them, begin a run, look at them and decide about them.
// The rules by which a task moves are in core/task, and the courier's scheduler takes the steps.
package tasks

import (
	"fmt"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
)

// projectRoot returns the main worktree of the repository that the scope's tasks are about.
func projectRoot(r *delivery.Request) (string, error) {
	scope, err := team.GetScope(r.DB, r.Scope)
	if err != nil {
		return "", fmt.Errorf("look up the scope %s: %w", r.Scope, err)
	}
	dir := scope.Root
	if dir == "" || !files.Exists(dir) {
		dir = r.Dir
	}
	w, inGit := git.Find(dir)
	if !inGit {
		return "", fault.Refuse("tasks need a git repository, and %s is not in one", dir).
			WithHint("go to your project, or make a repository here with `git init` and a first commit")
	}
	return w.Main(), nil
}

// find returns the stored task that the caller names by its id or key.
func find(r *delivery.Request, name string) (*task.Task, error) {
	if err := r.RequireScope(); err != nil {
		return nil, err
	}
	m, err := findMailed(r, name)
	if err != nil {
		return nil, err
	}
	if m != nil {
		return nil, refuseMailed(m.ID)
	}
	return task.Find(r.DB, r.Scope, name)
}

func summaries(tasks []*task.Task) []task.Summary {
	all := make([]task.Summary, 0, len(tasks))
	for _, t := range tasks {
		all = append(all, t.Summary())
	}
	return all
}
