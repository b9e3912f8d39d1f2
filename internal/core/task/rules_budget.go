package task

import "fmt"

// Use is what a run or a task has spent.
type Use struct {
	Spent Amount
	// Unpriced names a model whose tokens Spent has no dollars for, if there is one.
	Unpriced string
}

// HasBudget reports whether the run is going and has a limit on itself or its tasks.
func (r *Run) HasBudget() bool {
	hasLimit := r.Budget != Amount{} || r.TaskBudget != Amount{}
	return r.IsOpen() && hasLimit
}

// OverBudget says why the agents of a task may use no model, given the use of the run and that of the task.
// It returns the zero Why while they may.
func (r *Run) OverBudget(run, own Use) Why {
	if why := run.over(r.Budget, "the run's budget", "--budget"); why.Text != "" {
		return why
	}
	return own.over(r.TaskBudget, "the task's budget", "--task-budget")
}

// over takes a limit in dollars for reached once a model without a price is used, since nobody can say that it is not.
func (u Use) over(limit Amount, name, flag string) Why {
	switch {
	case u.Spent.Reaches(limit):
		return Why{Cause: CauseBudget, Text: name + " is reached", Command: "handoff do " + flag + " MORE"}
	case limit.USD > 0 && u.Unpriced != "":
		text := fmt.Sprintf("%s is in dollars, and the model %s has no price: add it to the setting prices, or count in tokens", name, u.Unpriced)
		return Why{Cause: CauseBudget, Text: text, Command: "handoff do " + flag + " TOKENS"}
	}
	return Why{}
}

func (p *planner) runUse() Use { return Use{Spent: p.run.Spent, Unpriced: p.facts.RunUnpriced} }

// keepBudgets stops the tasks whose agents would spend past a budget. Gating and landing cost nothing, and go on.
func (p *planner) keepBudgets() {
	p.run.Spent = p.facts.RunSpent
	for _, t := range p.tasks {
		if spent, known := p.facts.Spent[t.ID]; known {
			t.Spent = spent
		}
		why := p.run.OverBudget(p.runUse(), Use{Spent: t.Spent, Unpriced: p.facts.Unpriced[t.ID]})
		if why.Text == "" {
			continue
		}
		t.Worker.HeldByBudget, t.Reviewer.HeldByBudget = t.Worker.Filled, t.Reviewer.Filled
		usesModel := t.Stage == StageWork || t.Stage == StageReview
		// A message that is being sent is seen through, or it would be sent again once the budget is raised.
		if usesModel && t.State != Stuck && !t.IsTelling() {
			t.stick(p.run, why, p.now)
		}
	}
}
