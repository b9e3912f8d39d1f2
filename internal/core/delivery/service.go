// Package delivery gets mail to the right agent's model: ring, hand over, prove.
package delivery

import (
	"errors"
	"math"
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

// settleTime is how long an agent must be idle before its transcript is taken to be complete.
const settleTime = 2 * time.Second

// Service is one home and its open store.
type Service struct {
	Home home.Home
	DB   *store.DB
	// Clock gives the time that the rules are told. If it is nil, that is the system's.
	Clock func() time.Time
}

// Now returns the time by the service's clock.
func (o *Service) Now() time.Time {
	if o.Clock == nil {
		return time.Now()
	}
	return o.Clock()
}

// Open opens the office, creating its store if need be.
func Open(h home.Home) (*Service, error) {
	db, err := store.Open(h)
	if err != nil {
		return nil, err
	}
	return &Service{Home: h, DB: db}, nil
}

// ErrNoAgent says that the agent to be changed does not exist, or no longer does.
var ErrNoAgent = errors.New("no agent")

// Update changes an agent and whatever else belongs in the same transaction, and returns the agent as it then is.
func (o *Service) Update(key team.Key, change func(tx store.Q, a *team.Agent) error) (a *team.Agent, err error) {
	err = o.DB.Write(func(tx store.Q) error {
		if a, err = team.Get(tx, key.Scope, key.Name); err != nil {
			return err
		}
		if a == nil {
			return fault.Refuse("scope %s has %w %s", key.Scope, ErrNoAgent, key.Name).WithHint("see who is there with `handoff status`")
		}
		if err := change(tx, a); err != nil {
			return err
		}
		return team.Save(tx, a)
	})
	return a, err
}

// Settings returns a scope's settings. A broken file must not stop mail, so it is passed over; start reports it.
func (o *Service) Settings(scope string) *config.Config {
	s, _ := team.GetScope(o.DB, scope)
	settings, _ := config.LoadLenient(s.Root)
	return settings
}

// StopReason says which switch keeps a scope's mail from being handed over, or is "".
func (o *Service) StopReason(scope string) string {
	if reason := o.Home.Halted(scope); reason != "" {
		return "halted (" + plain.Line(reason, 120) + "); `handoff resume` lifts it"
	}
	if !o.Home.Armed() {
		return "handoff is off; `handoff on` turns it on"
	}
	return ""
}

// barred says why the agent may be given no mail on any path, or is "".
func (o *Service) barred(a *team.Agent) string {
	if stopped := o.StopReason(a.Scope); stopped != "" {
		return stopped
	}
	return refusal(a)
}

// refusal says which of its client's settings keeps outside messages from the agent, or is "".
func refusal(a *team.Agent) string { return clients.Named(a.Client).Refusal(a.Session) }

// Box returns an agent's mail.
func Box(a *team.Agent) mail.Box { return mail.Box{Scope: a.Scope, Name: a.Name} }

// since is time.Since, but a time in the future counts as long ago, so that no wait outlasts a clock that was set back.
func since(t time.Time) time.Duration {
	if d := time.Since(t); d > -time.Second {
		return d
	}
	return math.MaxInt64
}

// backoff doubles first n times, but no more than limit times.
func backoff(first time.Duration, n, limit int) time.Duration { return first << max(0, min(n, limit)) }

// SettingsOnce is Settings for one pass over many agents: it reads each scope's files once.
func (o *Service) SettingsOnce() func(scope string) *config.Config {
	read := map[string]*config.Config{}
	return func(scope string) *config.Config {
		if read[scope] == nil {
			read[scope] = o.Settings(scope)
		}
		return read[scope]
	}
}
