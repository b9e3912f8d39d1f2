package workspace

import (
	"cmp"
	"context"
	"strconv"
	"strings"

	"handoff/internal/core/team"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

// The size of a new session, if the caller has no terminal.
const (
	defaultWidth  = 200
	defaultHeight = 50
)

// openPanes gives each launch a pane, adds the control shell if it is missing, and returns the launches' panes by name.
func (p *plan) openPanes(ctx context.Context) (map[string]terminal.Pane, error) {
	_, inTmux := p.tmuxServer()
	// In a new session nobody is typing yet, so each pane may take the focus, and the control shell has it last.
	takeFocus := inTmux && len(p.panes) == 0 && !p.isShared()
	opener := paneOpener{svc: p.request.Service}
	defer opener.close()
	opened := map[string]terminal.Pane{}
	for _, l := range p.launches {
		spec, err := opener.launchSpec(l, &p.undo)
		if err != nil {
			return nil, err
		}
		spec.Focus = takeFocus
		if opened[l.Name], err = p.place(ctx, spec); err != nil {
			return nil, cannotOpen(l.Name, err)
		}
	}
	if _, hasControl := p.labelled(team.Control); inTmux && !hasControl {
		if err := p.openControl(ctx, &opener, takeFocus); err != nil {
			return nil, err
		}
	}
	return opened, opener.wait(ctx)
}

// openControl opens the control shell. It begins by printing the remarks, since tmux covers what the command printed.
func (p *plan) openControl(ctx context.Context, opener *paneOpener, takeFocus bool) error {
	var greeting []string
	if remarks := p.result.Remarks(); len(remarks) > 0 {
		greeting = []string{"printf", `%s\n`, fitTmuxCommand(strings.Join(remarks, "\n"))}
	}
	spec, err := opener.shellSpec(p.scope.Name, team.Control, p.opts.Dir, p.env, greeting...)
	if err != nil {
		return err
	}
	spec.Focus = takeFocus
	if _, err := p.place(ctx, spec); err != nil {
		return cannotOpen(team.Control, err)
	}
	return nil
}

// fitTmuxCommand cuts text to what one tmux command may hold.
func fitTmuxCommand(text string) string {
	const maxBytes = 4000
	return strings.ToValidUTF8(text[:min(len(text), maxBytes)], "")
}

// place runs a program in the pane that already has its label, if that holds only an idle shell, and else in a new pane.
func (p *plan) place(ctx context.Context, spec terminal.PaneSpec) (terminal.Pane, error) {
	spec.Scope = p.scope.Name
	spec.Layout = layoutOf(p.scope.Name).get(p.request.DB, tiled)
	if old, exists := p.labelled(spec.Label); exists {
		if server, inTmux := p.tmuxServer(); inTmux && holdsIdleShell(ctx, server, old) {
			p.undo.push(func() error { return p.restoreShell(context.WithoutCancel(ctx), server, old, spec) })
			return server.Replace(ctx, old, spec)
		}
		// The person uses the old pane, so it only gives up its label.
		if err := p.term.Label(ctx, old, ""); err != nil {
			return terminal.Pane{}, err
		}
	}
	pane, err := p.newPane(ctx, spec)
	p.undo.pushClose(ctx, p.term, pane)
	p.panes = append(p.panes, terminal.PaneInfo{Pane: pane, Label: spec.Label})
	return pane, err
}

// newPane makes a session or a window for the scope's first pane in tmux, and splits for any other.
func (p *plan) newPane(ctx context.Context, spec terminal.PaneSpec) (terminal.Pane, error) {
	server, inTmux := p.tmuxServer()
	isFirst := len(p.panes) == 0
	switch {
	case !inTmux:
		spec.Below = !isFirst // The agents make a column beside the person's pane.
		return p.term.Split(ctx, p.anchor(), spec)
	case !isFirst:
		return server.Split(ctx, p.anchor(), spec)
	case p.isShared():
		return server.NewWindow(ctx, p.name, spec)
	}
	return p.newTmuxSession(ctx, server, spec)
}

func (p *plan) newTmuxSession(ctx context.Context, server tmux.Server, first terminal.PaneSpec) (terminal.Pane, error) {
	wanted := tmux.Session{
		Name:   p.name,
		Window: windowOf(p.scope.Name).get(p.request.DB, ""),
		Width:  cmp.Or(p.opts.Width, defaultWidth),
		Height: cmp.Or(p.opts.Height, defaultHeight),
	}
	if p.opts.Project != nil {
		wanted.Window = strconv.Itoa(p.opts.Project.Window)
	}
	pane, err := server.NewSession(ctx, wanted, first)
	if err != nil {
		return pane, err
	}
	// The settings are loaded before the other panes open, which take the length of their history from them.
	if !p.opts.NoConfig {
		p.configErr = server.LoadConf(ctx, pane)
	}
	return pane, nil
}

// restoreShell ends what was started in a pane that held only a shell, and gives it a shell again.
func (p *plan) restoreShell(ctx context.Context, server tmux.Server, pane terminal.Pane, started terminal.PaneSpec) error {
	opener := paneOpener{svc: p.request.Service}
	defer opener.close()
	spec, err := opener.shellSpec(p.scope.Name, started.Label, started.Dir, withoutAgentVars(p.request.Env))
	if err != nil {
		return err
	}
	if _, err := server.Replace(ctx, pane, spec); err != nil {
		return err
	}
	return opener.wait(ctx)
}
