package delivery

import (
	"context"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/screen"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
)

// look asks the client what it is doing. With mayReadScreen, it also reads the screen where that can tell more.
func (s *Service) look(ctx context.Context, a *team.Agent, mayReadScreen bool) observation {
	now := s.Now()
	o := observation{at: now, process: a.Process, alive: a.Alive(now)}
	if !o.alive {
		return o
	}
	c := clients.Named(a.Client)
	o.hookless = c.Traits().Hookless
	believed := a.Hooked || elapsed(a.Launched, now) > team.StartTime
	if status, ok := c.Status(a.Session); ok && believed {
		o.Status, o.selfReported = status, true
	}
	screenTellsMore := !o.selfReported || o.Activity == client.Asking || a.Startup.AwaitsInput || a.Screen.Unknown
	if mayReadScreen && screenTellsMore {
		var shown screen.Screen
		shown, o.screen, o.screenRead = ReadScreen(ctx, a)
		if shower, ok := c.(client.JobShower); ok {
			o.HasJob = shower.ShowsJob(shown)
		}
	}
	if !o.selfReported || o.screen.Dialog != "" {
		o.Activity = o.screen.Activity
	}
	return o
}

// Observe brings an agent's state up to date. It looks again if a hook came between: a client works on for a moment
// after its turn's last hook, and a caller that was told "idle" then would be refused by its next command.
func (s *Service) Observe(ctx context.Context, a *team.Agent) (*team.Agent, error) {
	const mostLooks = 3
	for range mostLooks {
		seen := s.look(ctx, a, true)
		outdated := false
		var err error
		a, err = s.Update(a.Key(), func(tx store.Q, a *team.Agent) error {
			outdated = seen.isOutdated(a)
			return s.commitObservation(tx, a, seen)
		})
		if err != nil || !outdated {
			return a, err
		}
	}
	return a, nil
}

// ObserveSettled is Observe for a command that refuses a busy agent. It waits out the moment for which a client
// works on after its turn's last hook.
func (s *Service) ObserveSettled(ctx context.Context, a *team.Agent) (*team.Agent, error) {
	for {
		seen, err := s.Observe(ctx, a)
		if err != nil {
			return seen, err
		}
		finishing := isBusyAfterTurn(seen) && elapsed(seen.Turn.Ended, s.Now()) < quietTime
		if !finishing {
			return seen, nil
		}
		if err := watch.Pause(ctx, soon); err != nil {
			return seen, err
		}
		a = seen
	}
}

// commitObservation is the transaction of an observation.
func (s *Service) commitObservation(tx store.Q, a *team.Agent, seen observation) error {
	exited, err := s.within(tx, a).followObservation(seen)
	if err != nil || !exited {
		return err
	}
	return s.endSession(tx, a)
}

// followObservation reads the transcript, and then applies the observation unless a hook or a record is newer.
// It reports whether the session has ended, which is left to the caller.
func (t agentTx) followObservation(seen observation) (exited bool, err error) {
	a := t.agent
	if seen.isOutdated(a) {
		return false, t.readTranscript()
	}
	followFolder(a, seen.Folder)
	wasRunning := a.Turn.Running
	if err := t.readTranscript(); err != nil {
		return false, err
	}
	if !seen.alive {
		return true, nil
	}
	if wasRunning == a.Turn.Running {
		applyObservation(a, seen, t.now())
	}
	return false, nil
}

// endSession records that an agent's session has ended, and tells those who wait for its answers.
// The caller has read the transcript, which is now final.
func (s *Service) endSession(tx store.Q, a *team.Agent) error {
	if isExitNews(a) {
		if err := forgetTold(tx, a, toldGone); err != nil {
			return err
		}
	}
	if err := s.within(tx, a).followExit(); err != nil {
		return err
	}
	return s.notifyUnanswered(tx, a)
}

// followExit marks the agent as gone. A hand-over that is still unproved never arrived.
func (t agentTx) followExit() error {
	markGone(t.agent, t.now())
	leaveLostWorktree(&t.agent.Session)
	return t.requeueHandover()
}
