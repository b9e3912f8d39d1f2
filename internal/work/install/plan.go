package install

import (
	"context"
	"errors"
	"os"
	"slices"

	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/work/panemail"
)

// Action is what happens to a file.
type Action string

// These are the actions.
const (
	Create Action = "create"
	Edit   Action = "edit"
	Delete Action = "delete"
	Keep   Action = "keep" // something that is not ours stands in the way
	None   Action = "none"
)

// Step is one file of a plan.
type Step struct {
	Action Action `json:"action"`
	Path   string `json:"path"`
	Client string `json:"client"`
	Parts  []Part `json:"parts"`
	Note   string `json:"note"`
}

// writes reports whether the step changes its file.
func (s Step) writes() bool { return s.Action != None && s.Action != Keep }

// Plan is what would be done. Its JSON is a promise: fields are only ever added.
type Plan struct {
	Clients   []string  `json:"clients"`
	Steps     []Step    `json:"steps"`
	Notes     []string  `json:"notes"`
	Imports   int       `json:"imports"` // messages of the older tools
	Leftovers []Finding `json:"leftovers"`
	Watchers  []string  `json:"watchers,omitempty"` // the projects whose watcher uninstall ends
	Runs      []string  `json:"runs,omitempty"`     // the projects whose run uninstall pauses

	OldMail panemail.OldMail `json:"-"` // what Imports counts; importing it needs the store
	Machine Machine          `json:"-"`

	targets []target // one for each step
}

// HasChanges reports whether anything would change.
func (p *Plan) HasChanges() bool {
	return p.Imports > 0 || len(p.Watchers)+len(p.Runs) > 0 || slices.ContainsFunc(p.Steps, Step.writes)
}

// listSteps works out the step of every target, and returns the error of the first file that cannot be edited.
func (p *Plan) listSteps(l *ledger) error {
	p.Steps = []Step{}
	var firstErr error
	for _, t := range p.targets {
		c, err := t.change(l.get(t.path))
		if err != nil {
			c.Action, c.Note = Keep, err.Error()
			if t.client != "" && !t.remove {
				fault.Of(err).Hint += ". Or leave " + t.client + " out, with --client"
			}
			if firstErr == nil {
				firstErr = err
			}
		}
		p.Steps = append(p.Steps, c.Step)
	}
	return firstErr
}

const lockFile = "setup.lock"

// Apply carries the plan out, and goes on past a file that fails.
func (p *Plan) Apply(ctx context.Context) error {
	m := p.Machine
	if len(p.targets) == 0 && !files.Exists(m.Home.Path(lockFile)) {
		return nil // Setup has never run, so no home is made just to undo it.
	}
	if err := os.MkdirAll(m.Home.Dir, 0o700); err != nil {
		return fault.Refuse("%w", err).WithHint("point HANDOFF_HOME at a folder that you can write to")
	}
	lock, err := files.Lock(m.Home.Path(lockFile))
	if err != nil {
		return err
	}
	defer lock.Close()
	l, err := readLedger(m.Home)
	if err != nil {
		return err
	}
	// Only a run that holds the lock writes these files, so any temporary copy is that of a run that was killed.
	failures := []error{files.RemoveTemporaries(l.path)}
	if l.interrupted != "" {
		failures = append(failures, files.RemoveTemporaries(l.interrupted))
	}
	for i, t := range p.targets {
		failures = append(failures, files.RemoveTemporaries(t.path))
		if slices.Contains(t.parts, Service) {
			p.Steps[i], err = m.applyService(ctx, t, l)
		} else {
			p.Steps[i], err = t.apply(l)
		}
		failures = append(failures, err)
	}
	if err := l.finish(); err != nil {
		failures = append(failures, fault.Refuse("cannot write the record of setup: %w", err).WithHint("mend that and run this again"))
	}
	return errors.Join(failures...)
}
