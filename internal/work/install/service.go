package install

import (
	"context"
	"errors"

	"handoff/internal/platform/files"
	"handoff/internal/platform/service"
	"handoff/internal/storage/daemon"
)

func (m Machine) courierJob() service.Job {
	return service.Job{Argv: []string{m.Handoff, "courier", "run"}, Env: daemon.Environment(m.Home), Log: daemon.LogFile(m.Home)}
}

// applyService applies the service's file, and tells the service manager. A new unit that will not start is taken back.
func (m Machine) applyService(ctx context.Context, t target, l *ledger) (Step, error) {
	manager := service.Current(m.Env)
	if t.remove {
		var stopErr error // The file is removed even if the service will not stop.
		if files.Exists(t.path) {
			stopErr = manager.Stop(ctx)
		}
		step, err := t.apply(l)
		return step, errors.Join(err, stopErr)
	}
	step, err := t.apply(l)
	if err != nil || step.Action == Keep {
		return step, err
	}
	if step.Action == None && manager.Running(ctx) {
		return step, nil
	}
	startErr := m.startService(ctx, manager)
	if startErr == nil || step.Action != Create {
		return step, startErr
	}
	t.remove, step.Action = true, None
	_, undoErr := t.apply(l)
	return step, errors.Join(startErr, undoErr)
}

func (m Machine) startService(ctx context.Context, manager service.Manager) error {
	// A courier that a command started holds the lock, so the service's courier would end at once.
	if _, err := daemon.Stop(ctx, m.Home); err != nil {
		return err
	}
	return manager.Start(ctx)
}
