package tasks

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/config"
	"handoff/internal/storage/store"
	"handoff/internal/work/plan"
)

// AddOptions is a task's text or else a plan, and the tasks that all of it comes after.
type AddOptions struct {
	Text  string
	Plan  *PlanFile
	After []string
}

// Changed is a task as a command has left it, with what the caller should know.
type Changed struct {
	Task    task.Summary
	Remarks []string
}

// Added is the tasks that were added, with what the caller should know.
type Added struct {
	Tasks   []task.Summary `json:"tasks"`
	Remarks []string       `json:"remarks"`
	// CanStart says that they wait for a `do`, and that the caller may run it.
	CanStart bool `json:"-"`
}

// Add stores tasks, and starts nothing. A run that is going will take them up.
func Add(ctx context.Context, r *delivery.Request, opts AddOptions) (Added, error) {
	drafts, remarks, err := draftsToAdd(r, opts)
	if err != nil {
		return Added{}, err
	}
	if err := putAfter(r, drafts, opts.After); err != nil {
		return Added{}, err
	}
	for _, d := range drafts {
		if err := checkOwnClient(r, d.Client); err != nil {
			return Added{}, err
		}
	}
	return addBatch(ctx, r, drafts, remarks)
}

func draftsToAdd(r *delivery.Request, opts AddOptions) ([]Draft, []string, error) {
	if opts.Plan == nil {
		d, remarks, err := draftFromText(r, opts.Text)
		return []Draft{d}, remarks, err
	}
	if r.IsPerson() {
		return planDrafts(r.DB, r.Scope, *opts.Plan, opts.Plan.source())
	}
	// A model's plan has a source of its own, so that it cannot stand in for the person's.
	drafts, remarks, err := planDrafts(r.DB, r.Scope, *opts.Plan, "plan\tof "+adderName(r)+"\t")
	for i := range drafts {
		remarks = append(remarks, drafts[i].dropCommands()...)
	}
	slices.Sort(remarks)
	return drafts, slices.Compact(remarks), err
}

// putAfter has all the drafts come after these stored tasks.
func putAfter(r *delivery.Request, drafts []Draft, names []string) error {
	ids, err := resolveAfter(r.DB, r.Scope, names, nil)
	for i := range drafts {
		drafts[i].After = append(drafts[i].After, ids...)
	}
	return err
}

func addBatch(ctx context.Context, r *delivery.Request, drafts []Draft, remarks []string) (Added, error) {
	root, err := projectRoot(r)
	if err != nil {
		return Added{}, err
	}
	settings, err := config.Load(r.Home, root)
	if err != nil {
		return Added{}, err
	}
	b := batch{scope: r.Scope, drafts: drafts, addedBy: adderName(r)}
	if b.lanes, err = laneNames(ctx, r, root); err != nil {
		return Added{}, err
	}
	var added Added
	err = r.DB.Write(func(tx store.Q) error {
		run, err := task.LastRun(tx, r.Scope)
		if err != nil {
			return err
		}
		built, warnings, err := b.build(tx, r.Now())
		if err != nil {
			return err
		}
		if !r.IsPerson() {
			if err := checkAgentLimit(tx, run, len(built), settings.Tasks.AgentLimit); err != nil {
				return err
			}
		}
		for _, t := range built {
			if run.IsOpen() {
				t.Run, run.Stalled = run.N, false
			}
		}
		waits := unattended(run)
		all := append([]string{}, slices.Concat(remarks, warnings, waits)...)
		added = Added{Tasks: summaries(built), Remarks: all, CanStart: r.IsPerson() && waits != nil}
		return saveAll(tx, run, built)
	})
	return added, err
}

func saveAll(tx store.Q, run *task.Run, tasks []*task.Task) error {
	if err := task.Save(tx, tasks...); err != nil {
		return err
	}
	return task.SaveRun(tx, run)
}

// NoRun is the remark that nothing works on the scope's tasks.
const NoRun = "No run is going, so nothing starts before the user runs `handoff do`."

// unattended says, if that is so, that nothing will work on the scope's tasks.
func unattended(run *task.Run) []string {
	if run.IsOpen() && run.Keeper.Alive() {
		return nil
	}
	return []string{NoRun}
}

// draftFromText reads a task's text. In a model's text, the lines that would run a command stay mere text.
func draftFromText(r *delivery.Request, text string) (Draft, []string, error) {
	item, err := plan.ParseTask(text)
	if err != nil {
		return Draft{}, nil, err
	}
	d := draftOf(item)
	if r.IsPerson() {
		return d, nil, nil
	}
	remarks := d.dropCommands()
	return d, remarks, nil
}

// dropCommands takes from a model's draft what only the person may say, and returns what the model is told of that.
func (d *Draft) dropCommands() (remarks []string) {
	if d.Check != "" {
		d.Body = strings.TrimSpace(d.Body + "\nSuggested check: " + d.Check)
		remarks = append(remarks, "A check is kept as text and will not be run, since only the user may name a command.")
	}
	if d.Client != "" {
		remarks = append(remarks, "A client is ignored, since only the user chooses who works.")
	}
	d.Check, d.Client = "", ""
	return remarks
}

// adderName is team.User for the person alone.
func adderName(r *delivery.Request) string {
	if r.IsPerson() || r.Agent != nil {
		return r.Name()
	}
	return "a session"
}

// checkAgentLimit keeps models from making themselves endless work.
func checkAgentLimit(q store.Q, run *task.Run, adding, limit int) error {
	count, err := task.CountAddedByOthers(q, run, team.User)
	if err != nil {
		return fmt.Errorf("count the tasks that agents have added: %w", err)
	}
	if limit > 0 && count+adding > limit {
		return fault.Refuse("agents have added %d tasks, and %d more would pass the limit of %d for one run", count, adding, limit).
			WithHint("tell the user what else you found with `handoff send user TEXT`; they can raise tasks.agent_limit")
	}
	return nil
}
