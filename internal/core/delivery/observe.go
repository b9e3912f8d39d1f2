package delivery

import (
	"cmp"
	"context"
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/screen"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/store"
)

// quietTime is how long a turn that looks over, with no hook or record to say so, is still believed to run.
const quietTime = 5 * time.Second

// sight is what the process, the client and the screen showed of an agent. Hooks miss Esc and some errors.
type sight struct {
	client.Status
	at      time.Time
	process proc.ID
	alive   bool
	own     bool // the Status is the client's own word, and not read off its screen
	seen    bool // its screen was read
	screen  client.ScreenState
}

// look asks the client what it is doing, and reads its screen where that can tell more.
func (o *Service) look(ctx context.Context, a *team.Agent, atScreen bool) sight {
	s := sight{at: time.Now(), process: a.Process, alive: a.Alive(time.Now())}
	if !s.alive {
		return s
	}
	believed := a.Hooked || since(a.Launched) > team.StartTime
	if status, ok := clients.Named(a.Client).Status(a.Session); ok && believed {
		s.Status, s.own = status, true
	}
	screenTellsMore := !s.own || s.Activity == client.Asking || a.Startup.AwaitsInput || a.Screen.Unknown
	if atScreen && screenTellsMore {
		var shown screen.Screen
		shown, s.screen, s.seen = ReadScreen(ctx, a)
		if shower, ok := clients.Named(a.Client).(client.JobShower); ok {
			s.HasJob = shower.ShowsJob(shown)
		}
	}
	if !s.own || s.screen.Dialog != "" {
		s.Activity = s.screen.Activity
	}
	return s
}

func (s sight) showsInput() bool {
	return s.screen.Activity == client.Waiting || s.screen.Activity == client.Working
}

func (s sight) showsUnknown() bool {
	return s.seen && s.Activity != client.Asking && s.screen.Activity == client.Unknown
}

// state joins a sight with what hooks and the transcript have said.
func (s sight) state(a *team.Agent) team.State {
	hookless := clients.Named(a.Client).Traits().Hookless
	// A dialog that only the screen told of is gone once the screen shows something else.
	dialogLeft := a.State == team.Blocked && s.showsUnknown() && !a.Turn.Running
	startupEnded := a.State == team.Starting && a.Hooked
	switch {
	case !s.alive:
		return team.Gone
	case s.screen.Limited, s.asksOfLimit(a):
		return team.Limited
	case s.Activity == client.Asking:
		return team.Blocked
	case s.Activity == client.Unknown && !dialogLeft && !startupEnded:
		return a.State
	case !a.Hooked && !hookless && since(a.Startup.Since) < team.StartTime:
		return team.Starting // clients draw their input line before they take keys
	case a.Hooked && a.Startup.Pending():
		return team.Starting
	case s.Activity == client.Working || a.Turn.Running:
		return team.Busy
	}
	return resting(a)
}

// noteScreen keeps what the screen showed. A client that is still starting may show anything for a while.
func (s sight) noteScreen(a *team.Agent) {
	early := a.Startup.Pending() && since(a.Startup.Since) < team.StartTime
	switch {
	case s.seen:
		a.Screen = team.Screen{Dialog: s.screen.Dialog, Unknown: s.showsUnknown() && !early}
	case a.State != team.Blocked:
		a.Screen.Dialog = ""
	}
}

// asksOfLimit reports whether a dialog is open while a usage limit has stopped the agent, as Claude Code's is at a weekly limit.
func (s sight) asksOfLimit(a *team.Agent) bool {
	return s.Activity == client.Asking && !a.Limit.At.IsZero()
}

// outdated reports whether a hook has said more since the sight.
func (s sight) outdated(a *team.Agent) bool {
	return a.Process != s.process || a.Since.After(s.at) || a.Turn.Began.After(s.at)
}

// Observe brings an agent's state up to date. It looks again if a hook came between: a client works on for a moment
// after its turn's last hook, and who is told "idle" then would be refused by the next command.
func (o *Service) Observe(ctx context.Context, a *team.Agent) (_ *team.Agent, err error) {
	for looks, again := 0, true; again && err == nil && looks < 3; looks++ {
		s := o.look(ctx, a, true)
		a, err = o.Update(a.Key(), func(tx store.Q, a *team.Agent) error {
			again = s.outdated(a)
			return o.reconcile(tx, a, s)
		})
	}
	return a, err
}

