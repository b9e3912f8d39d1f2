package workspace

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/home"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
)

// stopTarget is an agent that is to be stopped, with the panes that close with it.
type stopTarget struct {
	*team.Agent
	term       terminal.Terminal // nil unless it has a pane that carries its label
	view       terminal.View
	closesPane bool // its pane holds nothing but its client or an idle shell
	idlePanes  []idlePane
}

// findStopTarget looks afresh at the agent of that name, and at its panes.
func findStopTarget(ctx context.Context, r *delivery.Request, name string) (stopTarget, error) {
	agents, err := team.List(r.DB, r.Scope)
	if err != nil {
		return stopTarget{}, err
	}
	known := roster{scope: team.Scope{Name: r.Scope}, agents: agents}
	a := known.agent(name)
	if a == nil {
		return stopTarget{}, known.refuseUnknown(name)
	}
	if slices.ContainsFunc(r.Ancestors, func(p proc.Info) bool { return p.ID == a.Process }) {
		return stopTarget{}, fault.Refuse("%s cannot remove itself", a.Name).
			WithHint("ask the user or a teammate to run `handoff remove %s`", a.Name)
	}
	var t stopTarget
	if t.Agent, err = r.ObserveSettled(ctx, a); err != nil {
		return stopTarget{}, err
	}
	if t.idlePanes, err = findIdlePanes(ctx, r, t.Agent); err != nil {
		return stopTarget{}, err
	}
	live, err := locate(ctx, r.Env, t.Pane)
	if errors.Is(err, terminal.ErrPaneGone) {
		return t, nil
	}
	if err != nil {
		return stopTarget{}, err
	}
	t.view, _ = live.term.Look(ctx, live.Pane) // A pane that cannot be read is not closed.
	if team.Same(live.Label, labelOf(t.Key()).get(r.DB, t.Name)) {
		process, _ := t.PaneProcess().Info()
		t.term = live.term
		t.closesPane = process.On(t.view.TTY) || isIdleShell(t.view)
	}
	return t, nil
}

// isInTurn reports whether stopping the agent would cut a turn short.
func (t stopTarget) isInTurn() bool {
	asking := t.State == team.Blocked && t.Turn.Running
	return t.State == team.Busy || asking
}

// ends reports whether stopping the agent ends a process: its client, what that has started, or what runs in a pane that closes.
func (t stopTarget) ends(p proc.Info) bool {
	p, runs := proc.Get(p.PID)
	if !runs {
		return true
	}
	if t.closesPane && p.IsShell() && p.On(t.view.TTY) {
		return true
	}
	if slices.ContainsFunc(t.idlePanes, func(idle idlePane) bool { return idle.ends(p) }) {
		return true
	}
	for ; runs; p, runs = proc.Get(p.Parent) {
		isLauncher := p.ID == t.Launcher && !p.IsShell()
		if isLauncher || p.ID == t.Process || p.ID == t.PaneProcess() {
			return true
		}
	}
	return false
}

// stop ends the agent's client, closes its panes, and records that it has gone.
func (t stopTarget) stop(ctx context.Context, svc *delivery.Service) error {
	if err := svc.NoteMode(ctx, t.Agent); err != nil {
		return err
	}
	if err := t.endClient(ctx, svc); err != nil {
		return err
	}
	for _, idle := range t.idlePanes {
		if err := idle.close(ctx); err != nil {
			return fmt.Errorf("close the pane %s, which an earlier session of %s had: %w", idle.pane.ID, t.Name, err)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return t.markGone(ctx, svc)
}

// endClient asks the client to quit if its settings say how, gives up its pane, and signals it if it still runs.
func (t stopTarget) endClient(ctx context.Context, svc *delivery.Service) error {
	if line := t.exitCommand(svc); line != "" && t.State == team.Idle {
		// If the line cannot be submitted, the steps below end the client.
		if delivery.Submit(ctx, t.Agent, line) == nil {
			waitForExit(ctx, t.Process)
		}
	}
	if err := StopBackground(ctx, t.Agent); err != nil {
		return err
	}
	paneErr := t.releasePane(ctx)
	// The terminal is reset before the signal, since the shell draws its prompt as soon as the client has ended.
	if p, runs := t.Process.Info(); runs {
		terminal.ResetFor(p)
	}
	// The client is signalled even if its pane would not close.
	signalErr := t.Process.Terminate()
	if paneErr != nil {
		return paneErr
	}
	if signalErr != nil {
		return signalErr
	}
	if !waitForExit(ctx, t.Process) {
		return fault.Refuse("%s's client (pid %d) does not end", t.Name, t.Process.PID).WithHint("quit it yourself, and remove it again")
	}
	return nil
}

// releasePane closes the agent's pane or, if the person has put that to use, takes its label off.
func (t stopTarget) releasePane(ctx context.Context) error {
	if t.term == nil {
		return nil
	}
	if !t.closesPane {
		return t.term.Label(ctx, t.Pane, "")
	}
	first, _ := proc.Get(t.view.PID)
	if err := t.term.Close(ctx, t.Pane); err != nil {
		return err
	}
	waitForExit(ctx, first.ID)
	waitForExit(ctx, t.Process)
	return nil
}

// exitCommand returns the line that makes the agent's client quit, if trusted settings name one.
func (t stopTarget) exitCommand(svc *delivery.Service) string {
	given, settings := MemberOf(t.Agent).Client, svc.Settings(t.Scope)
	if settings.MayRun(svc.Home, "agents", given, "exitCommand") != nil {
		return ""
	}
	return settings.Agents[given].ExitCommand
}

// markGone records the end, and has those who wait for the agent's answer told. Nothing else would notice it for an agent
// whose process is not known. Our silent notices to it, such as that its lane was merged, mean nothing to the next of its name.
func (t stopTarget) markGone(ctx context.Context, svc *delivery.Service) error {
	a, err := svc.Update(t.Key(), func(tx store.Q, a *team.Agent) error {
		a.CutOff = a.CutOff || t.isInTurn()
		a.SetState(team.Gone, svc.Now())
		return dropNotices(tx, a, func(m *mail.Message) bool { return m.Silent })
	})
	if err != nil {
		return err
	}
	_, err = svc.Observe(ctx, a)
	return err
}

// dropNotices closes those of handoff's own queued notices to an agent for which isObsolete is true.
func dropNotices(tx store.Q, a *team.Agent, isObsolete func(*mail.Message) bool) error {
	queued, err := delivery.Box(a).In(tx, mail.Queued, -1)
	if err != nil {
		return fmt.Errorf("list the queued mail of %s: %w", a.Name, err)
	}
	notices := slices.DeleteFunc(queued, func(m *mail.Message) bool { return m.From != team.System || !isObsolete(m) })
	return mail.Move(tx, mail.Done, notices...)
}

// openLanes returns the lanes of a scope's repository, or nil if the scope has none.
func openLanes(ctx context.Context, h home.Home, scope team.Scope) (*lane.Repo, error) {
	if scope.Root == "" {
		return nil, nil
	}
	if _, inGit := git.Find(scope.Root); !inGit {
		return nil, nil
	}
	return lane.Open(ctx, h, scope.Root)
}

// unrelatedProcesses returns the processes that work in dir, and do not end with any of the targets.
func unrelatedProcesses(ctx context.Context, dir string, targets ...stopTarget) []proc.Info {
	running, _ := proc.WorkingIn(ctx, dir) // Closing the lane reports it if they cannot be listed.
	return slices.DeleteFunc(running, func(p proc.Info) bool {
		return slices.ContainsFunc(targets, func(t stopTarget) bool { return t.ends(p) })
	})
}
