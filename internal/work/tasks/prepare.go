package tasks

import (
	"context"
	"fmt"
	"path/filepath"
	"reflect"
	"slices"

	"handoff/internal/core/delivery"
	"handoff/internal/core/task"
	"handoff/internal/core/team"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/git"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/config"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/home"
	"handoff/internal/work/plan"
	"handoff/internal/work/taskagent"
	"handoff/internal/work/tasklane"
	"handoff/internal/work/taskpull"
	"handoff/internal/work/workspace"
)

// DoOptions are the tasks that `do` is given, and how they are to be worked.
type DoOptions struct {
	Text           string
	Plans          []PlanFile
	Issues, Labels []string
	// After names the tasks that all the new ones come after.
	After []string
	Choices
	RedBase bool
	// AskTrust, if set, lets the person review the repository's settings if they name a command.
	AskTrust workspace.TrustPrompt
}

func (o DoOptions) namesTasks() bool {
	return o.Text != "" || len(o.Plans)+len(o.Issues)+len(o.Labels) > 0
}

// Proposal is what a `do` would do, for the person to confirm.
type Proposal struct {
	Scope string `json:"scope"`
	// Tasks are the new ones, and Open those that were there. Checks has the commands that have yet to be confirmed.
	Tasks   []task.Summary `json:"tasks"`
	Open    []task.Summary `json:"open"`
	Checks  []TaskCommand  `json:"checks"`
	Workers []TaskCommand  `json:"workers"` // These tasks name clients of their own.
	Options task.Options   `json:"-"`       // ForJSON adds them.
	Limits
	Rights       string `json:"rights"`
	LaneSetup    string `json:"lane_setup"`
	LaneTeardown string `json:"lane_teardown"`
	NewBranch    bool   `json:"new_branch"`
	// Obstacles are steps that only the person can take. Tasks wait for them.
	Obstacles []string `json:"obstacles"`
	Remarks   []string `json:"remarks"`
	// IsNews is false if the person has confirmed all of this before.
	IsNews bool `json:"-"`

	root    string
	batch   batch
	given   Choices // These flags apply to the open tasks too.
	redBase bool
	prices  map[string]config.Price
}

// TaskCommand is a command that one task names.
type TaskCommand struct {
	Key     string `json:"key"`
	Command string `json:"command"`
}

// IsEmpty reports whether there is nothing to work on.
func (p *Proposal) IsEmpty() bool { return len(p.Tasks)+len(p.Open) == 0 }

// preparation is the work of Prepare.
type preparation struct {
	request  *delivery.Request
	opts     DoOptions
	root     string
	settings *config.Config
	view     task.View
}

// Prepare works out what `do` would do, and refuses what could not work. It stores no task and runs no command.
func Prepare(ctx context.Context, r *delivery.Request, opts DoOptions) (*Proposal, error) {
	p, err := newPreparation(r, opts)
	if err != nil {
		return nil, err
	}
	proposal := &Proposal{Scope: r.Scope, root: p.root, redBase: opts.RedBase || p.settings.Tasks.RedBase,
		Checks: []TaskCommand{}, Workers: []TaskCommand{}, Obstacles: []string{}, Remarks: []string{}}
	if here, _ := git.Find(r.Dir); here.Root == "" || here.Main() != p.root {
		proposal.Remarks = append(proposal.Remarks, fmt.Sprintf("the tasks are for %s, the project of the team %s", p.root, r.Scope))
	}
	if _, running := daemon.Running(r.Home); !running && home.CourierOff(r.Env.Get) {
		proposal.Obstacles = append(proposal.Obstacles, "HANDOFF_COURIER is off, and no task moves without the courier: run `handoff courier start`")
	}
	if proposal.Limits, err = chooseLimits(opts.Choices, p.view.Run, p.settings.Tasks); err != nil {
		return nil, err
	}
	fresh, err := p.gather(ctx, proposal)
	if err != nil {
		return nil, err
	}
	open := slices.DeleteFunc(p.view.Tasks, func(t *task.Task) bool { return !t.IsOpen() })
	proposal.Tasks, proposal.Open = summaries(fresh), summaries(open)
	if proposal.IsEmpty() {
		return proposal, p.refuseNothingToDo()
	}
	if len(fresh) == 0 {
		proposal.given = opts.Choices
	}
	warnings, err := warnOfReverted(r.DB, open...)
	if err != nil {
		return nil, err
	}
	proposal.Remarks = append(proposal.Remarks, warnings...)
	if proposal.Options, err = p.chooseOptions(len(fresh) == 0 && p.goesOn(open)); err != nil {
		return nil, err
	}
	if err := p.checkBase(ctx, proposal); err != nil {
		return nil, err
	}
	p.remarkOnLostGate(proposal)
	proposal.IsNews = !p.view.Run.IsOpen() || !sameOptions(p.view.Run.Options, proposal.Options)
	for _, t := range slices.Concat(open, fresh) {
		proposal.include(t)
	}
	if err := p.checkBudgets(proposal, slices.Concat(open, fresh)); err != nil {
		return nil, err
	}
	return proposal, p.checkClients(proposal)
}

