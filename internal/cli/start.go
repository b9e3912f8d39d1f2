package cli

import (
	"cmp"
	"context"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"handoff/internal/core/lane"
	"handoff/internal/op"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/work/workspace"
)

func teamCommands(a *app) []*cobra.Command {
	commands := scoped(a,
		startCommand(a), runCommand(a), addCommand(a), removeCommand(a), attachCommand(a),
		killCommand(a), endCommand(a), restoreCommand(a), claimCommand(a),
	)
	return append(commands, useCommand(a), launchCommand(a), beginPaneCommand(a))
}

func acceptMailFlag(cmd *cobra.Command, accept *bool) {
	cmd.Flags().BoolVar(accept, "accept-mail", false, "let mail in where the client would hold it, as with permissions bypassed")
}

func sessionFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVarP(name, "session", "s", "", "the tmux session's `name` (default handoff-SCOPE)")
}

// startFlags are the flags of start, add and restore.
type startFlags struct {
	workspace.StartOptions
	detach, asJSON bool
}

func (f *startFlags) addCommon(cmd *cobra.Command) {
	sessionFlag(cmd, &f.Session)
	acceptMailFlag(cmd, &f.AcceptMail)
	cmd.Flags().StringVarP(&f.Dir, "dir", "d", ".", "the project's `directory`, in which new agents work")
	cmd.Flags().BoolVar(&f.DryRun, "dry-run", false, "say what would be done, and do nothing (also DRY_RUN=1)")
	cmd.Flags().BoolVar(&f.asJSON, "json", false, "print JSON, and do not attach")
}

func (f *startFlags) addWorktrees(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.Worktrees, "worktrees", false, "give each agent a lane: the worktree REPO_NAME, on the branch NAME")
}

// addNewSession adds the flags of a command that may open a session.
func (f *startFlags) addNewSession(cmd *cobra.Command) {
	cmd.Flags().BoolVar(&f.detach, "detach", false, "do not attach to the session")
	cmd.Flags().BoolVar(&f.NoConfig, "no-config", false, "do not load the tmux settings that setup wrote")
}

// describeCaller fills in the options that come from the caller's terminal and environment.
func (f *startFlags) describeCaller(a *app) {
	f.Dir = files.Real(f.Dir)
	f.DryRun = f.DryRun || os.Getenv("DRY_RUN") == "1"
	f.Output = a.err
	f.Width, f.Height, _ = term.GetSize(int(a.out.Fd())) // Without a terminal, the session gets a default size.
	staysOutside := f.asJSON || f.detach || f.Adding
	f.Attended = !staysOutside && isTerminal(a.in) && isTerminal(a.out)
	f.Elsewhere = f.Dir != files.Real(".") || a.scope != ""
	if !f.asJSON && isTerminal(a.in) && isTerminal(a.err) {
		f.AskTrust = a.askForTrust
	}
}

func startCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "start [[NAME=]CLIENT...]",
		Short: "Open a pane for each agent, and a control shell",
		Long: `Open a pane for each agent, and a control shell, in a tmux session of the team's own.
In iTerm2, outside tmux, it splits your window instead.
Agents that are running stay as they are, so running it again repairs what is missing.
With no agents named, it starts those that the team had.

A missing agent starts afresh, in its old pane if that shows only an empty prompt. Without NAME=, an agent is named after
its client. When a client exits, its pane stays open with your login shell.

It checks every agent first, and takes back its panes, names and new lanes if it fails later. If lane_setup fails, the
lanes are kept and the next start finishes them. It waits until each client is up, and names whatever holds one up.
If a client exits at launch, the exit code is 1 and the others keep running.

With --worktrees, an agent named main keeps the main worktree. Started from a subdirectory, agents work in that
subdirectory of their lanes. --session refuses a session that is not the team's own, and a second one while the team runs.`,
		Example: `  handoff start impl=claude audit=codex
  handoff start impl=claude audit='claude --model opus' --detach
  handoff start api=claude web=codex --worktrees
  handoff start --project shop`,
	}
	f := &startFlags{}
	f.addCommon(cmd)
	f.addWorktrees(cmd)
	f.addNewSession(cmd)
	projectName := cmd.Flags().String("project", "", "start the project of this `name` in ~/.claude/panes.conf ('' for the first)")
	cmd.MarkFlagsMutuallyExclusive("project", "dir")
	cmd.RunE = func(cmd *cobra.Command, specs []string) error {
		if cmd.Flags().Changed("project") {
			p, err := lane.FindProject(os.Environ(), *projectName)
			if err != nil {
				return err
			}
			for _, warning := range p.Warnings {
				a.remark("%s", plain.Text(warning))
			}
			f.Project, f.Dir, f.Session = &p, p.Dir, cmp.Or(f.Session, p.Session)
		}
		return a.startTeam(cmd.Context(), f, specs)
	}
	return cmd
}

