package tasks

import (
	"context"
	"fmt"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/usage"
	"handoff/internal/platform/redact"
	"handoff/internal/storage/config"
	"handoff/internal/storage/store"
	"handoff/internal/work/tasklane"
)

// ListOptions say which tasks to list.
type ListOptions struct{ All bool }

// List is a scope's tasks, oldest first.
type List struct {
	Tasks []task.Summary `json:"tasks"`
	// Trouble says why the run does not move, if that is so.
	Trouble string `json:"trouble"`
}

// ListTasks returns the open tasks, or all. Without All it reads no finished one.
func ListTasks(ctx context.Context, r *delivery.Request, opts ListOptions) (List, error) {
	if err := r.RequireScope(); err != nil {
		return List{}, err
	}
	view, err := task.Load(r.DB, r.Scope)
	if err != nil {
		return List{}, fmt.Errorf("list the tasks: %w", err)
	}
	tasks := slices.DeleteFunc(view.Tasks, func(t *task.Task) bool { return !t.IsOpen() })
	if opts.All {
		if tasks, err = task.All(r.DB, r.Scope); err != nil {
			return List{}, fmt.Errorf("list the tasks: %w", err)
		}
	}
	if err := countSpending(ctx, r, tasks...); err != nil {
		return List{}, err
	}
	mailed, err := mailedTasks(r, opts.All, tasks)
	if err != nil {
		return List{}, err
	}
	if len(mailed) > 0 {
		tasks = append(tasks, mailed...)
		slices.SortStableFunc(tasks, func(a, b *task.Task) int { return a.Created.Compare(b.Created) })
	}
	list := List{Tasks: summaries(tasks), Trouble: view.Run.Trouble().String()}
	for i := range list.Tasks {
		redactFor(r, &list.Tasks[i].Title, &list.Tasks[i].Body, &list.Tasks[i].Reason)
	}
	return list, nil
}

// countSpending brings the tasks' tokens and cost up to what has been recorded.
func countSpending(ctx context.Context, r *delivery.Request, tasks ...*task.Task) error {
	if len(tasks) == 0 {
		return nil
	}
	_ = usage.Collect(ctx, r.Home, r.DB, r.Scope)   // `handoff cost` reports a transcript that cannot be read.
	root, _ := projectRoot(r)                       // Without a project, the user's own prices count.
	settings, _ := config.LoadLenient(r.Home, root) // A broken file must not hide the tasks.
	if err := usage.Fill(r.DB, usage.Prices(settings.Prices), tasks...); err != nil {
		return fmt.Errorf("count the tasks' tokens: %w", err)
	}
	return nil
}

// Detail is all that is known of a task.
type Detail struct {
	task.Summary
	// AfterKeys names the tasks in After.
	AfterKeys []string `json:"after_keys"`
	Context   string   `json:"context"`
	Check     string   `json:"check"`
	Client    string   `json:"client"`
	AddedBy   string   `json:"added_by"`
	Branch    string   `json:"branch"`
	Dir       string   `json:"dir"`
	// Tree is what was last handed back, and what an approval is of.
	Tree    string `json:"tree"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Events has each step with its time: the reports, the gate's output, the verdicts and the refused commands.
	Events []task.Event `json:"events"`

	BranchIsGone bool `json:"-"`
}

// Show returns a task with its history.
func Show(ctx context.Context, r *delivery.Request, name string) (Detail, error) {
	m, err := findMailed(r, name)
	if err != nil {
		return Detail{}, err
	}
	if m != nil {
		d := Detail{Summary: taskOfMessage(m, laneOfAgent(r, m.Scope, m.To)).Summary(), AfterKeys: []string{}, AddedBy: m.From}
		d.Events, err = mailedHistory(r.DB, m)
		d.redactFor(r)
		return d, err
	}
	t, err := find(r, name)
	if err != nil {
		return Detail{}, err
	}
	if err := countSpending(ctx, r, t); err != nil {
		return Detail{}, err
	}
	d := Detail{Summary: t.Summary(), AfterKeys: []string{}, Context: t.Context, Check: t.Check, Client: t.Client, AddedBy: t.AddedBy,
		Branch: t.Lane.Branch, Tree: t.Checked.Tree, Added: t.Checked.Added, Removed: t.Checked.Removed}
	if t.IsActive() || t.Borrowed {
		d.Dir = t.Lane.Dir
	}
	d.BranchIsGone = hasLostItsBranch(t)
	for _, id := range t.After {
		earlier, err := task.EarlierByID(r.DB, id)
		if err != nil {
			return Detail{}, fmt.Errorf("look up the task %s: %w", id, err)
		}
		d.AfterKeys = append(d.AfterKeys, earlier.Key)
	}
	if d.Events, err = task.History(r.DB, t.ID); err != nil {
		return Detail{}, fmt.Errorf("read the history of %s: %w", t.Key, err)
	}
	d.redactFor(r)
	return d, noteSeen(r, t)
}

// hasLostItsBranch reports whether the task's branch was deleted with its lane, once its work was merged.
func hasLostItsBranch(t *task.Task) bool {
	if t.State != task.Done || t.IsActive() || t.Borrowed || t.Options == nil {
		return false
	}
	wasClosedCleanly := t.Why.Text == ""
	return wasClosedCleanly && slices.Contains([]task.Land{task.LandMerge, task.LandSquash}, t.Options.Land)
}

func (d *Detail) redactFor(r *delivery.Request) {
	redactFor(r, &d.Title, &d.Body, &d.Reason, &d.Context, &d.Check)
	for i := range d.Events {
		redactFor(r, &d.Events[i].Text)
	}
}

// Diff returns a task's whole change as a patch.
func Diff(ctx context.Context, r *delivery.Request, name string) (string, error) {
	t, err := find(r, name)
	if err != nil {
		return "", err
	}
	root, err := projectRoot(r)
	if err != nil {
		return "", err
	}
	patch, err := tasklane.Diff(ctx, r, root, t)
	if err != nil {
		return "", err
	}
	redactFor(r, &patch)
	return patch, noteSeen(r, t)
}

// redactFor clears texts of secrets, unless the person is their reader.
func redactFor(r *delivery.Request, texts ...*string) {
	if r.IsPerson() {
		return
	}
	for _, text := range texts {
		*text = redact.Text(*text)
	}
}

// noteSeen remembers which hand-back the person has looked at, so that they approve no other by mistake.
func noteSeen(r *delivery.Request, seen *task.Task) error {
	if !r.IsPerson() || !seen.IsOpen() || seen.SeenTree == seen.Checked.Tree {
		return nil
	}
	_, err := task.Update(r.DB, r.Scope, seen.ID, func(_ store.Q, _ *task.Run, t *task.Task) error {
		t.SeenTree = seen.Checked.Tree
		return nil
	})
	return err
}
