package delivery

import (
	"time"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
)

// startup returns what a newly enrolled session has yet to do.
func (e Enrolment) startup(now time.Time) team.Startup {
	if e.State != team.Starting {
		return team.Startup{}
	}
	traits := clients.Named(e.Client).Traits()
	prompted := e.Prompted || traits.LateHooks
	return team.Startup{Since: now, AwaitsInput: e.Pane.ID != "", AwaitsPrompt: prompted && !traits.Hookless}
}

// hearStartup follows a session's start-up by one of its hooks. A client that has taken a prompt has drawn its input too.
func hearStartup(a *team.Agent, e client.Event, now time.Time) {
	switch {
	case !a.Startup.Pending():
	case e.Kind == client.Started:
		a.Startup.Since = now
	case e.Kind == client.Prompted, e.Kind == client.ToolsDone, e.Kind == client.Stopping, e.Kind == client.Failed:
		a.Startup = team.Startup{}
		if a.State == team.Starting {
			rest(a)
		}
	}
}

// seeStartup follows it by a look at the screen. Nothing is awaited for ever: a first prompt may be a command that fires
// no hook, and a client whose hooks work can be reached without keys, whatever it draws.
func seeStartup(a *team.Agent, s sight, now time.Time) {
	if !a.Startup.Pending() || s.Activity == client.Asking {
		return
	}
	if a.State == team.Blocked && s.showsInput() {
		a.Startup.Since = now // The time that a dialog waited for the person does not count.
	}
	overdue := now.Sub(a.Startup.Since) > team.StartTime
	if s.showsInput() {
		a.Startup.AwaitsInput = false
	}
	if overdue {
		a.Startup.AwaitsPrompt = false
	}
	if overdue && a.Hooked {
		a.Startup.AwaitsInput = false
	}
}
