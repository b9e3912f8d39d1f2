package delivery

import (
	"context"
	"errors"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/storage/store"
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
func (o *Service) NoteMode(ctx context.Context, a *team.Agent) error {
	shown := ShownMode(ctx, a)
	if shown.Name == "" || shown.Name == a.Session.Mode {
		return nil
	}
	_, err := o.Update(a.Key(), func(_ store.Q, now *team.Agent) error {
		if now.Process == a.Process {
			now.Session.Mode = shown.Name
		}
		return nil
	})
	return err
}

// modeEvery is how often the mode of an agent is read while nothing else happens to it.
const modeEvery = 20 * time.Second

// ModePoller keeps the mode of those agents on record whose client tells it only on its screen, which a reboot takes away.
type ModePoller struct{ looked map[team.Key]time.Time }

// Poll reads the mode of each such agent that has changed its state, or has not been looked at for a while.
func (w *ModePoller) Poll(ctx context.Context, o *Service, agents []*team.Agent) (err error) {
	if w.looked == nil {
		w.looked = map[team.Key]time.Time{}
	}
	for _, a := range agents {
		last := w.looked[a.Key()]
		current := last.After(a.Since) && since(last) < modeEvery
		if current || a.State == team.Gone {
			continue
		}
		w.looked[a.Key()] = time.Now()
		if _, speaksForItself := clients.Named(a.Client).Status(a.Session); !speaksForItself {
			err = errors.Join(err, o.NoteMode(ctx, a))
		}
	}
	return err
}
