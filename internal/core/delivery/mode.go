package delivery

import (
	"context"
	"errors"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/terminal/terminals"
)

// ModeOf returns the permission mode that an agent's session is in, or was left in.
func ModeOf(ctx context.Context, a *team.Agent) client.Mode {
	if shown := ShownMode(ctx, a); shown.Name != "" {
		return shown
	}
	if keeper, ok := clients.Named(a.Client).(client.ModeKeeper); ok {
		if last := keeper.LastMode(a.Session); last.Name != "" {
			return last
		}
	}
	return a.Session.StartMode
}

// ShownMode returns the mode that a running agent's screen names, if it names one.
func ShownMode(ctx context.Context, a *team.Agent) client.Mode {
	shower, shows := clients.Named(a.Client).(client.ModeShower)
	term := terminals.Of(a.Pane, a.Session.Env)
	process, runs := a.Process.Info()
	if !shows || term == nil || !runs {
		return client.Mode{}
	}
	view, err := term.Look(ctx, a.Pane)
	if err != nil || !process.HasTerminal(view.TTY) {
		return client.Mode{}
	}
	return shower.ShownMode(view.Screen)
}

// NoteMode stores the mode that a running agent's screen names.
func (s *Service) NoteMode(ctx context.Context, a *team.Agent) error {
	shown := ShownMode(ctx, a)
	if shown.Name == "" || shown.Name == a.Session.Mode {
		return nil
	}
	return s.updateAgent(a.Key(), func(current *team.Agent) {
		if current.Process == a.Process {
			current.Session.Mode = shown.Name
		}
	})
}

// modeInterval is how often the mode of an agent is read while nothing else happens to it.
const modeInterval = 20 * time.Second

// ModePoller stores the mode of those agents whose client shows it only on its screen, since a reboot takes the screen away.
type ModePoller struct{ looked map[team.Key]time.Time }

// Poll reads the mode of each such agent that has changed its state, or has not been looked at for a while.
func (p *ModePoller) Poll(ctx context.Context, s *Service, agents []*team.Agent) error {
	if p.looked == nil {
		p.looked = map[team.Key]time.Time{}
	}
	var failures []error
	for _, a := range agents {
		last, now := p.looked[a.Key()], s.Now()
		upToDate := last.After(a.Since) && elapsed(last, now) < modeInterval
		if upToDate || a.State == team.Gone {
			continue
		}
		p.looked[a.Key()] = now
		if _, selfReported := clients.Named(a.Client).Status(a.Session); !selfReported {
			failures = append(failures, s.NoteMode(ctx, a))
		}
	}
	return errors.Join(failures...)
}
