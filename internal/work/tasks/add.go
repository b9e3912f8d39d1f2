package tasks

import (
	"context"
	"fmt"
	"strings"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/config"
	"handoff/internal/storage/store"
	"handoff/internal/work/plan"
)

// AddOptions is a task's text, and the tasks that it comes after.
type AddOptions struct {
	Text  string
	After []string
}

// Changed is a task as a command has left it, with what the caller should know.
type Changed struct {
	Task    task.Summary
	Remarks []string
}

// Add stores a task, and starts nothing. A run that is going will take it up.
func Add(ctx context.Context, r *delivery.Request, opts AddOptions) (Changed, error) {
	root, err := projectRoot(r)
	if err != nil {
		return Changed{}, err
	}
	d, remarks, err := draftFromText(r, opts.Text)
	if err != nil {
		return Changed{}, err
	}
	d.After = append(d.After, opts.After...)
	settings, err := config.Load(root)
	if err != nil {
		return Changed{}, err
	}
	if d.Client != "" {
		if _, err := checkClient(r, settings, root, d.Client); err != nil {
			return Changed{}, err
		}
	}
	b := batch{scope: r.Scope, drafts: []Draft{d}, addedBy: adderName(r)}
	if b.lanes, err = laneNames(ctx, r, root); err != nil {
		return Changed{}, err
	}
	var added Changed
	err = r.DB.Write(func(tx store.Q) error {
		run, err := task.LastRun(tx, r.Scope)
		if err != nil {
			return err
		}
		if !r.IsPerson() {
			if err := checkAgentLimit(tx, run, settings.Tasks.AgentLimit); err != nil {
				return err
			}
		}
		built, _, err := b.build(tx, r.Now())
		if err != nil {
			return err
		}
		if run.IsOpen() {
			built[0].Run, run.Stalled = run.N, false
		}
		added = Changed{Task: built[0].Summary(), Remarks: append(remarks, unattended(run)...)}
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

// unattended says, if that is so, that nothing will work on the scope's tasks.
func unattended(run *task.Run) []string {
	if run.IsOpen() && run.Keeper.Alive() {
		return nil
	}
	return []string{"No run is going, so it waits for `handoff do`."}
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
	var remarks []string
	if d.Check != "" {
		d.Body = strings.TrimSpace(d.Body + "\nSuggested check: " + d.Check)
		remarks = append(remarks, "Its check is kept as text and will not be run, since only the user may name a command.")
	}
	if d.Client != "" {
		remarks = append(remarks, "Its client is ignored, since only the user chooses who works.")
	}
	d.Check, d.Client = "", ""
	return d, remarks, nil
}

// adderName is team.User for the person alone.
func adderName(r *delivery.Request) string {
	if r.IsPerson() || r.Agent != nil {
		return r.Name()
	}
	return "a session"
}

// checkAgentLimit keeps models from making themselves endless work.
func checkAgentLimit(q store.Q, run *task.Run, limit int) error {
	count, err := task.CountAddedByOthers(q, run, team.User)
	if err != nil {
		return fmt.Errorf("count the tasks that agents have added: %w", err)
	}
	if limit > 0 && count >= limit {
		return fault.Refuse("agents have added %d tasks, which is the limit for one run", count).
			WithHint("tell the user what else you found with `handoff send user TEXT`; they can raise tasks.agent_limit")
	}
	return nil
}
