package mcp

import (
	"context"
	"strings"

	"handoff/internal/op"
	"handoff/internal/work/tasks"
)

type taskAddInput struct {
	Text  string   `json:"text" jsonschema:"a title, and on further lines all that a worker needs who has not seen your conversation"`
	After []string `json:"after,omitempty" jsonschema:"the ids or keys of the tasks that must be done first"`
}

type taskPlanInput struct {
	Plan string `json:"plan" jsonschema:"a Markdown checklist; an item may end in (id: NAME) and (after: NAME), and indented lines say more about it"`
}

type taskListInput struct {
	All bool `json:"all,omitempty" jsonschema:"also those that are done or cancelled"`
}

type taskInput struct {
	ID string `json:"id" jsonschema:"the task's id or key"`
}

// longestDiff bounds a patch, in bytes, since it goes straight into a model's context.
const longestDiff = 60 << 10

// addTaskTools offers what an agent may do with tasks. Starting a run and deciding about a task are the person's.
func (s *server) addTaskTools() {
	add(s, "task_add", writes, "Add a task for another agent. A run that is going takes it up; otherwise the user's `handoff do` does.",
		func(ctx context.Context, c call, in taskAddInput) (any, error) {
			return op.Run(ctx, c.entry, op.AddTask, tasks.AddOptions{Text: in.Text, After: in.After})
		})
	add(s, "task_plan", writes, "Add all the tasks of a plan, or none if it has a mistake. The same plan again adds only what is new.",
		func(ctx context.Context, c call, in taskPlanInput) (any, error) {
			return op.Run(ctx, c.entry, op.AddTask, tasks.AddOptions{Plan: &tasks.PlanFile{Path: "-", Text: in.Plan}})
		})
	add(s, "task_list", reads, "List the open tasks, each with its state and what it waits for. Do not poll it.",
		func(ctx context.Context, c call, in taskListInput) (any, error) {
			return op.Run(ctx, c.entry, op.ListTasks, tasks.ListOptions(in))
		})
	add(s, "task_show", reads, "Show a task's text and history: reports, the gate's output, verdicts and refused commands.",
		func(ctx context.Context, c call, in taskInput) (any, error) {
			return op.Run(ctx, c.entry, op.ShowTask, in.ID)
		})
	add(s, "task_diff", reads, "Return a task's whole change as a patch, also after it has landed.", taskDiff)
}

func taskDiff(ctx context.Context, c call, in taskInput) (any, error) {
	patch, err := op.Run(ctx, c.entry, op.DiffTask, in.ID)
	switch {
	case err != nil:
		return nil, err
	case patch == "":
		patch = "It has changed nothing."
	case len(patch) > longestDiff:
		patch = strings.ToValidUTF8(patch[:longestDiff], "") + "\n[The patch is cut here. `handoff task diff` prints all of it.]"
	}
	return text(patch), nil
}