// ObserveSettled is Observe for a command that refuses a busy agent. It waits out the moment for which a client
// works on after its turn's last hook.
func (o *Service) ObserveSettled(ctx context.Context, a *team.Agent) (*team.Agent, error) {
	for {
		seen, err := o.Observe(ctx, a)
		if err != nil {
			return seen, err
		}
		finishing := seen.State == team.Busy && !seen.Turn.Running && since(seen.Turn.Ended) < quietTime
		if !finishing {
			return seen, nil
		}
		if err := watch.Pause(ctx, soon); err != nil {
			return seen, err
		}
		a = seen
	}
}

func (o *Service) reconcile(tx store.Q, a *team.Agent, s sight) error {
	if s.outdated(a) {
		return catchUp(tx, a)
	}
	running := a.Turn.Running
	followFolder(a, s.Folder)
	if err := catchUp(tx, a); err != nil {
		return err
	}
	switch {
	case !s.alive:
		return o.bury(tx, a)
	case running != a.Turn.Running:
		return nil
	case !running || s.Activity == client.Unknown:
	case s.Activity != client.Waiting:
		a.Turn.Quiet = time.Time{}
	case s.own && s.Since.After(a.Turn.Began), !a.Turn.Quiet.IsZero() && since(a.Turn.Quiet) > quietTime:
		endTurn(a, true)
	case a.Turn.Quiet.IsZero():
		a.Turn.Quiet = time.Now()
	}
	if s.Activity != client.Unknown {
		a.Limit.Dialog, a.Session.HasJob = s.asksOfLimit(a), s.HasJob
	}
	seeStartup(a, s, time.Now())
	a.SetState(s.state(a), time.Now())
	s.noteScreen(a)
	return nil
}

// bury ends an agent's session. Its transcript is then final, so what is unproved never arrived.
func (o *Service) bury(tx store.Q, a *team.Agent) error {
	if err := forgetLastDeath(tx, a); err != nil {
		return err
	}
	if a.Hooked && a.State != team.Gone {
		a.CutOff = a.Turn.Running || a.State == team.Limited
	}
	a.Turn, a.Limit, a.Held = team.Turn{}, team.Limit{}, ""
	a.Startup, a.Screen = team.Startup{}, team.Screen{}
	a.Session.HasJob = false
	leaveLostTree(&a.Session)
	a.SetState(team.Gone, time.Now())
	return cmp.Or(takeBack(tx, a), o.tellOfSilence(tx, a))
}

func run(a *team.Agent, e client.Event) {
	a.Turn.Running, a.Turn.ID, a.Turn.Interrupted, a.Turn.Quiet = true, e.Turn, false, time.Time{}
	a.SetState(team.Busy, time.Now())
}

func endTurn(a *team.Agent, interrupted bool) {
	a.Turn = team.Turn{ID: a.Turn.ID, Began: a.Turn.Began, Ended: time.Now(), Interrupted: interrupted}
	rest(a)
}

// fail ends the turn on an API error. After a usage limit, work on mail is still to be finished.
func fail(a *team.Agent, limited bool) {
	unfinished := limited && (a.Turn.Unfinished || a.Turn.Interrupted && a.Cause != "")
	if limited && a.Limit.At.IsZero() {
		a.Limit.At, a.Limit.Dialog = time.Now(), false
		a.Limit.Count++
	}
	endTurn(a, false)
	a.Turn.Unfinished = unfinished
}

// left reports whether the person may have left the agent's session for another, which only keys would reach.
func left(a *team.Agent, c client.Client) bool {
	leaver, ok := c.(client.SwitchDetector)
	return ok && !a.Turn.Running && leaver.MayHaveSwitched(a.Session, a.Turn.Ended)
}

func rest(a *team.Agent) { a.SetState(resting(a), time.Now()) }

func resting(a *team.Agent) team.State {
	switch {
	case a.Startup.Pending():
		return team.Starting
	case a.Limit.At.IsZero():
		return team.Idle
	}
	return team.Limited
}

// askedOfLimit reports whether the agent's usage limit is a dialog, which only the person may answer.
func askedOfLimit(a *team.Agent) bool {
	byDialog := a.Limit.Dialog || a.Limit.At.IsZero()
	return a.State == team.Limited && byDialog
}

// limitPause is how long after its usage limit an agent is left alone.
func (o *Service) limitPause(a *team.Agent) time.Duration {
	if a.Limit.Resets.After(a.Limit.At) {
		return a.Limit.Resets.Sub(a.Limit.At) + time.Second
	}
	return backoff(time.Duration(max(1, o.Settings(a.Scope).Mail.LimitRetrySeconds))*time.Second, a.Limit.Count-1, 5)
}