func addCommand(a *app) *cobra.Command {
	f := &startFlags{StartOptions: workspace.StartOptions{Adding: true}}
	cmd := &cobra.Command{
		Use:   "add [NAME=]CLIENT...",
		Short: "Add an agent to the running team",
		Example: `  handoff add docs=gemini
  handoff add api=claude --worktrees`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, specs []string) error { return a.startTeam(cmd.Context(), f, specs) },
	}
	f.addCommon(cmd)
	f.addWorktrees(cmd)
	return cmd
}

func (a *app) startTeam(ctx context.Context, f *startFlags, specs []string) error {
	f.describeCaller(a)
	members, err := workspace.ParseMembers(os.Environ(), specs, f.Dir, f.AcceptMail)
	if err != nil {
		return err
	}
	f.Members = members
	result, err := op.Run(ctx, a.at(f.Dir), op.StartTeam, f.StartOptions)
	if err != nil {
		return err
	}
	return a.showTeam(ctx, f, result)
}

func restoreCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore [NAME...]",
		Short: "Bring the agents back to their panes, lanes and conversations",
		Long: `After a reboot, a dead terminal or kill, start the team's agents again, each in its lane, its last conversation and its permission mode.
Waiting mail is then delivered. Agents that are running stay as they are.

An agent is told to go on if it was cut off in a turn, was stopped by a usage limit, or owes an answer. A first prompt
among its arguments is not given again. A client without hooks starts afresh, as does a session in which nothing was said.
If an agent cannot start, the others do and the exit code is 1.

A lane whose folder has gone is made again from its branch, as long as git still lists it. If tmux-resurrect has made a
session of the team's name, the team gets a new window there. A pane that only has an agent's old id is left alone.

After you move the repository, run this in the new place. Lanes are looked for where they were, where they would be had
they moved too, and beside the repository. A copy or a clone gets a team of its own; a new clone at the old path goes on
with the team until the moved repository turns up.`,
		Example: "  handoff restore",
	}
	f := &startFlags{}
	f.addCommon(cmd)
	f.addNewSession(cmd)
	movedFrom := cmd.Flags().String("moved-from", "", "take the team of the project that was at this `path`, if the move was not noticed")
	cmd.RunE = func(cmd *cobra.Command, names []string) error {
		f.describeCaller(a)
		options := workspace.RestoreOptions{StartOptions: f.StartOptions, Names: names}
		if *movedFrom != "" {
			options.MovedFrom = files.Real(*movedFrom)
		}
		result, err := op.Run(cmd.Context(), a.at(f.Dir), op.RestoreTeam, options)
		if err != nil {
			return err
		}
		return a.showTeam(cmd.Context(), f, result)
	}
	return cmd
}

// showTeam prints what was started, and then attaches to the session or says how to.
func (a *app) showTeam(ctx context.Context, f *startFlags, result workspace.StartResult) error {
	if !f.DryRun {
		a.here().StartCourier()
	}
	if !f.asJSON {
		a.printStarted(f, result)
	} else if err := a.printJSON(result); err != nil {
		return err
	}
	if err := result.Failure(); err != nil {
		return err
	}
	if f.asJSON || f.DryRun || f.Adding || !result.HasSession() {
		return nil
	}
	if !f.Attended {
		command := "handoff attach"
		if f.Elsewhere { // The caller's directory may not lead to the scope.
			command = plain.Shell("handoff", "attach", "--session", result.Session)
		}
		a.print("Team %s is in the tmux session %s: see it with `%s`.", result.Scope, result.Session, command)
		return nil
	}
	options := workspace.AttachOptions{Session: result.Session}
	if !result.RemarksShown {
		options.Notes = result.Remarks()
	}
	_, err := op.Run(ctx, a.here(), op.Attach, options)
	return err
}

func (a *app) printStarted(f *startFlags, result workspace.StartResult) {
	for _, l := range result.Lanes {
		if f.DryRun {
			for _, step := range l.Steps {
				a.print("DRY_RUN: %s", plain.Text(step))
			}
		} else if l.New {
			a.print("Made the lane %s in %s, on the branch %s.", l.Name, plain.Text(l.Dir), l.Branch)
		}
	}
	for _, agent := range result.Agents {
		switch {
		case agent.Failure != "": // The remarks name it.
		case !agent.New:
			a.print("%s (%s) is already running.", agent.Name, agent.Client)
		case f.DryRun:
			a.print("DRY_RUN: start %s in %s: %s", agent.Name, plain.Text(agent.Dir), plain.Text(agent.Command))
		case f.Adding:
			a.print("Added %s to workspace.", agent.Name)
		case agent.Resumed != "":
			a.print("Restored %s (%s) to its conversation, in pane %s.", agent.Name, agent.Client, agent.Pane)
		default:
			a.print("Started %s (%s) in pane %s.", agent.Name, agent.Client, agent.Pane)
		}
	}
	for _, remark := range result.Remarks() {
		a.remark("%s", remark)
	}
}
