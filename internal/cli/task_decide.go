package cli

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/core/lane"
	"handoff/internal/op"
	"handoff/internal/platform/editor"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/work/tasks"
)

// decision completes a command that changes one task. verb says what has been done to it.
func (a *app) decision(cmd *cobra.Command, verb string, run func(cmd *cobra.Command, args []string) (tasks.Changed, error)) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		changed, err := run(cmd, args)
		if err != nil {
			return err
		}
		if *asJSON {
			a.remarkAll(changed.Remarks)
			return a.printJSON(changed.Task)
		}
		return a.printText(strings.Join(append([]string{verb + " " + changed.Task.Key + "."}, changed.Remarks...), "\n"))
	}
	return cmd
}

func taskEditCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "edit ID [TEXT...]",
		Short: "Change a task's text, order, check or client",
		Long:  "With nothing but the task, open it in $VISUAL or $EDITOR. A worker that has the task is told of the change.",
		Example: `  handoff task edit form
  handoff task edit form 'Add the coupon form to the cart page'
  handoff task edit form --after none`,
		Args: cobra.MinimumNArgs(1),
	}
	after := cmd.Flags().StringSlice("after", nil, "the `id`s of all that it comes after, or none")
	check := cmd.Flags().String("check", "", "the `command` that it must pass beside the gate; '' for none")
	client := cmd.Flags().String("client", "", "its worker's `client`; '' for the run's")
	file := cmd.Flags().String("file", "", "read the text from this `path`")
	return a.decision(cmd, "Edited", func(cmd *cobra.Command, args []string) (changed tasks.Changed, err error) {
		if slices.Equal(*after, []string{"none"}) {
			*after = nil
		}
		opts := tasks.EditOptions{
			Name: args[0], After: ifGiven(cmd, "after", after), Check: ifGiven(cmd, "check", check), Client: ifGiven(cmd, "client", client),
		}
		if opts.Text, err = a.optionalText(args[1:], *file, proc.OwnInput); err != nil {
			return changed, err
		}
		if opts == (tasks.EditOptions{Name: args[0]}) {
			return a.editInEditor(cmd, args[0])
		}
		return op.Run(cmd.Context(), a.here(), op.EditTask, opts)
	})
}

// editInEditor keeps the person's text in its file unless the task has taken it.
func (a *app) editInEditor(cmd *cobra.Command, name string) (tasks.Changed, error) {
	env := proc.Environ(cmd.Context())
	if editor.Named(env) == "" && !isTerminal(a.in) {
		return tasks.Changed{}, fault.Refuse("there is nothing to change, and no terminal for an editor").WithHint("give the new text, or a flag")
	}
	// An edit of nothing refuses a task or a caller that no edit would do for, before anything is typed.
	unchanged, err := op.Run(cmd.Context(), a.here(), op.EditTask, tasks.EditOptions{Name: name})
	if err != nil {
		return unchanged, err
	}
	detail, err := op.Run(cmd.Context(), a.here(), op.ShowTask, unchanged.Task.ID)
	if err != nil {
		return unchanged, err
	}
	draft, err := editor.Edit(env, detail.Key+"-*.md", detail.Editable(), a.in, a.err)
	if err != nil {
		return unchanged, err
	}
	if strings.TrimSpace(draft.Text) == "" {
		draft.Discard()
		return unchanged, fault.Refuse("the text is empty, so the task stays as it was").WithHint("to end it, run `handoff task cancel %s`", detail.Key)
	}
	changed, err := op.Run(cmd.Context(), a.here(), op.EditTask, tasks.EditOptions{Name: detail.ID, Text: draft.Text, Whole: true})
	if err != nil {
		a.remark("Your text is kept in %s.", draft.Path)
		return unchanged, err
	}
	draft.Discard()
	return changed, nil
}

func taskCancelCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "cancel ID",
		Short: "End a task, and keep its work",
		Long: `End a task, and keep its work.

Its work, uncommitted files included, stays on its branch, and "handoff task retry" takes it up again. A task that was sent
as mail is withdrawn, or its agent is told to stop.`,
		Example: "  handoff task cancel form",
		Args:    cobra.ExactArgs(1),
	}
	return a.decision(cmd, "Cancelled", func(cmd *cobra.Command, args []string) (tasks.Changed, error) {
		return op.Run(cmd.Context(), a.here(), op.CancelTask, args[0])
	})
}

func taskRetryCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "retry ID [TEXT...]",
		Short:   "Revive a stuck or cancelled task, with your advice",
		Example: "  handoff task retry form 'The fixture is out of date, not the code' --client codex",
		Args:    cobra.MinimumNArgs(1),
	}
	var opts tasks.RetryOptions
	cmd.Flags().StringVar(&opts.Client, "client", "", "have this `client` take over")
	file := cmd.Flags().String("file", "", "read the advice from this `path`")
	return a.decision(cmd, "Revived", func(cmd *cobra.Command, args []string) (changed tasks.Changed, err error) {
		opts.Name = args[0]
		if opts.Advice, err = a.optionalText(args[1:], *file, proc.OwnInput); err != nil {
			return changed, err
		}
		return op.Run(cmd.Context(), a.here(), op.RetryTask, opts)
	})
}

func taskApproveCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "approve ID",
		Short: "Approve exactly what was handed back",
		Long: `It then lands through the gate. If you have looked at the task with show or diff, and it has been handed back
again since, the approval is refused.`,
		Example: "  handoff task diff form\n  handoff task approve form",
		Args:    cobra.ExactArgs(1),
	}
	tree := cmd.Flags().String("tree", "", "approve only the tree or commit with this `id`")
	return a.decision(cmd, "Approved", func(cmd *cobra.Command, args []string) (tasks.Changed, error) {
		return op.Run(cmd.Context(), a.here(), op.ApproveTask, tasks.ApproveOptions{Name: args[0], Tree: *tree})
	})
}

func taskRejectCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "reject ID TEXT...",
		Short:   "Send a task back to its worker",
		Example: "  handoff task reject form 'An expired code must show an error'",
		Args:    cobra.MinimumNArgs(1),
	}
	file := cmd.Flags().String("file", "", "read the text from this `path`")
	return a.decision(cmd, "Sent back", func(cmd *cobra.Command, args []string) (tasks.Changed, error) {
		text, err := a.text(args[1:], *file)
		if err != nil {
			return tasks.Changed{}, err
		}
		return op.Run(cmd.Context(), a.here(), op.RejectTask, tasks.RejectOptions{Name: args[0], Text: text})
	})
}

func taskRevertCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "revert ID",
		Short: "Land the reverse of a task, through the gate",
		Long: `It also names the tasks that came after it, which may rest on its work.

It refuses if later commits changed the same lines. For a pull request it works on your local branch, after "git pull".`,
		Example: "  handoff task revert form",
		Args:    cobra.ExactArgs(1),
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		reverted, err := op.Run(cmd.Context(), a.here(), op.RevertTask, tasks.RevertOptions{Name: args[0], Output: a.laneLocal().Output})
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printJSON(reverted)
		case reverted.Already:
			a.print("Its change has been taken back on %s already.", plain.Text(reverted.Onto))
		default:
			a.print("Reverted it with %s on %s.", lane.ShortCommit(reverted.Commit), plain.Text(reverted.Onto))
		}
		if len(reverted.Later) > 0 {
			a.print("These tasks came after it, and may rest on its work: %s.", strings.Join(reverted.Later, ", "))
		}
		if len(reverted.LandedSince) > 0 {
			a.print("Landed since, without waiting for it: %s.", lane.Abbreviate(reverted.LandedSince))
		}
		return nil
	}
	return cmd
}
