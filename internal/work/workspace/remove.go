package workspace

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/git"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/store"
	"handoff/internal/terminal"
)

// RemoveOptions says how to remove an agent.
type RemoveOptions struct{ Force, KeepLane bool }

// RemoveResult is what remove did.
type RemoveResult struct {
	Name   string            `json:"name"`
	Lane   *lane.CloseResult `json:"lane"`   // null if none was closed
	Unread int               `json:"unread"` // its mail is kept for the next agent of that name
}

// leaver is an agent that is to be removed.
type leaver struct {
	*team.Agent
	term   terminal.Terminal // nil if it has no pane
	view   terminal.View
	closes bool // its pane is ours to close

	leftovers []leftover
}

// Remove ends an agent, closes its pane and the lane of its name, and forgets it.
// It refuses, before it has touched anything, while work would be lost.
func Remove(ctx context.Context, d *delivery.Request, name string, how RemoveOptions) (out RemoveResult, err error) {
	if err := d.RequireScope(); err != nil {
		return out, err
	}
	lock, err := lockPanes(d.Service, d.Scope)
	if err != nil {
		return out, err
	}
	defer lock.Close()
	l, err := findLeaver(ctx, d, name)
	if err != nil {
		return out, err
	}
	out.Name = l.Name
	set, own, err := l.lane(ctx, d.Service, how)
	if err == nil {
		err = l.mayGo(ctx, set, own, how.Force)
	}
	if err != nil {
		return out, err
	}
	var strangers []proc.Info
	if set != nil {
		strangers, _ = proc.WorkingIn(ctx, own.Dir) // Close says so if they cannot be told
		strangers = slices.DeleteFunc(strangers, l.takesAlong)
	}
	if err := l.stop(ctx, d.Service); err != nil {
		return out, err
	}
	if set != nil {
		outwaitRest(ctx, own.Dir, strangers)
		closed, err := set.Close(ctx, own.Name, lane.CloseOptions{Force: how.Force})
		if out.Lane = &closed; err != nil {
			return out, fmt.Errorf("%s has ended, but %w", l.Name, err)
		}
	}
	count, err := delivery.Box(l.Agent).Count(d.DB)
	out.Unread = count.Unread()
	return out, errors.Join(err, forget(d.Service, l.Key()))
}

func findLeaver(ctx context.Context, d *delivery.Request, name string) (l leaver, err error) {
	agents, err := team.List(d.DB, d.Scope)
	if err != nil {
		return l, err
	}
	known := roster{team.Scope{Name: d.Scope}, agents}
	if l.Agent = known.agent(name); l.Agent == nil {
		return l, known.unknown(name)
	}
	if slices.ContainsFunc(d.Ancestors, func(p proc.Info) bool { return p.ID == l.Process }) {
		return l, fault.Refuse("%s cannot remove itself", l.Name).WithHint("ask the user or a teammate to run `handoff remove %s`", l.Name)
	}
	if l.Agent, err = d.ObserveSettled(ctx, l.Agent); err != nil {
		return l, err
	}
	if l.leftovers, err = findLeftovers(ctx, d.Service, l.Agent); err != nil {
		return l, err
	}
	term, p, err := locate(ctx, l.Pane, fresh())
	if errors.Is(err, terminal.ErrPaneGone) {
		return l, nil
	} else if err != nil {
		return l, err
	}
	l.view, _ = term.Look(ctx, p.Pane)
	process, _ := l.PaneProcess().Info()
	if team.Same(p.Label, labelOf(l.Key()).or(d.DB, l.Name)) {
		l.term, l.closes = term, process.On(l.view.TTY) || free(l.view)
	}
	return l, nil
}

// lane returns the lane that goes with the agent: one of its own name, in which no other agent works.
func (l leaver) lane(ctx context.Context, o *delivery.Service, how RemoveOptions) (*lane.Repo, lane.Lane, error) {
	scope, err := team.GetScope(o.DB, l.Scope)
	if _, inGit := git.Find(scope.Root); err != nil || how.KeepLane || scope.Root == "" || !inGit {
		return nil, lane.Lane{}, err
	}
	set, err := lane.Open(ctx, o.Home, scope.Root)
	if err != nil {
		return nil, lane.Lane{}, err
	}
	everyone, err := team.List(o.DB, "")
	for _, own := range set.Lanes {
		shared := slices.ContainsFunc(everyone, func(a *team.Agent) bool { return a.Key() != l.Key() && files.Within(own.Dir, a.Session.Dir) })
		if team.Same(own.Name, l.Name) && own.Dir != set.Root && files.Within(own.Dir, l.Session.Dir) && !shared {
			return set, own, err
		}
	}
	return nil, lane.Lane{}, err
}

