package tasks

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"handoff/internal/core/task"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/config"
)

// MaxJobs is the most workers that a run may have at once.
const MaxJobs = 64

// Choices are the flags of `do` that say how tasks are worked. One that was not given is nil or empty.
type Choices struct {
	Clients, Review    []string
	Gate               *string
	Land, Onto         string
	Jobs, Quota        *int
	Budget, TaskBudget *string
}

// Limits are what holds for a run as a whole.
type Limits struct {
	Jobs       int         `json:"jobs"`
	Budget     task.Amount `json:"budget"`
	TaskBudget task.Amount `json:"task_budget"`
	Quota      int         `json:"quota"`
}

// chooseLimits takes each limit from its flag, else from the run that is going, else from the settings.
func chooseLimits(given Choices, run *task.Run, settings config.Tasks) (l Limits, err error) {
	l = Limits{Jobs: settings.Jobs, Quota: settings.Quota}
	if run.IsOpen() {
		l = Limits{Jobs: run.Jobs, Quota: run.Quota}
	}
	l.Jobs, l.Quota = *cmp.Or(given.Jobs, &l.Jobs), *cmp.Or(given.Quota, &l.Quota)
	if l.Jobs < 1 || l.Jobs > MaxJobs {
		return l, fault.Refuse("a run cannot have %d jobs", l.Jobs).WithHint("give --jobs a number from 1 to %d", MaxJobs)
	}
	if l.Quota < 0 || l.Quota > 100 {
		return l, fault.Refuse("a quota of %d is no percentage", l.Quota).WithHint("give --quota a number from 1 to 100, or 0 for none")
	}
	if l.Budget, err = chooseBudget(given.Budget, run, run.Budget, settings.Budget); err != nil {
		return l, err
	}
	l.TaskBudget, err = chooseBudget(given.TaskBudget, run, run.TaskBudget, settings.TaskBudget)
	return l, err
}

func chooseBudget(given *string, run *task.Run, current task.Amount, setting config.Budget) (task.Amount, error) {
	switch {
	case given != nil:
		amount, err := config.ParseAmount(*given)
		return task.Amount(amount), err
	case run.IsOpen():
		return current, nil
	}
	amount, err := setting.Amount()
	if err != nil {
		return task.Amount{}, fault.Refuse("in the settings, %w", err).WithHint("%s", fault.Of(err).Hint)
	}
	return task.Amount(amount), nil
}

// chooseOptions takes each option from its flag. The others stay as they are if the run merely goes on,
// and otherwise come from the settings. A run keeps its branch either way.
func (p *preparation) chooseOptions(goesOn bool) (task.Options, error) {
	given, settings, before := p.opts.Choices, p.settings.Tasks, p.view.Run.Options
	o := task.Options{Clients: settings.Client, Land: task.Land(cmp.Or(settings.Land, string(task.LandMerge))), Onto: settings.Onto}
	if goesOn {
		o = before
	}
	if p.view.Run.IsOpen() {
		o.Onto = before.Onto
	}
	takeSettings(&o, p.settings)
	o.Onto = cmp.Or(given.Onto, o.Onto)
	o.Land = cmp.Or(task.Land(strings.ToLower(given.Land)), o.Land)
	if !slices.Contains([]task.Land{task.LandMerge, task.LandSquash, task.LandPR, task.LandNone}, o.Land) {
		return o, fault.Refuse("--land cannot be %q", plain.Line(string(o.Land), 40)).WithHint("give --land merge, squash, pr or none")
	}
	if err := p.chooseGate(&o); err != nil {
		return o, err
	}

	if len(given.Clients) > 0 {
		o.Clients = given.Clients
	}
	installed := installedClients(p.request, p.settings, p.root)
	if len(o.Clients) == 0 {
		if len(installed) == 0 {
			return o, refuseNoClient()
		}
		o.Clients = installed[:1]
	}
	switch {
	case len(given.Review) > 0:
		return o, setReviewers(&o, given.Review, installed)
	case goesOn:
		return o, nil
	}
	return o, setReviewers(&o, settings.Review, installed)
}

// takeSettings copies the options that have no flag. Steps read only these copies, so no agent can change them during a run.
func takeSettings(o *task.Options, settings *config.Config) {
	o.Allow, o.Protected = settings.Tasks.Allow, settings.Tasks.Protected
	o.MaxRounds = settings.Loop.MaxRounds
	o.SilentAfter = time.Duration(settings.Tasks.SilentSeconds) * time.Second
}

func (p *preparation) chooseGate(o *task.Options) error {
	home, settings := p.request.Home, p.settings
	switch {
	case p.opts.Gate != nil:
		o.Gate, o.GateGiven = strings.TrimSpace(*p.opts.Gate), true
		return nil
	case o.GateGiven:
		return nil
	case settings.Tasks.Gate != "":
		o.Gate = strings.TrimSpace(settings.Tasks.Gate)
		return settings.MayRun(home, "tasks", "gate")
	}
	o.Gate = strings.TrimSpace(settings.Gate)
	return settings.MayRun(home, "gate")
}

// revise returns the options of an open task after a `do`. Flags change them only if that `do` named no task of its own.
// Where a task lands is settled once it has started.
func revise(t *task.Task, latest task.Options, given Choices) task.Options {
	o := *t.Options
	o.Allow, o.Protected, o.MaxRounds, o.SilentAfter = latest.Allow, latest.Protected, latest.MaxRounds, latest.SilentAfter
	bothFromSettings := !o.GateGiven && !latest.GateGiven
	if given.Gate != nil || bothFromSettings {
		o.Gate, o.GateGiven = latest.Gate, latest.GateGiven
	}
	if len(given.Clients) > 0 && !t.Borrowed {
		o.Clients = latest.Clients
	}
	losesItsReviewer := t.Stage == task.StageReview && len(latest.Reviewers) == 0
	if len(given.Review) > 0 && !losesItsReviewer {
		o.Reviewers, o.PersonReviews = latest.Reviewers, latest.PersonReviews
	}
	if t.Stage == task.StageNew && given.Land != "" {
		o.Land = latest.Land
	}
	if t.Stage == task.StageNew && given.Onto != "" {
		o.Onto = latest.Onto
	}
	return o
}
