package cli

import (
	"cmp"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/client/claude"
	"handoff/internal/op"
	"handoff/internal/platform/files"
	"handoff/internal/platform/proc"
	"handoff/internal/work/review"
)

func reviewCommands(a *app) []*cobra.Command {
	return scoped(a, handbackCommand(a), verdictCommand(a), gateCommand(a))
}

func handbackCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "handback [TEXT...]",
		Short: "Hand your work back for review",
		Long: `A task's worker finishes with this: its work is then committed, gated and reviewed.

Outside a task, run the gate, and send audit your report with the commit, the tree, what has changed since the last verdict
and the gate's result. With no text, or with -, the report is read from a pipe or file on standard input.

Any agent but audit may hand back, and so may you. The reviewer also gets what was asked for, and the end of a failed gate's
output. The tree is the whole worktree, with uncommitted and untracked files. A first hand-back counts from "handoff init",
else from where the branch forked or the author began. Work of others that was merged in is left out, and files whose
conflicts the author resolved are named (with git 2.36 or later).

Standard input is left alone if a calling loop may be reading it, unless you add -. That is known for a file everywhere, and
for a pipe in bash and zsh on Linux. Elsewhere, redirect it from /dev/null.

An impl that stops after claiming a hand-back in chat, or after merging unapproved work, is sent back to hand back. It is
left alone if it sent mail in that turn or the team has no audit. A squash or "gh pr merge" inside a script is not noticed.
An audit that stops with a hand-back unanswered is sent back too. After two reminders, you and the other agent are told.

For a task, all that is uncommitted is committed under its title, or under the report's first line if commit-msg refuses
that. Ignored files, other repositories, and new files that lane_setup or the gate made are left out. An empty change, a
conflict marker or a refusing hook comes back to the worker. It is refused while news of the task is still on its way to you.`,
		Example: `  handoff handback 'Totals round once now. Refunds are not covered.'
  handoff handback --file report.md`,
	}
	file := cmd.Flags().String("file", "", "read the report from this `path`")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, words []string) error {
		text, err := a.optionalText(words, *file, proc.OwnInput, proc.UnclearInput)
		if err != nil {
			return err
		}
		report := review.Report{Text: text, Dir: files.Real("."), Permitted: os.Getenv(claude.UnaskedVar) == ""}
		if spool := a.here().Spool(); spool != "" {
			if report.Sandboxed, err = op.Run(cmd.Context(), a.here(), op.GateInSandbox, spool); err != nil {
				return err
			}
		}
		result, err := op.Run(cmd.Context(), a.here(), op.Handback, report)
		if err != nil {
			return err
		}
		return a.printRound(result, *asJSON)
	}
	return cmd
}

func verdictCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "verdict approve|changes [TEXT...]",
		Short: "Answer a hand-back",
		Long: `Approve the tree that was handed back, or ask for changes. An approval with no text ends the loop;
with a text, that is the next directive. With no text, or with -, it is read from a pipe or file on standard input.

Only audit, a task's reviewer and you can give a verdict. It answers the newest hand-back that the reviewer was given.
An approval holds for that exact tree: committing it keeps the approval, and any edit voids it.

From a task's reviewer, an approval lets the task go on to land, and changes go back to its worker. Your own verdict on a task
is "handoff task approve" or "handoff task reject".

With no hand-back, it answers the newest report that came through audit's inbox file or as plain mail from impl. Such a
report has no tree, so its approval does not count for merge, and if a gate is set only you can approve it.`,
		Example: `  handoff verdict changes 'HIGH: total() rounds twice'
  handoff verdict approve 'Next, the refunds'
  handoff verdict approve`,
		Args:      cobra.MinimumNArgs(1),
		ValidArgs: []string{review.Approve, review.Changes},
	}
	file := cmd.Flags().String("file", "", "read the text from this `path`")
	to := cmd.Flags().String("to", "", "the `agent` whose hand-back it answers, if several wait")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		reads := []proc.Input{proc.OwnInput, proc.UnclearInput}
		if args[0] == review.Changes { // Its text is not optional.
			reads = append(reads, proc.LoopInput)
		}
		text, err := a.optionalText(args[1:], *file, reads...)
		if err != nil {
			return err
		}
		r, err := op.Run(cmd.Context(), a.here(), op.Verdict, review.VerdictOptions{Verdict: args[0], Text: text, To: *to})
		if err != nil {
			return err
		}
		return a.printRound(r, *asJSON)
	}
	return cmd
}

func (a *app) printRound(r review.Result, asJSON bool) error {
	if asJSON {
		return a.printJSON(r)
	}
	if r.Task != "" {
		a.print("%s", r.Next)
		return nil
	}
	m := r.Message
	a.print("%s %s to %s (round %d, tree %.10s): %s", m.Type, m.ID, m.To, r.Round, cmp.Or(r.Tree, "unknown"), standing(m))
	if r.Gate != nil {
		a.print("Gate: %s", r.Gate.Summary())
	}
	if r.Ended != "" {
		a.print("The loop has ended: %s.", r.Ended)
	}
	for _, id := range r.Closed {
		a.print("The user's task %s is done, and the user has been told.", id)
	}
	if r.Reminder != "" {
		a.print("%s", r.Reminder)
	}
	return nil
}