func (l leaver) mayGo(ctx context.Context, set *lane.Repo, own lane.Lane, force bool) (err error) {
	var loss lane.Loss
	if set != nil {
		if err := set.Recover(ctx, own); err != nil {
			return err
		}
		if loss, err = set.Loss(ctx, own, l.takesAlong); err != nil {
			return err
		}
	}
	reasons := loss.Lines()
	if l.inTurn() {
		reasons = append(reasons, "it is in the middle of a turn")
	}
	if len(reasons) == 0 || force && len(loss.Repositories) == 0 {
		return nil
	}
	kept := fault.Refuse("%s is kept:\n  %s", l.Name, strings.Join(reasons, "\n  "))
	switch {
	case len(loss.Repositories) > 0:
		return kept.WithHint("push or move those repositories first, or add --keep-lane")
	case len(loss.Lines()) > 0:
		return kept.WithHint("%s; or add --keep-lane to leave the lane as it is, or --force to save the work and close it", loss.Remedy(own.Name))
	}
	return kept.WithHint("wait until `handoff status` shows it idle, or add --force")
}

func (l leaver) inTurn() bool {
	asking := l.State == team.Blocked && l.Turn.Running
	return l.State == team.Busy || asking
}

// takesAlong reports whether a process ends with the agent: its client, what that has started, its pane's shell and its leftovers.
func (l leaver) takesAlong(p proc.Info) bool {
	p, ok := proc.Get(p.PID)
	if !ok || l.closes && p.IsShell() && p.On(l.view.TTY) {
		return true
	}
	if slices.ContainsFunc(l.leftovers, func(old leftover) bool { return old.holds(p) }) {
		return true
	}
	for ; ok; p, ok = proc.Get(p.Parent) {
		launched := p.ID == l.Launcher && !p.IsShell()
		if launched || p.ID == l.Process || p.ID == l.PaneProcess() {
			return true
		}
	}
	return false
}

// stop ends the agent and its leftovers, and records that it has gone.
func (l leaver) stop(ctx context.Context, o *delivery.Service) error {
	if err := o.NoteMode(ctx, l.Agent); err != nil {
		return err
	}
	if err := l.end(ctx, o); err != nil {
		return err
	}
	for _, old := range l.leftovers {
		if err := old.close(ctx); err != nil {
			return fmt.Errorf("close the pane %s, which an earlier session of %s had: %w", old.pane.ID, l.Name, err)
		}
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	return l.bury(ctx, o)
}

// end asks the client to quit if its settings say how, and then closes its pane or signals it.
func (l leaver) end(ctx context.Context, o *delivery.Service) (err error) {
	if line := l.exitCommand(o); line != "" && l.State == team.Idle && delivery.Submit(ctx, l.Agent, line) == nil {
		outwait(ctx, l.Process)
	}
	if err := StopBackground(ctx, l.Agent); err != nil {
		return err
	}
	shell, _ := proc.Get(l.view.PID)
	switch {
	case l.closes:
		if err = l.term.Close(ctx, l.Pane); err == nil {
			outwait(ctx, shell.ID)
			outwait(ctx, l.Process)
		}
	case l.term != nil:
		err = l.term.Label(ctx, l.Pane, "")
	}
	// Afterwards would be too late: its shell draws a prompt at once.
	if p, runs := l.Process.Info(); runs {
		terminal.ResetFor(p)
	}
	if err = cmp.Or(err, l.Process.Terminate()); err == nil && !outwait(ctx, l.Process) {
		return fault.Refuse("%s's client (pid %d) does not end", l.Name, l.Process.PID).WithHint("quit it yourself, and remove it again")
	}
	return err
}

// outwaitRest waits for what ends a little after a client: its MCP servers, and a last hook that it starts as it goes.
// One of those may start another, so it looks again, but not for ever.
func outwaitRest(ctx context.Context, dir string, strangers []proc.Info) {
	for range 3 {
		rest, _ := proc.WorkingIn(ctx, dir)
		rest = slices.DeleteFunc(rest, func(p proc.Info) bool {
			return slices.ContainsFunc(strangers, func(stranger proc.Info) bool { return stranger.ID == p.ID })
		})
		if len(rest) == 0 || slices.ContainsFunc(rest, func(p proc.Info) bool { return !outwait(ctx, p.ID) }) {
			return
		}
	}
}

// bury tells those who wait for the agent's answer that it has gone. Without a proved process, only we can say so.
// Our quiet notices, such as that its lane was merged, would mean nothing to the next agent of its name.
func (l leaver) bury(ctx context.Context, o *delivery.Service) error {
	a, err := o.Update(l.Key(), func(tx store.Q, a *team.Agent) error {
		a.CutOff = a.CutOff || l.inTurn()
		a.SetState(team.Gone, time.Now())
		unread, err := delivery.Box(a).Unread(tx)
		notices := slices.DeleteFunc(unread, func(m *mail.Message) bool { return m.From != team.System || !m.Silent || m.State != mail.Queued })
		return cmp.Or(err, mail.Move(tx, mail.Done, notices...))
	})
	if err == nil {
		_, err = o.Observe(ctx, a)
	}
	return err
}

func (l leaver) exitCommand(o *delivery.Service) string {
	given, settings := MemberOf(l.Agent).Client, o.Settings(l.Scope)
	if settings.MayRun(o.Home, "agents", given, "exitCommand") != nil {
		return ""
	}
	return settings.Agents[given].ExitCommand
}
