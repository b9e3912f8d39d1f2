package install

import (
	"context"
	"errors"

	"handoff/internal/platform/files"
	"handoff/internal/platform/service"
	"handoff/internal/storage/daemon"
)

func (m Machine) job() service.Job {
	return service.Job{Argv: []string{m.Handoff, "courier", "run"}, Env: daemon.Environment(m.Home), Log: daemon.LogFile(m.Home)}
}

// applyService also tells the service manager. A unit that it would not start is taken back.
func (m Machine) applyService(ctx context.Context, t target, l *ledger) (Step, error) {
	manager := service.Current(m.Env)
	if t.gone {
		var stopErr error
		if files.Exists(t.path) {
			stopErr = manager.Stop(ctx)
		}
		step, err := t.apply(l)
		return step, errors.Join(err, stopErr)
	}
	step, err := t.apply(l)
	if err != nil || step.Action == Keep || step.Action == None && manager.Running(ctx) {
		return step, err
	}
	// A courier that a command started holds the lock, and the service's would end at once.
	if _, err = daemon.Stop(ctx, m.Home); err == nil {
		err = manager.Start(ctx)
	}
	if err != nil && step.Action == Create {
		t.gone, step.Action = true, None
		_, undoErr := t.apply(l)
		err = errors.Join(err, undoErr)
	}
	return step, err
}
