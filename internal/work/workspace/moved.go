package workspace

import (
	"context"
	"fmt"
	"slices"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/store"
)

// adoptTeam gives the project in dir the team of the one that was at oldRoot, because the person says that it has moved.
// It is for a project that carries no mark of its team, such as a folder without git or a new clone.
func adoptTeam(ctx context.Context, r *delivery.Request, oldRoot, dir string) error {
	scopes, err := team.Scopes(r.DB)
	if err != nil {
		return err
	}
	scopes = slices.DeleteFunc(scopes, func(s team.Scope) bool { return s.Root != files.Real(oldRoot) || !hasAgents(r.DB, s) })
	if len(scopes) == 0 {
		return fault.Refuse("no team was at %s", oldRoot).
			WithHint("run `handoff restore` without --moved-from: it names the teams whose project has gone")
	}
	if files.Exists(oldRoot) {
		return fault.Refuse("%s is still there, and keeps its team", oldRoot).WithHint("run `handoff restore` there, or move it away first")
	}
	root := files.Real(dir)
	if w, inGit := git.Find(dir); inGit {
		root = w.Main()
	}
	here, err := team.ScopeAt(r.DB, root)
	if err != nil {
		return err
	}
	if here.Name != "" && hasAgents(r.DB, here) {
		return fault.Refuse("%s has a team of its own, %s", root, here.Name).WithHint("end that first with `handoff end`")
	}
	// Scopes that were made by name move with the project's own scope.
	own := scopes[0]
	if at := slices.IndexFunc(scopes, func(s team.Scope) bool { return s.Repository != "" }); at >= 0 {
		own = scopes[at]
	}
	if !slices.ContainsFunc(scopes, func(s team.Scope) bool { return s.Name == r.Scope }) {
		r.Scope = own.Name
	}
	return r.Relocate(ctx, own, root)
}

// hasAgents counts a scope that cannot be read as one without agents, so that it is offered to nobody.
func hasAgents(q store.Q, scope team.Scope) bool {
	agents, _ := team.List(q, scope.Name)
	return len(agents) > 0
}

// refuseEmptyRestore names the teams whose project has gone, since this project may be one of those.
func refuseEmptyRestore(q store.Q, scope string) error {
	hint := "start some with `handoff start impl=claude audit=codex`"
	scopes, _ := team.Scopes(q) // Only the hint depends on them.
	for _, s := range scopes {
		if s.Root != "" && !files.Exists(s.Root) && hasAgents(q, s) {
			command := plain.Shell("handoff", "restore", "--moved-from", s.Root)
			hint += "; or, if this project was " + s.Root + ", bring its team here with `" + command + "`"
		}
	}
	return fault.Refuse("team %s has no agents to restore", scope).WithHint("%s", hint)
}

// followMoves relinks the lanes that have been moved, and puts each conversation where its client will look for it.
func followMoves(ctx context.Context, svc *delivery.Service, scope team.Scope) error {
	if err := svc.Relocate(ctx, scope, scope.Root); err != nil {
		return err
	}
	agents, err := team.List(svc.DB, scope.Name)
	if err != nil {
		return err
	}
	for _, a := range agents {
		mover, ok := clients.Named(a.Client).(client.TranscriptMover)
		if !ok || a.Alive(svc.Now()) || !files.Exists(a.Session.Transcript) {
			continue
		}
		_, err := svc.Update(a.Key(), func(_ store.Q, a *team.Agent) (err error) {
			a.Session.Transcript, err = mover.MoveTranscript(a.Session)
			return err
		})
		if err != nil {
			return fmt.Errorf("bring the conversation of %s to %s: %w", a.Name, a.Session.Dir, err)
		}
	}
	return nil
}
