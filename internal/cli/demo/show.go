package demo

import (
	"context"
	"fmt"

	"handoff/internal/platform/watch"
	"handoff/internal/terminal"
	"handoff/internal/terminal/tmux"
)

const session = "handoff-shop"

// show plays while the person watches. The play goes on if they leave early, so that there is a story to print.
func (d *demo) show(ctx context.Context) (story, error) {
	if err := d.showLog(ctx); err != nil {
		return story{}, err
	}
	var told story
	played := make(chan error, 1)
	go func() {
		var err error
		told, err = d.playSlowly(ctx)
		_, _ = d.server.Run(context.WithoutCancel(ctx), tmux.Command{"detach-client", "-s", session})
		played <- err
	}()
	watchErr := d.server.Watch(session)
	playErr := <-played
	if watchErr != nil {
		return told, watchErr
	}
	return told, playErr
}

// showLog puts the log in the control pane, and gives that the focus, so that a key which the person presses holds up no agent.
func (d *demo) showLog(ctx context.Context) error {
	panes, err := d.server.Panes(ctx)
	if err != nil {
		return err
	}
	control := panes[len(panes)-1]
	logPane := terminal.PaneSpec{Label: "log", Dir: d.dir, Argv: []string{d.self, "log", "--follow"}}
	if _, err := d.server.Replace(ctx, control.Pane, logPane); err != nil {
		return err
	}
	if _, err := d.server.Run(ctx, tmux.Command{"select-pane", "-t", control.ID}); err != nil {
		return fmt.Errorf("select the control pane: %w", err)
	}
	return nil
}

// playSlowly shows the two agents' panes while they pass mail, and then `handoff top` while the plan is worked.
func (d *demo) playSlowly(ctx context.Context) (told story, err error) {
	if err := watch.Pause(ctx, d.pace); err != nil {
		return told, err
	}
	if told.mail, err = d.passMail(ctx); err != nil {
		return told, err
	}
	if err := watch.Pause(ctx, 2*d.pace); err != nil {
		return told, err
	}
	top, err := d.server.NewWindow(ctx, session, terminal.PaneSpec{Window: "plan", Dir: d.dir, Argv: []string{d.self, "top"}})
	if err != nil {
		return told, fmt.Errorf("open the window of the plan: %w", err)
	}
	if _, err := d.server.Run(ctx, tmux.Command{"select-window", "-t", top.ID}); err != nil {
		return told, fmt.Errorf("select the window of the plan: %w", err)
	}
	if told.progress, err = d.workPlan(ctx); err != nil {
		return told, err
	}
	return told, watch.Pause(ctx, 2*d.pace)
}