// remarkOnLostGate tells someone who gave --gate last time that a flag is not remembered.
func (p *preparation) remarkOnLostGate(proposal *Proposal) {
	if before := p.view.Run.Options.Gate; before != "" && proposal.Options.Gate == "" && p.opts.Gate == nil {
		proposal.Remarks = append(proposal.Remarks, fmt.Sprintf(
			"earlier tasks had a gate, and these have none; add %s, or set \"gate\" in .handoff/config.json", plain.Shell("--gate", before)))
	}
}

// goesOn reports whether the open tasks belong to a run: one that is going, or one that had ended before they were retried.
func (p *preparation) goesOn(open []*task.Task) bool {
	isNew := func(t *task.Task) bool { return t.Options == nil }
	return p.view.Run.IsOpen() || !slices.ContainsFunc(open, isNew)
}

func newPreparation(r *delivery.Request, opts DoOptions) (*preparation, error) {
	root, err := projectRoot(r)
	if err != nil {
		return nil, err
	}
	if err := offerTrust(r, root, opts.AskTrust); err != nil {
		return nil, err
	}
	p := &preparation{request: r, opts: opts, root: root}
	if p.settings, err = config.Load(r.Home, root); err != nil {
		return nil, err
	}
	if p.view, err = task.Load(r.DB, r.Scope); err != nil {
		return nil, fmt.Errorf("list the open tasks: %w", err)
	}
	return p, p.takeTasksFromSettings()
}

// offerTrust has the person review settings that would not count in full. What then still may not run is refused later.
func offerTrust(r *delivery.Request, root string, ask workspace.TrustPrompt) error {
	settings, err := config.Load(r.Home, root)
	if err != nil {
		return err
	}
	commands := [][]string{{"gate"}, {"lane_setup"}, {"lane_teardown"}, {"tasks", "gate"}}
	setsCommand := slices.ContainsFunc(commands, func(key []string) bool { return settings.FromRepo(key...) })
	matters := setsCommand || settings.Withheld() != ""
	if ask == nil || !matters || settings.Trusted(r.Home) {
		return nil
	}
	_, err = ask(workspace.NewTrustQuestion(r.Home, settings, "The project's settings say how tasks are worked, and are not trusted yet"))
	return err
}

func (p *preparation) takeTasksFromSettings() error {
	settings := p.settings.Tasks
	if len(p.opts.After) == 0 {
		p.opts.After = settings.After
	}
	if p.opts.namesTasks() {
		return nil
	}
	p.opts.Issues, p.opts.Labels = settings.Issue, settings.Label
	if settings.Plan == "" {
		return nil
	}
	path := settings.Plan
	if !filepath.IsAbs(path) {
		path = filepath.Join(p.root, path)
	}
	text, err := plan.ReadFile(path)
	p.opts.Plans = []PlanFile{{Path: path, Text: text}}
	return err
}

