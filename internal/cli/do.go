package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"handoff/internal/core/task"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
	"handoff/internal/storage/project"
	"handoff/internal/work/plan"
	"handoff/internal/work/tasks"
)

// doFlags are the flags of do.
type doFlags struct {
	tasks.DoOptions
	plans                     []string
	gate, budget, taskBudget  string
	jobs, quota               int
	wait, dryRun, yes, asJSON bool
}

func doCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "do [TEXT...]",
		Short: "Have tasks worked on, reviewed and landed, while you are away",
		Long: `Add tasks, see that they are worked on, print their ids and return. Each gets a lane, a fresh session,
the gate and a review, and then lands. With no task, go on with those that are open.
It first says who works, what they may do, what runs with your rights and where work lands, and asks.
Each flag has a setting of its name under "tasks".

Only you can run it, in a shell of your own. Without a terminal it needs --yes. It refuses a repository with no commit, a
git without your name, a detached HEAD without --onto, and a gate or client command that holds a secret, since those are stored.

New tasks leave earlier ones as you confirmed them. --jobs, the budgets, --quota and --onto last for the run. With no task,
--client, --review and --gate apply to all open tasks, and --land and --onto to those that have not started.
A new --onto branch starts at the remote's branch of that name, else at the integration branch.

--issue also takes a URL, and refuses a pull request or a closed issue. An issue becomes the task issue-N once. Its text
reaches the worker as a quotation, without its comments, and a check or client in it is only text.

A budget below 1,000 tokens is refused, since that is what a shell leaves of an unquoted $15. So is a budget for a client
whose tokens cannot be counted, and one in dollars for a model with no price. If such a model turns up during the run,
the budget counts as reached. Budgets and prices are stored with the run, and only your next do changes them.

--wait also ends at a question or an approval, and Ctrl-C leaves the run going. With --json, progress goes to standard error.`,
		Example: `  handoff do 'Add discount codes to the cart' --review codex --gate 'make test'
  handoff do --plan PLAN.md --jobs 3 --client claude --client codex --budget 20M
  handoff do --issue 42 --issue 43 --land pr`,
	}
	f := &doFlags{}
	f.addTo(cmd)
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		f.complete(cmd)
		if err := a.readTasks(f, words); err != nil {
			return err
		}
		return a.do(cmd.Context(), f)
	}
	return cmd
}

func (f *doFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.SortFlags = false
	flags.StringArrayVar(&f.plans, "plan", nil, "add the items of the Markdown checklist in this `file`; - is standard input")
	flags.StringSliceVar(&f.Issues, "issue", nil, "add the issue with this `number`")
	flags.StringArrayVar(&f.Labels, "label", nil, "add the open issues with this `label`")
	flags.StringSliceVar(&f.After, "after", nil, "start the new tasks when the task with this `id` is done")
	flags.StringArrayVar(&f.Clients, "client", nil, "the worker's `client`, with its arguments; given again, the next to take over (default: the first that is installed)")
	flags.StringArrayVar(&f.Review, "review", nil, "the reviewer's `client`, me or none (default: another vendor's, else a fresh session of the same)")
	flags.StringVar(&f.gate, "gate", "", "the `command` that all work must pass (default: the setting)")
	flags.BoolVar(&f.RedBase, "red-base", false, "start although the gate fails now, for tasks that are to mend it")
	flags.StringVar(&f.Land, "land", "", "the `way` to land: merge, squash, pr or none (default merge); only pr pushes")
	flags.StringVar(&f.Onto, "onto", "", "land on this `branch`, which is made if need be (default: the integration branch)")
	flags.IntVar(&f.jobs, "jobs", 0, "how many workers at once (default 2)")
	flags.StringVar(&f.budget, "budget", "", "stop the run at this `amount`: 250k, 20M, '$15' or none")
	flags.StringVar(&f.taskBudget, "task-budget", "", "stop each task at this `amount`")
	flags.IntVar(&f.quota, "quota", 0, "start no task on a client that has used this `percentage` of its subscription's window")
	flags.BoolVar(&f.wait, "wait", false, "show progress until nothing can move; exit 1 unless all are done")
	flags.BoolVar(&f.dryRun, "dry-run", false, "say what would be done, and do nothing")
	flags.BoolVarP(&f.yes, "yes", "y", false, "do not ask")
	flags.BoolVar(&f.asJSON, "json", false, "print JSON")
}

// complete notes which flags were given, and takes the command line's own switches from the settings where they were not.
func (f *doFlags) complete(cmd *cobra.Command) {
	f.Gate, f.Budget, f.TaskBudget = ifGiven(cmd, "gate", &f.gate), ifGiven(cmd, "budget", &f.budget), ifGiven(cmd, "task-budget", &f.taskBudget)
	f.Jobs, f.Quota = ifGiven(cmd, "jobs", &f.jobs), ifGiven(cmd, "quota", &f.quota)
	settings, err := config.LoadWorktree(home.OrNone(os.Getenv), project.Root("."))
	if err != nil {
		return // The work reports this.
	}
	byDefault := func(flag string, value *bool, setting bool) {
		if !cmd.Flags().Changed(flag) {
			*value = setting
		}
	}
	byDefault("wait", &f.wait, settings.Tasks.Wait)
	byDefault("dry-run", &f.dryRun, settings.Tasks.DryRun)
	byDefault("yes", &f.yes, settings.Tasks.Yes)
	byDefault("json", &f.asJSON, settings.Tasks.JSON)
	byDefault("red-base", &f.RedBase, settings.Tasks.RedBase)
}

