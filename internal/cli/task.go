package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"text/tabwriter"

	"github.com/spf13/cobra"

	"handoff/internal/core/usage"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/work/tasks"
)

func taskCommands(a *app) []*cobra.Command {
	group := &cobra.Command{
		Use:   "task",
		Short: "Add tasks, look at them and decide about them",
		Long: `A task is named by its id or its key. It goes from waiting through ready, working, review and landing to done,
or is stuck or cancelled. Agents may add, list, show and diff; the rest is yours.`,
		Example: "  handoff task list\n  handoff task show form",
		Args:    cobra.ArbitraryArgs,
		RunE:    needsSubcommand,
	}
	group.AddCommand(scoped(a,
		taskAddCommand(a), taskListCommand(a), taskShowCommand(a), taskDiffCommand(a), taskEditCommand(a),
		taskCancelCommand(a), taskRetryCommand(a), taskApproveCommand(a), taskRejectCommand(a), taskRevertCommand(a),
	)...)
	commands := scoped(a, doCommand(a), planCommand(a))
	for _, cmd := range append(group.Commands(), commands...) {
		a.addTaskCompletions(cmd)
	}
	return append(commands, group, keeperCommand(a))
}

func taskAddCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "add TEXT...",
		Short: "Add a task, and start nothing",
		Long: `The first line is the title, and the rest is read as beneath an item of a plan. A run that is going takes
the task up; otherwise the next "handoff do" does. A check in an agent's text is never run.`,
		Example: "  handoff task add 'Add the coupon form' --after table",
	}
	var opts tasks.AddOptions
	cmd.Flags().StringSliceVar(&opts.After, "after", nil, "start it when the task with this `id` is done")
	file := cmd.Flags().String("file", "", "read the text from this `path`")
	planPath := cmd.Flags().String("plan", "", "add the items of the checklist in this `file` instead; - is standard input")
	cmd.MarkFlagsMutuallyExclusive("file", "plan")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, words []string) (err error) {
		if *planPath != "" && len(words) > 0 {
			return fault.Refuse("there is both a text and --plan").WithHint("give one of them")
		}
		if opts.Text, err = a.text(words, cmp.Or(*planPath, *file)); err != nil {
			return err
		}
		if *planPath != "" {
			opts.Plan, opts.Text = new(planFileAt(*planPath, opts.Text)), ""
		}
		added, err := op.Run(cmd.Context(), a.here(), op.AddTask, opts)
		if err != nil {
			return err
		}
		defer a.remarkAll(added.Remarks)
		if *asJSON && opts.Plan == nil {
			return a.printJSON(added.Tasks[0])
		}
		return a.printAdded(added.Tasks, *asJSON)
	}
	return cmd
}

func taskListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "list",
		Aliases: []string{"ls"},
		Short:   "List the open tasks",
		Example: "  handoff task list --all --json",
		Args:    cobra.NoArgs,
	}
	var opts tasks.ListOptions
	cmd.Flags().BoolVarP(&opts.All, "all", "a", false, "also list those that are done or cancelled")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		list, err := op.Run(cmd.Context(), a.here(), op.ListTasks, opts)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printJSON(list.Tasks)
		case len(list.Tasks) == 0 && opts.All:
			a.remark("There has been no task. Start one with `handoff do TEXT`.")
			return nil
		case len(list.Tasks) == 0:
			a.remark("No task is open. Start one with `handoff do TEXT`, or see earlier ones with `handoff task list --all`.")
			return nil
		}
		return a.printTasks(list)
	}
	return cmd
}

