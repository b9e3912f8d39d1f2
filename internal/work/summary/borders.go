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

// maxBorderWidth bounds the text on a border. tmux cuts it further to fit the pane.
const maxBorderWidth = 200

// Borders keeps each agent's facts on its pane's border, which works for every client.
type Borders struct {
	UserHome string
	shown    map[terminal.Pane]string
}

// Update calls tmux only for the panes whose facts have changed.
func (b *Borders) Update(ctx context.Context, service *delivery.Service, agents []*team.Agent, settings func(string) *config.Config) error {
	wanted := map[terminal.Pane]string{}
	servers := map[string]tmux.Server{}
	for _, a := range agents {
		if a.Pane.Terminal != tmux.Name {
			continue
		}
		switch {
		case a.State != team.Gone:
			wanted[a.Pane] = b.factsOf(service, a, settings(a.Scope)).border()
		case wanted[a.Pane] != "":
			continue // A live agent has the pane now.
		default:
			wanted[a.Pane] = ""
		}
		servers[a.Pane.Socket] = tmux.Server{Socket: a.Pane.Socket, Env: a.Session.Env}
	}
	var failures []error
	for socket, texts := range changedBySocket(b.shown, wanted) {
		err := servers[socket].ShowFacts(ctx, texts)
		if err == nil {
			continue
		}
		for pane := range texts {
			delete(wanted, pane) // The next update tries these panes again.
		}
		// A pane or server that closed meanwhile is no fault.
		if !errors.Is(err, terminal.ErrPaneGone) && !errors.Is(err, tmux.ErrNoServer) {
			failures = append(failures, err)
		}
	}
	b.shown = wanted
	return errors.Join(failures...)
}

// changedBySocket returns the wanted texts that are not yet shown, grouped by tmux server.
func changedBySocket(shown, wanted map[terminal.Pane]string) map[string]map[terminal.Pane]string {
	changed := map[string]map[terminal.Pane]string{}
	for pane, text := range wanted {
		if old, known := shown[pane]; known && old == text {
			continue
		}
		if changed[pane.Socket] == nil {
			changed[pane.Socket] = map[terminal.Pane]string{}
		}
		changed[pane.Socket][pane] = text
	}
	return changed
}

func (b *Borders) factsOf(service *delivery.Service, a *team.Agent, settings *config.Config) Facts {
	f := FactsAt(service.Home, a.Session.ID, a.Session.Dir)
	f.AddAgent(service, a.Key(), settings)
	f.UserHome, f.Settings = b.UserHome, settings.StatusLine
	use := activity.ContextUseOf(service.Home, a.Scope, a.Name, a.Session.ID)
	f.Model, f.Context = use.Model, use.Percent
	if a.State == team.Blocked || a.State == team.Limited {
		f.Stuck = a.State
	}
	return f
}

// border puts the most important segment first, since tmux cuts the end off.
func (f Facts) border() string {
	names := slices.DeleteFunc(byImportance(), func(name string) bool {
		// The pane's label has the agent's name already, and speech does not belong to one pane.
		if name == "agent" || name == "tts" || name == "stt" {
			return true
		}
		return len(f.Settings.Segments) > 0 && !slices.Contains(f.Settings.Segments, name)
	})
	return f.Line(names, maxBorderWidth).Border()
}
