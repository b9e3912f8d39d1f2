package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/platform/watch"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

// KillResult is what kill did.
type KillResult struct {
	What      string
	Elsewhere []string // the agents that run on, in panes outside the session
}

// Kill ends the scope's panes if agreed says so. The agents keep their names and mail.
func Kill(ctx context.Context, d *delivery.Request, name string, agreed func(what string) error) (out KillResult, err error) {
	s, err := existing(ctx, d, name)
	if err != nil {
		return out, err
	}
	panes := plain.Count(len(s.panes), "pane")
	out.What = fmt.Sprintf("the %s of scope %s", panes, s.scope.Name)
	if _, inTmux := s.server(); inTmux && !s.shared() {
		out.What = fmt.Sprintf("the session %s and its %s", s.name, panes)
	}
	if err := agreed(out.What); err != nil {
		return out, err
	}
	var ending []*team.Agent
	for _, a := range s.agents {
		switch {
		case !a.Alive(time.Now()):
		case slices.ContainsFunc(s.panes, is(a.Pane)):
			ending = append(ending, a)
		default:
			out.Elsewhere = append(out.Elsewhere, a.Name)
		}
	}
	for _, a := range ending {
		if err := noteLastState(ctx, d.Service, a); err != nil {
			return out, err
		}
	}
	if err := s.close(ctx); err != nil {
		return out, err
	}
	for _, a := range ending {
		err = errors.Join(err, makeSureEnded(ctx, a))
	}
	return out, err
}

// noteLastState records what only a running client can tell: whether its turn still runs, and its mode.
func noteLastState(ctx context.Context, o *delivery.Service, a *team.Agent) error {
	a, err := o.Observe(ctx, a)
	if err != nil {
		return err
	}
	return o.NoteMode(ctx, a)
}

// close ends the scope's panes, and the session if it holds no others.
func (s *session) close(ctx context.Context) (err error) {
	server, inTmux := s.server()
	if !inTmux {
		for _, p := range s.panes {
			err = errors.Join(err, s.term.Close(ctx, p.Pane))
		}
		return err
	}
	// A pane that another session shows too, as a second view of the team does, would outlive this one.
	var panes []terminal.Pane
	for _, p := range s.panes {
		ours := p.Label != "" || slices.ContainsFunc(s.agents, func(a *team.Agent) bool { return is(a.Pane)(p) })
		shownTwice := slices.ContainsFunc(s.all, func(other terminal.PaneInfo) bool { return other.ID == p.ID && other.Session != s.name })
		outlives := ours && shownTwice
		if outlives || s.shared() {
			panes = append(panes, p.Pane)
		}
	}
	whole := s.name
	if len(panes) == len(s.panes) { // a session ends with its last pane
		whole = ""
	}
	if err := server.CloseAll(ctx, panes, whole); !errors.Is(err, tmux.ErrNoServer) {
		return err
	}
	return nil
}

// makeSureEnded waits for the client of a closed pane, and signals one that takes no notice.
func makeSureEnded(ctx context.Context, a *team.Agent) error {
	if err := StopBackground(ctx, a); err != nil {
		return err
	}
	if outwait(ctx, a.Process) {
		return nil
	}
	if err := a.Process.Terminate(); err != nil || !outwait(ctx, a.Process) {
		return fault.Refuse("the pane of %s is closed, but its client (pid %d) does not end", a.Name, a.Process.PID).WithHint("end it with `kill -9 %d`", a.Process.PID)
	}
	return nil
}

// endTime is how long a client is given to end by itself once its pane has closed.
const endTime = 10 * time.Second

// outwait waits for a process to end, and reports whether it has.
func outwait(ctx context.Context, p proc.ID) bool {
	ctx, cancel := context.WithTimeout(ctx, endTime)
	defer cancel()
	for p.Alive() {
		if watch.Pause(ctx, 20*time.Millisecond) != nil {
			return false
		}
	}
	return true
}