func (a *app) printTasks(list tasks.List) error {
	table := tabwriter.NewWriter(a.out, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "ID\tKEY\tSTATE\tTITLE")
	for _, t := range list.Tasks {
		if t.Reason == list.Trouble {
			list.Trouble = "" // Once is enough.
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%s\n", t.ID, t.Key, t.State, plain.Line(t.Title, 70))
		if t.Reason != "" {
			fmt.Fprintf(table, "\t\t\t  %s\n", plain.Line(t.Reason, len(t.Reason)))
		}
	}
	if err := table.Flush(); err != nil {
		return err
	}
	if list.Trouble != "" {
		a.remark("%s", plain.Text(list.Trouble))
	}
	return nil
}

func taskShowCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "show ID",
		Short:   "Show a task's text and all that has happened to it",
		Long:    "Show its text, and each step with its time: the reports, the gate's output, the verdicts and refused commands.",
		Example: "  handoff task show form",
		Args:    cobra.ExactArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		detail, err := op.Run(cmd.Context(), a.here(), op.ShowTask, args[0])
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(detail)
		}
		return a.printText(describeTask(detail))
	}
	return cmd
}

func describeTask(d tasks.Detail) string {
	var f form
	fmt.Fprintf(&f, "%s (%s): %s\n", d.Key, d.ID, d.Title)
	f.add("State", strings.TrimSuffix(string(d.State)+": "+d.Reason, ": "))
	f.add("After", strings.Join(d.AfterKeys, ", "))
	f.add("Check", d.Check)
	f.add("Client", d.Client)
	f.add("Agent", d.Agent)
	f.add("Folder", d.Dir)
	if !d.BranchIsGone {
		f.add("Branch", d.Branch)
	}
	if d.Tree != "" {
		f.add("Change", fmt.Sprintf("+%d -%d in %s, tree %.12s", d.Added, d.Removed, plain.Count(d.Rounds, "round"), d.Tree))
	}
	f.add("Commit", d.Commit)
	f.add("Pull", d.PR)
	if d.Tokens > 0 {
		f.add("Used", usage.Total{Tokens: d.Tokens, USD: d.CostUSD}.String())
	}
	if d.Body != "" {
		fmt.Fprintf(&f, "\n%s\n", d.Body)
	}
	f.WriteString("\n")
	for _, e := range d.Events {
		heading := e.At.Local().Format("Jan 02 15:04:05") + "  " + string(e.Kind)
		if e.Text != "" {
			heading += ": " + strings.ReplaceAll(strings.TrimSpace(eventText(e)), "\n", "\n    ")
		}
		f.WriteString(heading + "\n")
	}
	return f.String()
}

func taskDiffCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "diff ID",
		Short:   "Show a task's whole change, also after it has landed",
		Example: "  handoff task diff form",
		Args:    cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			patch, err := op.Run(cmd.Context(), a.here(), op.DiffTask, args[0])
			if err != nil {
				return err
			}
			if patch == "" {
				a.remark("It has changed nothing.")
				return nil
			}
			return a.printText(patch)
		},
	}
}

// addTaskCompletions has the shells complete the names of tasks and clients, and the ways to land.
func (a *app) addTaskCompletions(cmd *cobra.Command) {
	kind := op.OpenTaskWord
	if slices.Contains([]string{"show", "diff", "revert", "retry"}, cmd.Name()) {
		kind = op.TaskWord
	}
	cmd.ValidArgsFunction = func(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
		if len(args) > 0 || !strings.Contains(cmd.Use, " ID") {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		return a.completeWord(kind)(cmd, args, typed)
	}
	// These fail only for a flag that the command does not have.
	_ = cmd.RegisterFlagCompletionFunc("after", a.completeWord(op.OpenTaskWord))
	_ = cmd.RegisterFlagCompletionFunc("client", completeClient)
	_ = cmd.RegisterFlagCompletionFunc("review", completeReviewer)
	_ = cmd.RegisterFlagCompletionFunc("land", cobra.FixedCompletions([]string{"merge", "squash", "pr", "none"}, cobra.ShellCompDirectiveNoFileComp))
	_ = cmd.RegisterFlagCompletionFunc("scope", a.completeWord(op.ScopeWord))
}

func completeReviewer(cmd *cobra.Command, args []string, typed string) ([]string, cobra.ShellCompDirective) {
	words, directive := completeClient(cmd, args, typed)
	for _, word := range []string{"me", "none"} {
		if strings.HasPrefix(word, typed) {
			words = append(words, word)
		}
	}
	return words, directive
}