// ifGiven returns a flag's value, or nil if the command line does not have the flag.
func ifGiven[T any](cmd *cobra.Command, flag string, value *T) *T {
	if !cmd.Flags().Changed(flag) {
		return nil
	}
	return value
}

func (a *app) readTasks(f *doFlags, words []string) (err error) {
	if len(words) > 0 {
		if f.Text, err = a.text(words, ""); err != nil {
			return err
		}
		if strings.TrimSpace(f.Text) == "" {
			return fault.Refuse("the task has no text").WithHint("say what is to be done; a bare `handoff do` goes on with the open tasks")
		}
		if strings.HasSuffix(strings.ToLower(f.Text), ".md") && files.Exists(f.Text) {
			return fault.Refuse("%s is a file, and would be the whole text of a task", f.Text).
				WithHint("to work through it, run `%s`", plain.Shell("handoff", "do", "--plan", f.Text))
		}
	}
	for _, path := range f.plans {
		file, err := a.readPlan(path)
		if err != nil {
			return err
		}
		f.Plans = append(f.Plans, file)
	}
	return nil
}

func (a *app) readPlan(path string) (tasks.PlanFile, error) {
	if path != "-" {
		text, err := plan.ReadFile(path)
		return planFileAt(path, text), err
	}
	data, err := files.ReadAtMost(a.in, plan.MaxBytes)
	if err != nil {
		return tasks.PlanFile{}, fault.Refuse("cannot read the plan from standard input: %w", err)
	}
	return planFileAt(path, files.Text(data)), nil
}

func planFileAt(path, text string) tasks.PlanFile {
	if path != "-" {
		path = files.Real(path)
	}
	return tasks.PlanFile{Path: path, Text: text}
}

func (a *app) do(ctx context.Context, f *doFlags) error {
	if isTerminal(a.in) && !f.yes && !f.dryRun {
		f.AskTrust = a.askForTrust
	}
	proposal, err := op.Run(ctx, a.here(), op.PrepareRun, f.DoOptions)
	if err != nil {
		return err
	}
	if f.dryRun && f.asJSON {
		return a.printJSON(proposal.ForJSON())
	}
	if f.dryRun {
		return a.printText(describeProposal(proposal))
	}
	a.remark("%s", plain.Text(describeProposal(proposal)))
	if proposal.IsEmpty() {
		return a.printAdded(proposal.Tasks, f.asJSON)
	}
	if proposal.IsNews && !f.yes {
		if err := a.confirmRun(); err != nil {
			return err
		}
	}
	started, err := op.Run(ctx, a.here(), op.StartRun, tasks.StartOptions{Proposal: proposal, Output: a.laneLocal().Output})
	if err != nil {
		return err
	}
	if f.wait {
		return a.waitForRun(ctx, started, f.asJSON)
	}
	shown := started.Added
	if len(shown) == 0 {
		shown = started.Open
	}
	if err := a.printAdded(shown, f.asJSON); err != nil {
		return err
	}
	a.remark("See how it goes with `handoff`, or watch the agents with `handoff attach`.")
	return nil
}

func (a *app) confirmRun() error {
	if !isTerminal(a.in) {
		return fault.Refuse("nothing was started: there is no terminal at which to ask you").WithHint("if all this is as you want it, add --yes")
	}
	if !a.agree("Start?") {
		return fault.Refuse("nothing was started")
	}
	return nil
}

// printAdded prints each task's id, key and title.
func (a *app) printAdded(added []task.Summary, asJSON bool) error {
	if asJSON {
		return a.printJSON(added)
	}
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	for _, t := range added {
		fmt.Fprintf(table, "%s\t%s\t%s\n", t.ID, t.Key, plain.Line(t.Title, 100))
	}
	return table.Flush()
}

// waitForRun shows a run's progress. With JSON, progress goes to standard error, and the tasks as they end to standard output.
func (a *app) waitForRun(ctx context.Context, started tasks.Started, asJSON bool) error {
	say := a.remark
	if !asJSON {
		say = a.print
		if err := a.printAdded(started.Added, false); err != nil {
			return err
		}
	}
	show := func(key string, e task.Event) { say("%s", describeEvent(key, e)) }
	outcome, err := op.Run(ctx, a.here(), op.FollowRun, tasks.FollowOptions{From: started.Position, Show: show})
	if errors.Is(err, context.Canceled) {
		return fault.Refuse("stopped waiting; the run goes on").WithHint("see it with `handoff`, or wait again with `handoff do --wait`")
	}
	if err != nil {
		return err
	}
	if asJSON {
		if err := a.printJSON(outcome.Tasks); err != nil {
			return err
		}
	}
	if !outcome.AllDone() {
		return fault.Refuse("%s", describeUnfinished(outcome))
	}
	say("%s done.", plain.Count(len(outcome.Tasks), "task"))
	return nil
}

// keeperCommand is how `do` and `restore` start a run's keeper.
func keeperCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:    tasks.KeeperCommand + " SCOPE",
		Hidden: true,
		Args:   cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			_, err := op.Run(cmd.Context(), a.here(), op.KeepRun, args[0])
			return err
		},
	}
}
