package delivery

import (
	"cmp"

	"handoff/internal/client"
	"handoff/internal/client/clients"
	"handoff/internal/core/team"
	"handoff/internal/platform/plain"
)

// Stall is what keeps an agent from working until a person acts. The zero Stall is none.
type Stall struct {
	Text string // the cause, and what mends it
	Fix  string // the command to begin with
}

// Stall returns what keeps an agent from working. Its commands are written for someone in the scope from.
func (s *Service) Stall(a *team.Agent, from string) Stall {
	attach := plain.Shell("handoff", "attach", a.Address(from))
	where := "with `" + attach + "`"
	if a.Pane.ID == "" {
		attach, where = "", "in its terminal"
	}
	if !a.Alive(s.Now()) {
		return stallAtLaunch(a, from)
	}
	if a.State == team.Blocked {
		question := DialogQuestion(a.Screen.Dialog)
		if a.Screen.Dialog == "" && !hasHadNoHook(a) {
			return Stall{} // An agent at work asks for approvals all the time.
		}
		return Stall{Text: dialogOpen + ": " + question + "; answer it " + where, Fix: attach}
	}
	if off := s.hooksOff(a); off != nil {
		return Stall{Text: HooksOffText(off), Fix: cmp.Or(off.Fix, attach)}
	}
	if isHookOverdue(a) {
		return Stall{Fix: attach, Text: "none of our hooks has run in it, so they are off or its folder is not trusted; " +
			"look at /hooks " + where + ", and then give it a prompt"}
	}
	if a.Screen.Unknown {
		return Stall{Text: UnknownScreen + "; look at it " + where + ", or save it for a bug report with `handoff doctor`", Fix: attach}
	}
	return Stall{}
}

// DialogQuestion says what a dialog asks that keeps a client from starting.
func DialogQuestion(dialog client.Dialog) string { return "it asks " + DialogSubject(dialog) }

// DialogSubject is what follows "it asks" in DialogQuestion.
func DialogSubject(dialog client.Dialog) string {
	switch dialog {
	case client.FolderTrust:
		return "whether you trust this folder"
	case client.HookReview:
		return "that you review and trust our hooks, which deliver its mail"
	}
	return "something before it starts"
}

// HooksOffText says that an agent's hooks are off, and what mends that.
func HooksOffText(off *client.HooksOff) string {
	if off.Missing {
		return "it has none of our hooks, so it must fetch its mail itself; " + off.Why
	}
	return "its hooks are off, so it gets no mail; " + off.Why
}

func stallAtLaunch(a *team.Agent, from string) Stall {
	if !a.ExitedAtLaunch() {
		return Stall{}
	}
	again := []string{"handoff", "restore", a.Name}
	if a.Session.ID == "" {
		again = []string{"handoff", "start", a.Name + "=" + cmp.Or(a.Session.GivenName, a.Client)}
	}
	if !team.Same(a.Scope, from) {
		again = append(again, "--scope", a.Scope)
	}
	return Stall{Text: a.Exit.String() + "; mend that, and run `" + plain.Shell(again...) + "`", Fix: plain.Shell(again...)}
}

// hasHadNoHook reports whether the agent's client has hooks, and none has run in it yet.
func hasHadNoHook(a *team.Agent) bool { return !a.Hooked && !isHookless(a) }

// isHookOverdue reports whether a hook of a client that we launched is overdue.
func isHookOverdue(a *team.Agent) bool {
	if !hasHadNoHook(a) || a.Launched.IsZero() || a.State == team.Starting {
		return false
	}
	return a.Ring.Unheard > 0 || !clients.Named(a.Client).Traits().LateHooks
}

// hooksOff returns the setting that keeps our hooks from running in the agent's session, or nil.
// If hooks do run, that counts for more than our reading of the settings.
func (s *Service) hooksOff(a *team.Agent) *client.HooksOff {
	if a.Hooked && a.Ring.Unheard == 0 {
		return nil
	}
	session := a.Session
	if live := s.LiveEnv(a); live != nil {
		session.Env = live
	}
	off := client.HooksOffIn(clients.Named(a.Client), session)
	switch {
	case off == nil, off.SwitchedOff():
		return off
	case a.Hooked, off.Unreviewed && a.State == team.Starting:
		return nil
	}
	return off
}

// isRingUseless reports whether a ring would only cost the agent a turn, since no hook would answer it.
func (s *Service) isRingUseless(a *team.Agent) bool {
	if off := s.hooksOff(a); off != nil {
		return !off.Missing
	}
	return isHookOverdue(a) && a.Ring.Misses >= maxVainRings
}
