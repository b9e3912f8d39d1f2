package workspace

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"handoff/internal/core/team"
	"handoff/internal/platform/proc"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

// open gives each launch a pane, and returns them by name. A new control shell begins with the remarks, since tmux covers what start printed.
func (s *session) open(ctx context.Context, t StartOptions, launches []Launch, remarks []string, u *undo) (map[string]terminal.Pane, error) {
	_, inTmux := s.server()
	// In a new session nobody is typing yet, so each pane may take the focus, and the control shell has it last.
	opened, focus := map[string]terminal.Pane{}, inTmux && len(s.panes) == 0 && !s.shared()
	panes := opening{office: s.office}
	defer panes.close()
	for _, l := range launches {
		spawn, err := panes.client(l, u)
		if err != nil {
			return opened, err
		}
		spawn.Focus = focus
		if opened[l.Name], err = s.place(ctx, t, spawn, u); err != nil {
			return opened, cannotOpen(l.Name, err)
		}
	}
	if !inTmux || slices.ContainsFunc(s.panes, labelled(team.Control)) {
		return opened, panes.wait(ctx)
	}
	var greeting []string
	if len(remarks) > 0 {
		greeting = []string{"printf", `%s\n`, cut(strings.Join(remarks, "\n"))}
	}
	control, err := panes.shell(s.scope.Name, team.Control, t.Dir, t.env, greeting...)
	if err != nil {
		return opened, err
	}
	control.Focus = focus
	if _, err := s.place(ctx, t, control, u); err != nil {
		return opened, cannotOpen(team.Control, err)
	}
	return opened, panes.wait(ctx)
}

// cut keeps remarks within what one tmux command may hold.
func cut(text string) string { return strings.ToValidUTF8(text[:min(len(text), 4000)], "") }

// place runs a program in the pane that the name had, if that is free, and else in a new one.
func (s *session) place(ctx context.Context, t StartOptions, spawn terminal.PaneSpec, u *undo) (pane terminal.Pane, err error) {
	spawn.Scope, spawn.Layout = s.scope.Name, layoutOf(s.scope.Name).or(s.office.DB, tiled)
	server, inTmux := s.server()
	if at := slices.IndexFunc(s.panes, labelled(spawn.Label)); at >= 0 {
		old := s.panes[at].Pane
		if view, err := s.term.Look(ctx, old); inTmux && err == nil && free(view) {
			u.add(func() error { return s.backToShell(context.WithoutCancel(ctx), server, old, spawn) })
			return server.Replace(ctx, old, spawn)
		}
		if err := s.term.Label(ctx, old, ""); err != nil {
			return pane, err
		}
	}
	switch first := inTmux && len(s.panes) == 0; {
	case first && s.shared():
		pane, err = server.NewWindow(ctx, s.name, spawn)
	case first:
		window := windowOf(s.scope.Name).or(s.office.DB, "")
		if t.Project != nil {
			window = strconv.Itoa(t.Project.Window)
		}
		pane, err = server.NewSession(ctx, tmux.Session{Name: s.name, Window: window, Width: cmp.Or(t.Width, 200), Height: cmp.Or(t.Height, 50)}, spawn)
		if err == nil && !t.NoConfig {
			s.configErr = server.LoadConf(ctx, pane) // It comes before the other panes, which take their history's length from it.
		}
	default:
		spawn.Below = !inTmux && len(s.panes) > 0 // the agents make a column beside the person's pane
		pane, err = s.term.Split(ctx, s.home(), spawn)
	}
	u.closes(ctx, s.term, pane)
	s.panes = append(s.panes, terminal.PaneInfo{Pane: pane, Label: spawn.Label})
	return pane, err
}

// backToShell ends what was started in a pane that held only a shell, and gives it a shell again.
func (s *session) backToShell(ctx context.Context, server tmux.Server, pane terminal.Pane, started terminal.PaneSpec) error {
	panes := opening{office: s.office}
	defer panes.close()
	shell, err := panes.shell(s.scope.Name, started.Label, started.Dir, fresh())
	if err != nil {
		return err
	}
	if _, err := server.Replace(ctx, pane, shell); err != nil {
		return err
	}
	return panes.wait(ctx)
}

// free reports whether a pane holds only a shell at an empty prompt, with no job and nobody typing.
// The prompt's mark must be the row's first, since a command that was left half typed may end in one too.
func free(view terminal.View) bool {
	shell, _ := proc.Get(view.PID)
	row := strings.TrimSpace(view.Row(view.CursorY).String())
	words := strings.Fields(row)
	mark := slices.IndexFunc(words, func(word string) bool { return strings.TrimRight(word, "$#%>❯") != word })
	return !view.Attended && !view.InMode && shell.IsInteractiveShell() && proc.Childless(shell.PID) &&
		mark >= 0 && mark == len(words)-1 && view.CursorX > utf8.RuneCountInString(row)
}
