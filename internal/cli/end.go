package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/op"
	"handoff/internal/work/workspace"
)

const pausedNote = "The open tasks are paused. `handoff do` goes on with them, and `handoff task cancel ID` ends one."

// teamConsent lets an operation ask the person, unless --yes has answered.
func (a *app) teamConsent(yes bool) workspace.Consent {
	return workspace.Consent{Given: yes, Ask: func(question string) bool { return a.agree("%s", question) }}
}

func removeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "End an agent, and close its pane and its lane",
		Long: `End an agent, and close its pane and the lane of its name. Its mail is kept.
It refuses while the agent is in a turn, its lane holds work that is not merged, or another process lives there.

The lane stays if another agent works there. Whoever waits for the agent's answer is told that it has gone.
The panes of its earlier sessions close too, if they show an empty prompt or a usage limit. A pane that you have since
used for something else stays open.`,
		Example: `  handoff remove docs
  handoff remove api --force`,
		Args: cobra.ExactArgs(1),
	}
	var options workspace.RemoveOptions
	cmd.Flags().BoolVarP(&options.Force, "force", "f", false, "save its lane's work, and remove it anyway")
	cmd.Flags().BoolVar(&options.KeepLane, "keep-lane", false, "leave its lane as it is")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	dir := projectDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Name = args[0]
		removed, err := op.Run(cmd.Context(), a.at(*dir), op.RemoveAgent, options)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(removed)
		}
		a.print("Removed %s from workspace.", removed.Name)
		if removed.Lane != nil {
			a.printClosed(*removed.Lane)
		}
		if removed.Unread > 0 {
			a.remark("Its unread mail (%d) is kept for the next agent of that name: see `handoff inbox %s --peek`.", removed.Unread, removed.Name)
		}
		return nil
	}
	return cmd
}

func killCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "kill",
		Short:   "End the team's panes; names and mail are kept",
		Example: "  handoff kill --yes",
		Args:    cobra.NoArgs,
	}
	var session string
	var yes bool
	sessionFlag(cmd, &session)
	cmd.Flags().BoolVarP(&yes, "yes", "y", false, "do not ask")
	cmd.Flags().BoolVarP(&yes, "force", "f", false, "the same as --yes")
	dir := projectDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		killed, err := op.Run(cmd.Context(), a.at(*dir), op.KillPanes, workspace.KillOptions{Session: session, Consent: a.teamConsent(yes)})
		if err != nil {
			return err
		}
		a.print("Ended %s. `handoff restore` brings the agents back, and `handoff start` starts them afresh.", killed.What)
		if killed.Paused {
			a.print(pausedNote)
		}
		if len(killed.Elsewhere) > 0 {
			a.remark("Still running, in other panes: %s. `handoff remove NAME` ends one.", strings.Join(killed.Elsewhere, ", "))
		}
		return nil
	}
	return cmd
}

func endCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "end",
		Short: "End the whole team, and close its finished lanes",
		Long: `End every agent of the team, close their panes, and close each of their lanes that holds no unmerged work.
The other lanes are kept and named, and restore can bring their agents back. Mail is kept, and open tasks are paused.

The pane in which you run this stays open, and so does any pane in which you run something.`,
		Example: "  handoff end --yes",
		Args:    cobra.NoArgs,
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	dir := projectDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ended, err := op.Run(cmd.Context(), a.at(*dir), op.EndTeam, a.teamConsent(*yes))
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(ended)
		}
		a.printEnded(ended)
		return nil
	}
	return cmd
}

func (a *app) printEnded(ended workspace.EndResult) {
	if len(ended.Agents) > 0 {
		a.print("Ended %s.", strings.Join(ended.Agents, ", "))
	}
	if ended.Paused {
		defer a.print(pausedNote)
	}
	for _, closed := range ended.Closed {
		a.printClosed(closed)
	}
	for _, kept := range ended.Kept {
		a.say("%s", strings.ToUpper(kept.Reason[:1])+kept.Reason[1:])
		if len(kept.Agents) > 0 {
			a.print("  Go on there with `handoff restore %s`, or finish it and run `handoff end` again.", strings.Join(kept.Agents, " "))
		}
	}
}
