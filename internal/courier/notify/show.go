package notify

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"handoff/internal/core/team"
	"handoff/internal/platform/desktop"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/terminal/tmux"
)

// show tries the user's command, then the desktop, then tmux. It reports a bad setting or command even if a later way worked.
func (n *notifier) show(ctx context.Context, settings *config.Config, agents []*team.Agent, note desktop.Note) error {
	env := desktop.Env(n.Home.Desktop())
	via := settings.Notifications.Via
	var settingErr, commandErr error
	if !slices.Contains([]string{"auto", "desktop", "tmux"}, via) {
		settingErr = fmt.Errorf("notifications.via is %q, and must be auto, desktop, tmux or off", via)
		via = "auto"
	}
	if settings.Notifications.Command != "" {
		commandErr = n.runCommand(ctx, settings, env, note)
		if commandErr == nil {
			return settingErr
		}
	}
	showErr := showVia(ctx, via, env, agents, note)
	return errors.Join(settingErr, commandErr, showErr)
}

func (n *notifier) runCommand(ctx context.Context, settings *config.Config, env proc.Env, note desktop.Note) error {
	if err := settings.MayRun(n.Home, "notifications", "command"); err != nil {
		return err
	}
	return desktop.Run(ctx, env, settings.Notifications.Command, note)
}

func showVia(ctx context.Context, via string, env proc.Env, agents []*team.Agent, note desktop.Note) error {
	if via == "tmux" {
		showInTmux(ctx, agents, note)
		return nil
	}
	err := desktop.Notify(ctx, env, note)
	if err != nil && via == "auto" && showInTmux(ctx, agents, note) {
		return nil
	}
	return err
}

// showInTmux shows a note on every tmux server that has an agent of its scope, and reports whether anybody could see it.
func showInTmux(ctx context.Context, agents []*team.Agent, note desktop.Note) bool {
	servers := map[string]tmux.Server{}
	for _, a := range agents {
		if a.Pane.Terminal == tmux.Name && team.Same(a.Scope, note.Scope) {
			servers[a.Pane.Socket] = tmux.Server{Socket: a.Pane.Socket, Env: a.Session.Env}
		}
	}
	shown := false
	for _, server := range servers {
		if server.ShowMessage(ctx, note.Title+": "+note.Text) {
			shown = true
		}
	}
	return shown
}
