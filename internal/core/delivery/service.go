package delivery

import (
	"errors"
	"time"

	"handoff/internal/client/clients"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
)

// Service is one home and its open store.
type Service struct {
	Home home.Home
	DB   *store.DB
	// Clock gives the time that the rules are told. If it is nil, that is the system's.
	Clock func() time.Time
}

// Open opens the store of a home, and creates it if need be.
func Open(h home.Home) (*Service, error) {
	db, err := store.Open(h)
	if err != nil {
		return nil, err
	}
	return &Service{Home: h, DB: db}, nil
}

// Now returns the time by the service's clock.
func (s *Service) Now() time.Time {
	if s.Clock == nil {
		return time.Now()
	}
	return s.Clock()
}

// ErrNoAgent says that the agent to be changed does not exist, or no longer does.
var ErrNoAgent = errors.New("no agent")

// Update changes an agent and whatever else belongs in the same transaction, and returns the agent as it then is.
func (s *Service) Update(key team.Key, change func(tx store.Q, a *team.Agent) error) (*team.Agent, error) {
	var a *team.Agent
	err := s.DB.Write(func(tx store.Q) (err error) {
		if a, err = team.Get(tx, key.Scope, key.Name); err != nil {
			return err
		}
		if a == nil {
			return fault.Refuse("team %s has %w %s", key.Scope, ErrNoAgent, key.Name).WithHint("see who is there with `handoff status`")
		}
		a.FollowClock(s.Now())
		if err := change(tx, a); err != nil {
			return err
		}
		return team.Save(tx, a)
	})
	return a, err
}

// updateAgent is Update for a change to the agent alone.
func (s *Service) updateAgent(key team.Key, change func(a *team.Agent)) error {
	_, err := s.Update(key, func(_ store.Q, a *team.Agent) error {
		change(a)
		return nil
	})
	return err
}

// Settings returns a scope's settings. A broken file must not stop mail, so it is passed over; start reports it.
func (s *Service) Settings(scope string) *config.Config {
	stored, _ := team.GetScope(s.DB, scope)
	settings, _ := config.LoadLenient(s.Home, stored.Root)
	return settings
}

// SettingsOnce is Settings for one pass over many agents: it reads each scope's files once.
func (s *Service) SettingsOnce() func(scope string) *config.Config {
	read := map[string]*config.Config{}
	return func(scope string) *config.Config {
		if read[scope] == nil {
			read[scope] = s.Settings(scope)
		}
		return read[scope]
	}
}

// StopReason says which switch keeps a scope's mail from being handed over, or is "".
func (s *Service) StopReason(scope string) string {
	if reason := s.Home.Halted(scope); reason != "" {
		return "halted (" + plain.Line(reason, 120) + "); `handoff resume` lifts it"
	}
	if !s.Home.Armed() {
		return "handoff is off; `handoff on` turns it on"
	}
	return ""
}

// barReason says why the agent may be given no mail on any path, or is "".
func (s *Service) barReason(a *team.Agent) string {
	if stopped := s.StopReason(a.Scope); stopped != "" {
		return stopped
	}
	if a.Pause.Reason != "" {
		return a.Pause.Reason
	}
	return clientRefusal(a)
}

// clientRefusal says which of its client's settings keeps outside messages from the agent, or is "".
func clientRefusal(a *team.Agent) string { return clients.Named(a.Client).Refusal(a.Session) }

// isHookless reports whether the agent's client has no hooks, so that its mail is pasted.
func isHookless(a *team.Agent) bool { return clients.Named(a.Client).Traits().Hookless }

// Box returns an agent's mailbox.
func Box(a *team.Agent) mail.Box { return mail.Box{Scope: a.Scope, Name: a.Name} }
