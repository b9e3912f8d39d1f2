package workspace

import (
	"context"
	"slices"
	"strings"
	"unicode/utf8"

	"handoff/internal/core/delivery"
	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
)

// holdsIdleShell looks at a pane, and reports isIdleShell. A pane that cannot be read is not idle.
func holdsIdleShell(ctx context.Context, term terminal.Terminal, pane terminal.Pane) bool {
	view, err := term.Look(ctx, pane)
	return err == nil && isIdleShell(view)
}

// isIdleShell reports whether a pane holds only a shell at an empty prompt, with no job and nobody typing.
func isIdleShell(view terminal.View) bool {
	if view.Attended || view.InMode {
		return false
	}
	first, _ := proc.Get(view.PID)
	if !first.IsInteractiveShell() || !proc.Childless(first.PID) {
		return false
	}
	return isEmptyPrompt(view.Row(view.CursorY).String(), view.CursorX)
}

// isEmptyPrompt reports whether the cursor's row is a prompt with nothing typed after it.
// The row's last word must be the first with a prompt's mark, since a command that was left half typed may end in one too.
func isEmptyPrompt(row string, cursorX int) bool {
	row = strings.TrimSpace(row)
	words := strings.Fields(row)
	markAt := slices.IndexFunc(words, endsInPromptMark)
	return markAt >= 0 && markAt == len(words)-1 && cursorX > utf8.RuneCountInString(row)
}

// idlePane is a pane of ours that holds only an idle shell, or an idle session that has been succeeded.
type idlePane struct {
	term   terminal.Terminal
	pane   terminal.Pane
	view   terminal.View
	client proc.ID // the succeeded session's process, if that still runs
}

// findIdlePanes returns the panes that the agent's earlier sessions were started in, unless the person has put them to use.
func findIdlePanes(ctx context.Context, r *delivery.Request, a *team.Agent) ([]idlePane, error) {
	scope, err := team.GetScope(r.DB, a.Scope)
	if err != nil {
		return nil, err
	}
	everyone, err := team.List(r.DB, "")
	if err != nil {
		return nil, err
	}
	candidates := slices.Clone(a.Predecessors)
	// If no terminal answers there are no panes to close, and the lane's check names whatever runs in it.
	if s, err := findSession(ctx, r, scope, ""); err == nil {
		for _, p := range s.panes {
			candidates = append(candidates, team.Predecessor{Pane: p.Pane})
		}
	}
	label := labelOf(a.Key()).get(r.DB, a.Name)
	var found []idlePane
	for _, old := range candidates {
		live, err := locate(ctx, r.Env, old.Pane)
		if err != nil {
			continue
		}
		ours := team.Same(live.Label, label) || team.Same(live.Label, a.Name)
		alreadyFound := slices.ContainsFunc(found, func(idle idlePane) bool { return samePane(idle.pane, live.Pane) })
		hasAgent := slices.ContainsFunc(everyone, func(other *team.Agent) bool { return samePane(other.Pane, live.Pane) })
		if !ours || alreadyFound || hasAgent {
			continue
		}
		if view, err := live.term.Look(ctx, live.Pane); err == nil && isUnused(ctx, r.Env, old, view) {
			found = append(found, idlePane{term: live.term, pane: live.Pane, view: view, client: old.Process})
		}
	}
	return found, nil
}

// isUnused reports whether a predecessor's pane shows an empty prompt, or its usage limit.
func isUnused(ctx context.Context, env proc.Env, old team.Predecessor, view terminal.View) bool {
	if process, runs := old.Process.Info(); !runs || !process.On(view.TTY) {
		return isIdleShell(view)
	}
	asAgent := &team.Agent{Client: old.Client, Process: old.Process, Pane: old.Pane}
	asAgent.Session.Env = withoutAgentVars(env)
	err := delivery.CheckIdle(ctx, asAgent)
	atLimit := old.Limited && delivery.IsDialog(err) && !view.Attended
	return err == nil || atLimit
}

// ends reports whether closing the pane ends a process.
func (idle idlePane) ends(p proc.Info) bool {
	if p.IsShell() && p.On(idle.view.TTY) {
		return true
	}
	for ok := true; ok; p, ok = proc.Get(p.Parent) {
		// A client's launcher runs between the pane's shell and the client, so either ancestor counts.
		if p.ID == idle.client || p.PID == idle.view.PID {
			return true
		}
	}
	return false
}

// close closes the pane, and waits for its processes to end.
func (idle idlePane) close(ctx context.Context) error {
	first, _ := proc.Get(idle.view.PID)
	if err := closePane(ctx, idle.term, idle.pane); err != nil {
		return err
	}
	waitForExit(ctx, first.ID)
	waitForExit(ctx, idle.client)
	return nil
}
