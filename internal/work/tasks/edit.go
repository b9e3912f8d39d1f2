package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/store"
)

// EditOptions say what to change of a task. What is nil or empty stays as it is.
type EditOptions struct {
	Name string
	// Text is read as `task add` reads it. If Whole is set, the fields that it lacks are taken away.
	Text  string
	Whole bool

	After         *[]string
	Check, Client *string
}

// Editable returns a task as a text that Edit reads back.
func (d Detail) Editable() string {
	lines := []string{d.Title}
	if d.Body != "" {
		lines = append(lines, d.Body)
	}
	for _, field := range [][2]string{{"after", strings.Join(d.AfterKeys, ", ")}, {"check", d.Check}, {"client", d.Client}} {
		if field[1] != "" {
			lines = append(lines, field[0]+": "+field[1])
		}
	}
	return strings.Join(lines, "\n") + "\n"
}

// Edit changes an open task. A worker that has it is told.
func Edit(_ context.Context, r *delivery.Request, opts EditOptions) (Changed, error) {
	var d Draft
	if opts.Text != "" {
		var err error
		if d, _, err = draftFromText(r, opts.Text); err != nil {
			return Changed{}, err
		}
		opts.takeFields(d)
	}
	if opts.Client != nil {
		if err := checkOwnClient(r, *opts.Client); err != nil {
			return Changed{}, err
		}
	}
	var warnings []string
	changed, err := change(r, opts.Name, func(tx store.Q, run *task.Run, t *task.Task, now time.Time) (err error) {
		wanted := task.Wording{Title: t.Title, Body: t.Body, Check: t.Check, Client: t.Client, After: t.After}
		if opts.Text != "" {
			wanted.Title, wanted.Body = d.text()
		}
		if opts.Check != nil {
			wanted.Check = *opts.Check
		}
		if opts.Client != nil {
			wanted.Client = *opts.Client
		}
		if opts.After != nil {
			if wanted.After, err = resolveAfter(tx, r.Scope, *opts.After, nil); err != nil {
				return err
			}
			if err := refuseCycle(tx, t, wanted.After); err != nil {
				return err
			}
		}
		if err := task.Edit(run, t, wanted, now); err != nil {
			return err
		}
		warnings, err = warnOfReverted(tx, t)
		return err
	})
	changed.Remarks = append(warnings, changed.Remarks...)
	return changed, err
}

// takeFields fills in from the text what no flag has given.
func (o *EditOptions) takeFields(d Draft) {
	says := func(hasValue bool) bool { return hasValue || o.Whole }
	if o.After == nil && says(len(d.After) > 0) {
		o.After = &d.After
	}
	if o.Check == nil && says(d.Check != "") {
		o.Check = &d.Check
	}
	if o.Client == nil && says(d.Client != "") {
		o.Client = &d.Client
	}
}

// refuseCycle refuses to put t after tasks that wait for it, however indirectly.
func refuseCycle(q store.Q, t *task.Task, after []string) error {
	seen := map[string]bool{}
	for ids := slices.Clone(after); len(ids) > 0; ids = ids[1:] {
		if ids[0] == t.ID {
			return fault.Refuse("this would make a cycle, in which %s waits for itself", t.Key).WithHint("see the order with `handoff task list`")
		}
		if seen[ids[0]] {
			continue
		}
		seen[ids[0]] = true
		earlier, err := task.Get(q, ids[0])
		if err != nil {
			return fmt.Errorf("look up the task %s: %w", ids[0], err)
		}
		if earlier != nil && earlier.Stage == task.StageNew {
			ids = append(ids, earlier.After...)
		}
	}
	return nil
}
