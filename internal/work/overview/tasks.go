package overview

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"handoff/internal/core/mail"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/core/usage"
	"handoff/internal/platform/plain"
)

const (
	// A board has at most mostInState tasks of a scope in each open state, and mostEnded in each of the others.
	mostInState = 100
	mostEnded   = 20
	// endedShownFor is how long a task or a run stays on the board after its end.
	endedShownFor = 24 * time.Hour
)

// TaskRow is one task, with the start of its text.
type TaskRow struct {
	task.Summary
	Scope   string `json:"scope"`
	Added   int    `json:"added"`
	Removed int    `json:"removed"`
	// Command is what the person can run about a task that cannot move without them.
	Command string `json:"command"`
	// Question is the id of the message in which its agent asks the person something.
	Question string `json:"question"`

	Record *task.Task `json:"-"`
}

// RunRow is a scope's run, if it is open or has ended lately.
type RunRow struct {
	Scope string `json:"scope"`
	Open  bool   `json:"open"`
	task.Progress
	Spent  task.Amount `json:"spent"`
	Budget task.Amount `json:"budget"`
	Held   string      `json:"held"` // why nothing new starts, with the command that lifts the hold
}

func (t TaskRow) rank() int {
	if t.Record.NeedsPerson() && t.State != task.Ready {
		return -1
	}
	return slices.Index([]task.State{task.Landing, task.InReview, task.Working, task.Ready, task.Waiting, task.Done, task.Cancelled}, t.State)
}

// tasks returns the runs, and the tasks with those that need the person first.
func (r *reader) tasks() ([]RunRow, []TaskRow, error) {
	scopes, err := team.Scopes(r.request.DB)
	if err != nil {
		return nil, nil, fmt.Errorf("list the scopes: %w", err)
	}
	atWork, err := task.ScopesAtWork(r.request.DB)
	if err != nil {
		return nil, nil, fmt.Errorf("list the scopes that have tasks: %w", err)
	}
	runs, rows := []RunRow{}, []TaskRow{}
	for _, scope := range scopes {
		if r.request.Scope != "" && !team.Same(scope.Name, r.request.Scope) {
			continue
		}
		run, err := r.runOf(scope.Name)
		if err != nil {
			return nil, nil, fmt.Errorf("read the run of %s: %w", scope.Name, err)
		}
		if run != nil {
			runs = append(runs, *run)
		} else if !slices.Contains(atWork, scope.Name) {
			continue
		}
		more, err := r.tasksOf(scope.Name)
		if err != nil {
			return nil, nil, fmt.Errorf("read the tasks of %s: %w", scope.Name, err)
		}
		rows = append(rows, more...)
	}
	slices.SortStableFunc(rows, func(x, y TaskRow) int { return cmp.Compare(x.rank(), y.rank()) })
	return runs, rows, nil
}

func (r *reader) isRecent(end time.Time) bool { return r.request.Now().Sub(end) < endedShownFor }

func (r *reader) runOf(scope string) (*RunRow, error) {
	run, err := task.LastRun(r.request.DB, scope)
	if err != nil {
		return nil, err
	}
	if !run.IsOpen() && !r.isRecent(run.Ended) {
		return nil, nil
	}
	if err := usage.FillRun(r.request.DB, run); err != nil {
		return nil, err
	}
	progress, err := task.ProgressOf(r.request.DB, run)
	return &RunRow{Scope: scope, Open: run.IsOpen(), Progress: progress, Spent: run.Spent, Budget: run.Budget, Held: run.Hold().String()}, err
}

func (r *reader) tasksOf(scope string) ([]TaskRow, error) {
	owed, err := mail.Box{Scope: scope, Name: team.User}.Owed(r.request.DB)
	if err != nil {
		return nil, err
	}
	var shown []*task.Task
	for _, state := range []task.State{task.Stuck, task.Landing, task.InReview, task.Working, task.Ready, task.Waiting, task.Done, task.Cancelled} {
		limit := mostInState
		if state == task.Done || state == task.Cancelled {
			limit = mostEnded
		}
		tasks, err := task.InState(r.request.DB, scope, state, limit)
		if err != nil {
			return nil, err
		}
		for _, t := range tasks {
			if r.isWorthARow(t) {
				shown = append(shown, t)
			}
		}
	}
	if err := usage.Fill(r.request.DB, usage.Prices(r.request.Settings(scope).Prices), shown...); err != nil {
		return nil, err
	}
	rows := make([]TaskRow, len(shown))
	for i, t := range shown {
		rows[i] = taskRow(t, owed)
	}
	return rows, nil
}

// isWorthARow leaves out what ended long ago, and the requests between agents that the mail shows already.
func (r *reader) isWorthARow(t *task.Task) bool {
	if t.IsOpen() {
		return true
	}
	isOnlyMail := t.Borrowed && t.Commit == ""
	return r.isRecent(t.Updated) && !isOnlyMail
}

func taskRow(t *task.Task, owedByPerson []*mail.Message) TaskRow {
	row := TaskRow{Summary: t.Summary(), Scope: t.Scope, Added: t.Checked.Added, Removed: t.Checked.Removed, Record: t}
	row.Body = plain.Line(row.Body, bodyStart)
	if !t.IsOpen() {
		return row
	}
	row.Command = t.Why.Command
	for _, m := range owedByPerson {
		if m.Type == mail.TypeQuestion && team.Same(m.From, t.ActiveSeat().Name) {
			row.Question = cmp.Or(row.Question, m.ID)
		}
	}
	return row
}
