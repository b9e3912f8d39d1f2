package workspace

import (
	"context"
	"fmt"
	"slices"
	"time"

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

// Adopt gives the project in t.Dir the team of the one that was at old, on the person's word. It is for a project
// that carries no mark of its team, such as a folder without git or a new clone.
func Adopt(ctx context.Context, d *delivery.Request, old string, t StartOptions) error {
	if t.DryRun {
		return fault.Refuse("--moved-from cannot be tried in a dry run").WithHint("leave one of the two out")
	}
	scopes, err := team.Scopes(d.DB)
	if err != nil {
		return err
	}
	root := files.Real(t.Dir)
	if w, ok := git.Find(t.Dir); ok {
		root = w.Main()
	}
	scopes = slices.DeleteFunc(scopes, func(s team.Scope) bool { return s.Root != files.Real(old) || !hasAgents(d.DB, s) })
	switch {
	case len(scopes) == 0:
		return fault.Refuse("no team was at %s", old).WithHint("run `handoff restore` without --moved-from: it names the teams whose project has gone")
	case files.Exists(old):
		return fault.Refuse("%s is still there, and keeps its team", old).WithHint("run `handoff restore` there, or move it away first")
	}
	if here, err := team.ScopeAt(d.DB, root); err != nil {
		return err
	} else if here.Name != "" && hasAgents(d.DB, here) {
		return fault.Refuse("%s has a team of its own, the scope %s", root, here.Name).WithHint("end that first with `handoff end`")
	}
	// Scopes that were made by name follow the project's own.
	own := scopes[max(0, slices.IndexFunc(scopes, func(s team.Scope) bool { return s.Repository != "" }))]
	if !slices.ContainsFunc(scopes, func(s team.Scope) bool { return s.Name == d.Scope }) {
		d.Scope = own.Name
	}
	return d.Relocate(ctx, own, root)
}

// hasAgents takes a scope that cannot be read for one without agents, which is offered to nobody.
func hasAgents(q store.Q, scope team.Scope) bool {
	agents, _ := team.List(q, scope.Name)
	return len(agents) > 0
}

// nobodyToRestore names the teams whose project has gone, since this may be one of those.
func (p *plan) nobodyToRestore() error {
	hint := "start some with `handoff start impl=claude audit=codex`"
	scopes, _ := team.Scopes(p.office.DB) // only the hint rests on them
	for _, s := range scopes {
		if s.Root != "" && !files.Exists(s.Root) && hasAgents(p.office.DB, s) {
			hint += "; or, if this project was " + s.Root + ", bring its team here with `" + plain.Shell("handoff", "restore", "--moved-from", s.Root) + "`"
		}
	}
	return fault.Refuse("scope %s has no agents to restore", p.scope.Name).WithHint("%s", hint)
}

// catchUpWithMoves relinks the lanes that have been moved, and puts each conversation where its client will look for it.
func catchUpWithMoves(ctx context.Context, o *delivery.Service, scope team.Scope) error {
	if err := o.Relocate(ctx, scope, scope.Root); err != nil {
		return err
	}
	agents, err := team.List(o.DB, scope.Name)
	if err != nil {
		return err
	}
	for _, a := range agents {
		mover, ok := clients.Named(a.Client).(client.TranscriptMover)
		if !ok || a.Alive(time.Now()) || !files.Exists(a.Session.Transcript) {
			continue
		}
		_, err := o.Update(a.Key(), func(_ store.Q, a *team.Agent) (err error) {
			a.Session.Transcript, err = mover.MoveTranscript(a.Session)
			return err
		})
		if err != nil {
			return fmt.Errorf("bring the conversation of %s to %s: %w", a.Name, a.Session.Dir, err)
		}
	}
	return nil
}
