package install

import (
	"context"
	"errors"

	"handoff/internal/brief/export"
	"handoff/internal/storage/config"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/project"
	"handoff/internal/terminal/tmux"
	"handoff/internal/work/tasks"
)

// Uninstall plans to undo every setup. A file that cannot be edited is left for Apply to report.
func (m Machine) Uninstall() (*Plan, error) {
	if err := m.checkNotSudo(); err != nil {
		return nil, err
	}
	l, err := readLedger(m.Home)
	if err != nil {
		return nil, err
	}
	p := &Plan{Clients: []string{}, Notes: []string{}, Leftovers: []Finding{}, Machine: m}
	for _, r := range l.Files {
		p.targets = append(p.targets, r.removal())
	}
	if len(l.Files) == 0 {
		if p.targets, err = m.unrecordedTargets(); err != nil {
			return nil, err
		}
	}
	_ = p.listSteps(l) // The step of such a file has the reason as its note.
	p.Watchers = export.WatchedRoots(m.Home, project.Root(m.Dir))
	p.Runs = tasks.RootsOfRuns(m.Home)
	return p, nil
}

// unrecordedTargets finds our entries by their text, for a user who has lost the ledger.
// It finds none unless a hook or a file of ours is there, since the user may have added the other entries by hand.
func (m Machine) unrecordedTargets() ([]target, error) {
	own, err := config.Load(m.Home, "")
	if err != nil {
		own = config.Defaults() // Broken settings must not keep anyone from uninstalling.
	}
	all, err := m.targets(Options{Parts: AllParts(), Clients: ClientNames(), Tmux: own.Tmux})
	if err != nil {
		return nil, err
	}
	var ours []target
	setupHasRun := false
	for _, t := range all {
		t.remove = true
		c, err := t.change(nil)
		if err != nil || !c.writes() {
			continue
		}
		ours = append(ours, t)
		if _, hasOurHook := t.entriesAsFound(c.before); hasOurHook || !t.isShared() {
			setupHasRun = true
		}
	}
	if !setupHasRun {
		return nil, nil
	}
	return ours, nil
}

// Undo carries out the plan of an uninstall. What runs is stopped even if a file could not be given back.
func (p *Plan) Undo(ctx context.Context) error {
	applyErr := p.Apply(ctx)
	stopErr := p.stopRunning(ctx)
	return errors.Join(applyErr, stopErr)
}

// stopRunning ends what would go on after an uninstall: open runs, the courier, the plan's watchers, and our keys in the user's
// tmux server. It goes on past a failure.
func (p *Plan) stopRunning(ctx context.Context) error {
	runsErr := tasks.PauseAll(p.Machine.Home)
	_, courierErr := daemon.Stop(ctx, p.Machine.Home)
	watchersErr := export.StopWatchers(ctx, p.Watchers)
	var keysErr error
	if p.Machine.hasProgram("tmux") {
		keysErr = tmux.Server{Env: p.Machine.Env}.UnbindKeys(ctx)
	}
	return errors.Join(runsErr, courierErr, watchersErr, keysErr)
}
