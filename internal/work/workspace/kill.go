package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

// KillOptions say which session Kill ends.
type KillOptions struct {
	Session string
	Consent Consent
}

// KillResult is what Kill did.
type KillResult struct {
	What      string   // the panes that were ended, in words
	Paused    bool     // open tasks wait for `handoff do`
	Elsewhere []string // the agents that still run, in panes outside the session
}

// Kill ends the scope's panes. The agents keep their names and mail.
func Kill(ctx context.Context, r *delivery.Request, opts KillOptions) (KillResult, error) {
	s, err := existingSession(ctx, r, opts.Session)
	if err != nil {
		return KillResult{}, err
	}
	result := KillResult{What: s.describe()}
	if !opts.Consent.Agrees("End " + result.What + "?") {
		return result, fault.Refuse("%s were left running", result.What).Coded("E601").WithHint("add --yes to end them")
	}
	var ending []*team.Agent
	for _, a := range s.agents {
		if !a.Alive(r.Now()) {
			continue
		}
		if containsPane(s.panes, a.Pane) {
			ending = append(ending, a)
		} else {
			result.Elsewhere = append(result.Elsewhere, a.Name)
		}
	}
	for _, a := range ending {
		if err := recordLastState(ctx, r.Service, a); err != nil {
			return result, err
		}
	}
	if err := s.close(ctx); err != nil {
		return result, err
	}
	var failures []error
	for _, a := range ending {
		failures = append(failures, ensureEnded(ctx, a))
	}
	return result, errors.Join(failures...)
}

// describe says in words what closing the session ends.
func (s *session) describe() string {
	panes := plain.Count(len(s.panes), "pane")
	if _, inTmux := s.tmuxServer(); inTmux && !s.isShared() {
		return fmt.Sprintf("the session %s and its %s", s.name, panes)
	}
	return fmt.Sprintf("the %s of team %s", panes, s.scope.Name)
}

// recordLastState stores what only a running client can tell: whether its turn still runs, and its mode.
func recordLastState(ctx context.Context, svc *delivery.Service, a *team.Agent) error {
	a, err := svc.Observe(ctx, a)
	if err != nil {
		return err
	}
	return svc.NoteMode(ctx, a)
}

// close ends the scope's panes, and the tmux session if it holds no others.
func (s *session) close(ctx context.Context) error {
	server, inTmux := s.tmuxServer()
	if !inTmux {
		var failures []error
		for _, p := range s.panes {
			failures = append(failures, s.term.Close(ctx, p.Pane))
		}
		return errors.Join(failures...)
	}
	panes, sessionName := s.whatToClose()
	if err := server.CloseAll(ctx, panes, sessionName); !errors.Is(err, tmux.ErrNoServer) {
		return err
	}
	return nil
}

// whatToClose returns the panes to close one by one, and the name of the session to close after them, or "".
func (s *session) whatToClose() (panes []terminal.Pane, sessionName string) {
	for _, p := range s.panes {
		ours := p.Label != "" || slices.ContainsFunc(s.agents, func(a *team.Agent) bool { return samePane(a.Pane, p.Pane) })
		// A pane that another session shows too, as a second view of the team does, would outlive this session.
		shownTwice := slices.ContainsFunc(s.all, func(other terminal.PaneInfo) bool { return other.ID == p.ID && !s.holds(other) })
		wouldSurvive := ours && shownTwice
		if wouldSurvive || s.isShared() {
			panes = append(panes, p.Pane)
		}
	}
	if len(panes) == len(s.panes) {
		return panes, "" // The session either ends with its last pane, or is not ours to end.
	}
	return panes, s.name
}

// ensureEnded waits for the client of a closed pane, and signals it if it keeps running.
func ensureEnded(ctx context.Context, a *team.Agent) error {
	if err := StopBackground(ctx, a); err != nil {
		return err
	}
	if waitForExit(ctx, a.Process) {
		return nil
	}
	if err := a.Process.Terminate(); err != nil || !waitForExit(ctx, a.Process) {
		return fault.Refuse("the pane of %s is closed, but its client (pid %d) does not end", a.Name, a.Process.PID).
			WithHint("end it with `kill -9 %d`", a.Process.PID)
	}
	return nil
}
