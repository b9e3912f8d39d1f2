package notify

import (
	"context"
	"errors"
	"fmt"
	"log"
	"slices"

	"handoff/internal/core/team"
	"handoff/internal/platform/desktop"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/terminal/tmux"
)

// showing is a notification for this machine, with the settings and agents of the round that found it.
type showing struct {
	note     desktop.Note
	settings *config.Config
	agents   []*team.Agent
}

// showAll shows notifications in their order until ctx ends. It logs a failure once, however often it repeats.
func (n *notifier) showAll(ctx context.Context) {
	lastError := ""
	for {
		select {
		case <-ctx.Done():
			return
		case s := <-n.toShow:
			err := fault.Caught(func() error { return n.show(ctx, s.settings, s.agents, s.note) })
			if err != nil && ctx.Err() == nil && err.Error() != lastError {
				lastError = err.Error()
				log.Printf("notify: %v", err)
			}
		}
	}
}

// show tries the user's command, then the desktop, then tmux. It reports a bad setting or command even if a later way worked.
func (n *notifier) show(ctx context.Context, settings *config.Config, agents []*team.Agent, note desktop.Note) error {
	env := desktop.Env(n.Home.Desktop())
	via := settings.Notifications.Via
	if via == "url" {
		return nil
	}
	var settingErr, commandErr error
	if !slices.Contains([]string{"auto", "desktop", "tmux"}, via) {
		settingErr = fmt.Errorf("notifications.via is %q, and must be auto, desktop, tmux, url or off", via)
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
	command := settings.Notifications.Command
	err := desktop.Run(ctx, env, command, note)
	if err == nil {
		return desktop.NoteSuccess(n.Home.Notifiers(), command)
	}
	if ctx.Err() != nil {
		return err
	}
	return errors.Join(err, desktop.NoteFailure(n.Home.Notifiers(), command, desktop.Failure{At: n.Now(), Reason: redactedLine(err.Error(), 200)}))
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
