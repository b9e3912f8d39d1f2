package hook

import (
	"context"
	"errors"
	"os"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/activity"
	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/team"
	"handoff/internal/platform/desktop"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
)

// trackWork keeps the issue and the touched worktree up to date. It says nothing to the session and needs no store,
// so it also serves a session that has only our status line. One failure does not keep the rest from being recorded.
func trackWork(h home.Home, c client.Client, e client.Event, env proc.Env) error {
	var failures []error
	changes, touched := activity.Read(client.CallsOf(c, e), e.Dir, env.Get("HOME"))
	for _, change := range changes {
		switch {
		case change.Taken:
			failures = append(failures, lane.SetIssue(e.Dir, change.Number))
		case lane.Issue(e.Dir) == change.Number:
			failures = append(failures, lane.SetIssue(e.Dir, ""))
		}
		h.Announce()
	}
	switch {
	case touched != "":
		own, _ := git.Find(e.Dir)
		failures = append(failures, activity.SaveTouch(h, e.Session, own.Root, touched))
	case e.Kind == client.Ended:
		failures = append(failures, activity.ForgetTouch(h, e.Session))
	}
	return errors.Join(failures...)
}

// noteSession records how to reach the desktop when a session starts, and its use of context after the model has answered.
func noteSession(_ context.Context, s *delivery.Service, a *team.Agent, e client.Event, _ int) (string, error) {
	switch e.Kind {
	case client.Started:
		return "", desktop.Remember(s.Home.Desktop(), os.Environ())
	case client.ToolsDone, client.Stopping:
		return "", noteContextUse(s.Home, a, e)
	}
	return "", nil
}

// noteContextUse records how full the context is, for an agent whose status line does not state that.
func noteContextUse(h home.Home, a *team.Agent, e client.Event) error {
	meter, ok := clients.Named(a.Client).(client.ContextMeter)
	if !ok || activity.ContextUseOf(h, a.Scope, a.Name, e.Session).Stated {
		return nil
	}
	used, window, model := meter.Context(e)
	if used <= 0 || window <= 0 {
		return nil
	}
	percent := min(100, (100*used+window/2)/window)
	return activity.SaveContextUse(h, a.Scope, a.Name, activity.ContextUse{Session: e.Session, Percent: &percent, Model: plain.Line(model, 40)})
}
