package workspace

import (
	"context"
	"slices"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/delivery"
	"handoff/internal/fault"
	"handoff/internal/files"
	"handoff/internal/mail"
	"handoff/internal/store"
	"handoff/internal/team"
)

// Restore is Start for the named agents, or all, each in the conversation that it last had.
func Restore(ctx context.Context, d *delivery.Desk, names []string, t Team) (Started, error) {
	scope, err := Scope(d, t.Dir)
	if err != nil {
		return Started{}, err
	}
	if t.Restoring = true; scope.Root != "" && files.Exists(scope.Root) {
		t.Dir = scope.Root
	}
	for _, name := range names {
		t.Members = append(t.Members, Member{Name: name})
	}
	return Start(ctx, d, t)
}

// nobodyToRestore names the teams whose project is gone, since a project that was moved gets a new scope.
func (p *plan) nobodyToRestore() error {
	hint := "start some with `handoff start impl=claude audit=codex`"
	scopes, _ := team.Scopes(p.office.DB) // only the hint rests on them
	for _, s := range scopes {
		if agents, _ := team.List(p.office.DB, s.Name); len(agents) > 0 && s.Root != "" && !files.Exists(s.Root) {
			hint += "; or, if this project was " + s.Root + ", move it back there to restore the scope " + s.Name
		}
	}
	return fault.Refuse("scope %s has no agents to restore", p.scope.Name).Try("%s", hint)
}

// resume has a member go on with its agent's session. A first prompt among its arguments is not given again.
func resume(m *Member, a *team.Agent) {
	if h, ok := clients.Named(a.Client).(client.Historian); ok {
		m.Args = h.Afresh(m.Args)
	}
	// A client refuses to resume a session that it has not yet written down.
	if a.Session.ID != "" && (a.Session.Transcript == "" || files.Exists(a.Session.Transcript)) {
		m.Resume = a.Session.ID
	}
}

func whyAfresh(a *team.Agent) string {
	if clients.Named(a.Client).Traits().Hookless {
		return "it starts afresh, since its client tells of no session; `handoff next " + a.Name + "` writes a brief for it"
	}
	return "it starts afresh, since it has no conversation on disk"
}

// urge has the restored agents who were in the middle of a request go on with it, which nothing else would prompt.
func (p *plan) urge(tx store.Q) error {
	for _, l := range p.launches {
		box := mail.Box(l.Key)
		owed, err := box.Owed(tx)
		if at := slices.IndexFunc(owed, func(m *mail.Message) bool { return m.State == mail.Read }); p.Restoring && at >= 0 {
			err = delivery.Tell(tx, box, owed[at], "Your terminal ended, and you have been restored. Whatever you were running then has stopped. "+
				"Check how far you got with "+owed[at].ID+" (`handoff show "+owed[at].ID+"`) and any other open request, then finish and answer.")
		}
		if err != nil {
			return err
		}
	}
	return nil
}
