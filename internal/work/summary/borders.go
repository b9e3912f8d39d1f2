package summary

import (
	"context"
	"errors"
	"slices"

	"handoff/internal/core/activity"
	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/storage/config"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

// Borders keeps each agent's facts on its pane's border, which works for every client.
type Borders struct{ shown map[terminal.Pane]string }

// Update calls tmux only for the panes whose facts have changed.
func (b *Borders) Update(ctx context.Context, o *delivery.Service, agents []*team.Agent, settings func(scope string) *config.Config) (err error) {
	now := map[terminal.Pane]string{}
	changed, servers := map[string]map[terminal.Pane]string{}, map[string]tmux.Server{}
	for _, a := range agents {
		if a.Pane.Terminal != tmux.Name || a.State == team.Gone && now[a.Pane] != "" {
			continue
		}
		if now[a.Pane] = ""; a.State != team.Gone {
			now[a.Pane] = border(o, a, settings(a.Scope))
		}
		servers[a.Pane.Socket] = tmux.Server{Socket: a.Pane.Socket, Env: a.Session.Env}
	}
	for pane, text := range now {
		if shown, known := b.shown[pane]; !known || text != shown {
			if changed[pane.Socket] == nil {
				changed[pane.Socket] = map[terminal.Pane]string{}
			}
			changed[pane.Socket][pane] = text
		}
	}
	for socket, facts := range changed {
		failure := servers[socket].ShowFacts(ctx, facts)
		if failure == nil {
			continue
		}
		for pane := range facts {
			delete(now, pane)
		}
		// A pane or server that closed meanwhile is no fault, and the next round sets the other panes.
		if !errors.Is(failure, terminal.ErrPaneGone) && !errors.Is(failure, tmux.ErrNoServer) {
			err = errors.Join(err, failure)
		}
	}
	b.shown = now
	return err
}

// border puts the most important first, since tmux cuts the end off. The pane's label has the agent's name already.
func border(o *delivery.Service, a *team.Agent, settings *config.Config) string {
	const widest = 200
	f := FactsAt(o.Home, a.Session.ID, a.Session.Dir)
	f.AddAgent(o, a, settings)
	use := activity.ContextUseOf(o.Home, a.Scope, a.Name, a.Session.ID)
	f.Settings, f.Model, f.Context = settings.StatusLine, use.Model, use.Percent
	if a.State == team.Blocked || a.State == team.Limited {
		f.Stuck = a.State
	}
	return f.Line(slices.DeleteFunc(Importance(), func(name string) bool {
		return name == "agent" || name == "tts" || name == "stt" || len(f.Settings.Segments) > 0 && !slices.Contains(f.Settings.Segments, name)
	}), widest).Border()
}
