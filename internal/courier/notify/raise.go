package notify

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"handoff/internal/core/team"
	"handoff/internal/platform/desktop"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/redact"
	"handoff/internal/storage/config"
	"handoff/internal/terminal/tmux"
)

// mostAtOnce is how many events of one kind and scope are shown one by one. More become a single notification.
const mostAtOnce = 5

func (l *lookout) raise(ctx context.Context, news []event, agents []*team.Agent, settings func(string) *config.Config) (err error) {
	count := map[[2]string]int{}
	for _, e := range news {
		count[[2]string{e.scope, e.kind}]++
	}
	for _, e := range news {
		group, s := [2]string{e.scope, e.kind}, settings(e.scope)
		if count[group] == 0 || s.Notifications.Via == "off" || slices.Contains(s.Notifications.Mute, e.kind) {
			continue
		}
		if count[group] > mostAtOnce {
			e.title, count[group] = fmt.Sprintf("%s, and %d more like it", e.title, count[group]-1), 0
		}
		err = errors.Join(err, l.show(ctx, s, agents, desktop.Note{Event: e.kind, Scope: e.scope,
			Title: cleared("handoff "+e.scope+": "+e.title, 160), Text: cleared(e.text, 200)}))
	}
	return err
}

// cleared redacts before it cuts, since half a secret has no known shape. A notification shows on a locked screen,
// stays in a history and may go to a push service.
func cleared(text string, limit int) string {
	return plain.Line(redact.Text(plain.Text(redact.Text(text))), limit)
}

// show tries the user's command or else the desktop, and tmux if that fails.
func (l *lookout) show(ctx context.Context, s *config.Config, agents []*team.Agent, n desktop.Note) (err error) {
	env, via := desktop.Env(l.Home.Desktop()), s.Notifications.Via
	if !slices.Contains([]string{"auto", "desktop", "tmux"}, via) {
		via, err = "auto", fmt.Errorf("notifications.via is %q, and must be auto, desktop, tmux or off", via)
	}
	if command := s.Notifications.Command; command != "" {
		failure := s.MayRun(l.Home, "notifications", "command")
		if failure == nil {
			failure = desktop.Run(ctx, env, command, n)
		}
		if failure == nil {
			return err
		}
		err = errors.Join(err, failure)
	}
	var unseen error
	if via != "tmux" {
		if unseen = desktop.Notify(ctx, env, n); unseen == nil || via == "desktop" {
			return errors.Join(err, unseen)
		}
	}
	servers := map[string]tmux.Server{}
	for _, a := range agents {
		if a.Pane.Terminal == tmux.Name && team.Same(a.Scope, n.Scope) {
			servers[a.Pane.Socket] = tmux.Server{Socket: a.Pane.Socket, Env: a.Session.Env}
		}
	}
	for server := range maps.Values(servers) {
		if server.ShowMessage(ctx, n.Title+": "+n.Text) {
			unseen = nil
		}
	}
	return errors.Join(err, unseen)
}