// gather collects the drafts, and returns the tasks that they would now make.
func (p *preparation) gather(ctx context.Context, proposal *Proposal) ([]*task.Task, error) {
	r := p.request
	var drafts []Draft
	for _, file := range p.opts.Plans {
		found, remarks, err := planDrafts(r.DB, r.Scope, file, file.source())
		if err != nil {
			return nil, err
		}
		drafts, proposal.Remarks = append(drafts, found...), append(proposal.Remarks, remarks...)
	}
	if len(p.opts.Issues)+len(p.opts.Labels) > 0 {
		found, err := issueDrafts(ctx, p.root, p.opts.Issues, p.opts.Labels)
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, found...)
	}
	if p.opts.Text != "" {
		d, _, err := draftFromText(r, p.opts.Text)
		if err != nil {
			return nil, err
		}
		drafts = append(drafts, d)
	}
	err := putAfter(r, drafts, p.opts.After)
	if err != nil {
		return nil, err
	}
	proposal.batch = batch{scope: r.Scope, drafts: drafts, addedBy: team.User}
	if proposal.batch.lanes, err = laneNames(ctx, r, p.root); err != nil {
		return nil, err
	}
	fresh, remarks, err := proposal.batch.build(r.DB, r.Now())
	proposal.Remarks = append(proposal.Remarks, remarks...)
	return fresh, err
}

// refuseNothingToDo is nil for a plan that is finished, since running it again is no mistake.
func (p *preparation) refuseNothingToDo() error {
	if p.opts.namesTasks() || p.view.Run.N > 0 {
		return nil
	}
	return fault.Refuse("no task is given, and none is open").WithHint("say what to do: handoff do 'Add discount codes', or handoff do --plan PLAN.md")
}

// checkBase settles the branch, and refuses commands that may not run.
func (p *preparation) checkBase(ctx context.Context, proposal *Proposal) error {
	r := p.request
	if workspace.HoldsSecret(r.Env, proposal.Options.Gate) {
		return refuseSecret("the gate")
	}
	if proposal.Options.Land == task.LandPR {
		if err := taskpull.Ready(ctx, p.root); err != nil {
			return err
		}
	}
	base, err := tasklane.TryBase(ctx, r, tasklane.BaseOptions{Root: p.root, Options: proposal.Options, DryRun: true})
	if err != nil {
		return err
	}
	proposal.Options.Onto, proposal.NewBranch = base.Onto, base.New
	proposal.LaneSetup, proposal.LaneTeardown = p.settings.LaneSetup, p.settings.LaneTeardown
	proposal.Rights = taskagent.Rights(proposal.Options.Allow)
	return nil
}

// include notes what the person has yet to confirm of an open or a new task.
func (p *Proposal) include(t *task.Task) {
	if t.Options != nil {
		p.IsNews = p.IsNews || !sameOptions(*t.Options, revise(t, p.Options, p.given))
		return
	}
	p.IsNews = true
	if t.Check != "" {
		p.Checks = append(p.Checks, TaskCommand{Key: t.Key, Command: t.Check})
	}
	if t.Client != "" && !t.Borrowed {
		p.Workers = append(p.Workers, TaskCommand{Key: t.Key, Command: t.Client})
	}
}

func sameOptions(a, b task.Options) bool { return reflect.DeepEqual(a, b) }

// checkClients refuses a client that cannot start, and names what the person must do before the others can.
func (p *preparation) checkClients(proposal *Proposal) error {
	specs := slices.Concat(proposal.Options.Clients, proposal.Options.Reviewers)
	for _, worker := range proposal.Workers {
		specs = append(specs, worker.Command)
	}
	slices.Sort(specs)
	specs = slices.Compact(specs)
	for _, spec := range specs {
		if _, err := checkClient(p.request, p.settings, p.root, spec); err != nil {
			return err
		}
	}
	obstacles, err := taskagent.Preflight(p.request, p.root, taskagent.InLanes, specs)
	if err != nil {
		return err
	}
	for _, o := range obstacles {
		proposal.Obstacles = append(proposal.Obstacles, o.String())
	}
	return nil
}
