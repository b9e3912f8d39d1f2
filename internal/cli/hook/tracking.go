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
	"handoff/internal/storage/home"
)

// follow keeps the issue and the touched worktree up to date. It says nothing to the session and needs no store,
// so it also serves a session that has only our status line.
func follow(h home.Home, c client.Client, e client.Event) {
	var err error
	changes, touched := activity.Read(client.CallsOf(c, e), e.Dir, os.Getenv("HOME"))
	for _, change := range changes {
		if change.Taken {
			err = errors.Join(err, lane.SetIssue(e.Dir, change.Number))
		} else if lane.Issue(e.Dir) == change.Number {
			err = errors.Join(err, lane.SetIssue(e.Dir, ""))
		}
		h.Announce()
	}
	if touched != "" {
		own, _ := git.Find(e.Dir)
		err = errors.Join(err, activity.SaveTouch(h, e.Session, own.Root, touched))
	} else if e.Kind == client.Ended {
		err = activity.ForgetTouch(h, e.Session)
	}
	if err != nil {
		record(h, err)
	}
}

// noteSession records the way to the desktop, and the context use of an agent whose status line does not state it.
func noteSession(_ context.Context, o *delivery.Service, a *team.Agent, e client.Event, _ int) (string, error) {
	if e.Kind == client.Started {
		return "", desktop.Remember(o.Home.Desktop(), os.Environ())
	}
	gauge, ok := clients.Named(a.Client).(client.ContextMeter)
	if !ok || e.Kind != client.ToolsDone && e.Kind != client.Stopping || activity.ContextUseOf(o.Home, a.Scope, a.Name, e.Session).Stated {
		return "", nil
	}
	used, window, model := gauge.Context(e)
	if used <= 0 || window <= 0 {
		return "", nil
	}
	return "", activity.SaveContextUse(o.Home, a.Scope, a.Name, activity.ContextUse{Session: e.Session, Percent: new(min(100, (100*used+window/2)/window)), Model: plain.Line(model, 40)})
}
