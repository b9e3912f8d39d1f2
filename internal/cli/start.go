package cli

import (
	"cmp"
	"context"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"handoff/internal/core/delivery"
	"handoff/internal/core/lane"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/work/workspace"
)

func teamCommands(a *app) []*cobra.Command {
	return append(scoped(a, startCommand(a), runCommand(a), addCommand(a), removeCommand(a), attachCommand(a), killCommand(a), endCommand(a), restoreCommand(a), claimCommand(a)),
		useCommand(a), launchCommand(), beginPaneCommand(a))
}

func acceptMailFlag(cmd *cobra.Command, accept *bool) {
	cmd.Flags().BoolVar(accept, "accept-mail", false, "let mail in where the client would hold it, as with permissions bypassed")
}

func sessionFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVarP(name, "session", "s", "", "the tmux session's `name` (default handoff-SCOPE)")
}

// starting is what start, add and restore share.
type starting struct {
	workspace.StartOptions
	detach, json bool
	movedFrom    string
}

func (s *starting) flags(cmd *cobra.Command) {
	f := cmd.Flags()
	sessionFlag(cmd, &s.Session)
	acceptMailFlag(cmd, &s.AcceptMail)
	f.StringVarP(&s.Dir, "dir", "d", ".", "the project's `directory`, in which new agents work")
	f.BoolVar(&s.DryRun, "dry-run", false, "say what would be done, and do nothing (also DRY_RUN=1)")
	f.BoolVar(&s.json, "json", false, "print JSON, and do not attach")
	if !s.Restoring {
		f.BoolVar(&s.Worktrees, "worktrees", false, "give each agent a lane: the worktree REPO_NAME, on the branch NAME")
	}
	if !s.Adding {
		f.BoolVar(&s.detach, "detach", false, "do not attach to the session")
		f.BoolVar(&s.NoConfig, "no-config", false, "do not load the tmux settings that setup wrote")
	}
}

func (s *starting) run(ctx context.Context, a *app, args []string) (err error) {
	s.Dir, s.DryRun, s.Output = files.Real(s.Dir), s.DryRun || os.Getenv("DRY_RUN") == "1", a.err
	s.Width, s.Height, _ = term.GetSize(int(a.out.Fd()))
	s.Attended, s.Elsewhere = s.attaches(a), s.elsewhere(a)
	start := workspace.Start
	if s.Restoring {
		start = func(ctx context.Context, d *delivery.Request, t workspace.StartOptions) (workspace.StartResult, error) {
			if s.movedFrom != "" {
				if err := workspace.Adopt(ctx, d, s.movedFrom, t); err != nil {
					return workspace.StartResult{}, err
				}
			}
			return workspace.Restore(ctx, d, args, t)
		}
	} else if s.Members, err = workspace.ParseMembers(args, s.Dir, s.AcceptMail); err != nil {
		return err
	}
	d, err := a.desk(s.Dir)
	if err != nil {
		return err
	}
	untrusted, err := a.offerTrust(d, s.Dir, !s.DryRun && !s.json)
	if err != nil {
		return err
	}
	started, err := start(ctx, d, s.StartOptions)
	if err != nil {
		return err
	}
	if untrusted != "" {
		started.Notes = append(started.Notes, untrusted)
	}
	var failed []string
	for _, agent := range started.Agents {
		if agent.Failure != "" {
			failed = append(failed, agent.Name)
		}
	}
	if s.json {
		err = a.printJSON(started)
	} else {
		s.print(a, started)
	}
	if !s.DryRun {
		a.ensureCourier(d.Home)
	}
	switch {
	case failed != nil && !s.Restoring:
		return fault.Refuse("not started: %s", strings.Join(failed, ", ")).WithHint("mend that and run the command again, or forget the agent with `handoff remove %s`", failed[0])
	case failed != nil:
		return fault.Refuse("not restored: %s", strings.Join(failed, ", ")).WithHint("mend that, and run `handoff restore` again")
	case s.json || s.DryRun || s.Adding || started.Session == "":
		return err
	case s.Restoring && !slices.ContainsFunc(started.Agents, func(a workspace.StartedAgent) bool { return a.Pane != "" }):
		return nil // they all run in terminals of their own, so no session was opened
	case !s.Attended:
		a.print("Scope %s is in the tmux session %s: see it with `%s`.", started.Scope, started.Session, s.wayIn(started))
		return nil
	case started.Shown:
		return workspace.Attach(ctx, d, started.Session)
	}
	return workspace.Attach(ctx, d, started.Session, started.Remarks()...)
}

// attaches reports whether the command ends by showing the session.
func (s *starting) attaches(a *app) bool {
	if s.json || s.detach || s.Adding {
		return false
	}
	return isTerminal(a.in) && isTerminal(a.out)
}

// elsewhere reports whether the caller's directory may not lead to the scope.
func (s *starting) elsewhere(a *app) bool { return s.Dir != files.Real(".") || a.scope != "" }

// wayIn is the command that attaches. It names the session where the caller's directory would not lead to it.
func (s *starting) wayIn(started workspace.StartResult) string {
	if !s.Elsewhere {
		return "handoff attach"
	}
	return plain.Shell("handoff", "attach", "--session", started.Session)
}

func (s *starting) print(a *app, started workspace.StartResult) {
	for _, l := range started.Lanes {
		if s.DryRun {
			for _, step := range l.Steps {
				a.print("DRY_RUN: %s", plain.Text(step))
			}
		} else if l.New {
			a.print("Made the lane %s in %s, on the branch %s.", l.Name, plain.Text(l.Dir), l.Branch)
		}
	}
	for _, agent := range started.Agents {
		switch {
		case agent.Failure != "":
		case !agent.New:
			a.print("%s (%s) is already running.", agent.Name, agent.Client)
		case s.DryRun:
			a.print("DRY_RUN: start %s in %s: %s", agent.Name, plain.Text(agent.Dir), plain.Text(agent.Command))
		case s.Adding:
			a.print("Added %s to workspace.", agent.Name)
		case agent.Resumed != "":
			a.print("Restored %s (%s) to its conversation, in pane %s.", agent.Name, agent.Client, agent.Pane)
		default:
			a.print("Started %s (%s) in pane %s.", agent.Name, agent.Client, agent.Pane)
		}
	}
	for _, remark := range started.Remarks() {
		a.remark("%s", remark)
	}
}

func startCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "start [[NAME=]CLIENT...]",
		Short: "Open a pane for each agent, and a control shell",
		Long: `Open a pane for each agent, and a control shell, in a tmux session of the scope's own.
In iTerm2, outside tmux, it splits your window instead.
Agents that are running stay as they are, so running it again repairs what is missing.
With no agents named, it starts those that the scope had.`,
		Example: `  handoff start impl=claude audit=codex
  handoff start impl=claude audit='claude --model opus' --detach
  handoff start api=claude web=codex --worktrees
  handoff start --project shop`,
	}
	s := &starting{}
	s.flags(cmd)
	project := cmd.Flags().String("project", "", "start the project of this `name` in ~/.claude/panes.conf ('' for the first)")
	cmd.MarkFlagsMutuallyExclusive("project", "dir")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if cmd.Flags().Changed("project") {
			p, err := lane.FindProject(os.Environ(), *project)
			if err != nil {
				return err
			}
			for _, warning := range p.Warnings {
				a.remark("%s", plain.Text(warning))
			}
			s.Project, s.Dir, s.Session = &p, p.Dir, cmp.Or(s.Session, p.Session)
		}
		return s.run(cmd.Context(), a, args)
	}
	return cmd
}

func addCommand(a *app) *cobra.Command {
	s := &starting{StartOptions: workspace.StartOptions{Adding: true}}
	cmd := &cobra.Command{
		Use:   "add [NAME=]CLIENT...",
		Short: "Add an agent to the running team",
		Example: `  handoff add docs=gemini
  handoff add api=claude --worktrees`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error { return s.run(cmd.Context(), a, args) },
	}
	s.flags(cmd)
	return cmd
}

func restoreCommand(a *app) *cobra.Command {
	s := &starting{StartOptions: workspace.StartOptions{Restoring: true}}
	cmd := &cobra.Command{
		Use:   "restore [NAME...]",
		Short: "Bring the agents back to their panes, lanes and conversations",
		Long: `After a reboot, a dead terminal or kill, start the scope's agents again, each in its lane, its last conversation and its permission mode.
Waiting mail is then delivered. Agents that are running stay as they are.`,
		Example: "  handoff restore",
		RunE:    func(cmd *cobra.Command, args []string) error { return s.run(cmd.Context(), a, args) },
	}
	s.flags(cmd)
	cmd.Flags().StringVar(&s.movedFrom, "moved-from", "", "take the team of the project that was at this `path`, if the move was not noticed")
	return cmd
}

func removeCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "remove NAME",
		Short: "End an agent, and close its pane and its lane",
		Long: `End an agent, and close its pane and the lane of its name. Its mail is kept.
It refuses while the agent is in a turn, its lane holds work that is not merged, or another process lives there.`,
		Example: `  handoff remove docs
  handoff remove api --force`,
		Args: cobra.ExactArgs(1),
	}
	var how workspace.RemoveOptions
	cmd.Flags().BoolVarP(&how.Force, "force", "f", false, "save its lane's work, and remove it anyway")
	cmd.Flags().BoolVar(&how.KeepLane, "keep-lane", false, "leave its lane as it is")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return a.atDesk(cmd, func(ctx context.Context, d *delivery.Request, args []string) error {
		removed, err := workspace.Remove(ctx, d, args[0], how)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printJSON(removed)
		}
		a.print("Removed %s from workspace.", removed.Name)
		if removed.Lane != nil {
			a.printClosed(*removed.Lane, false)
		}
		if removed.Unread > 0 {
			a.remark("Its unread mail (%d) is kept for the next agent of that name: see `handoff inbox %s --peek`.", removed.Unread, removed.Name)
		}
		return nil
	})
}

func runCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "run [NAME=]CLIENT [-- ARGS...]",
		Short: "Run one agent in this terminal",
		Example: `  handoff run impl=claude
  handoff run audit=codex -- --model gpt-5`,
		Args: cobra.MinimumNArgs(1),
	}
	var accept bool
	acceptMailFlag(cmd, &accept)
	dir := cmd.Flags().StringP("dir", "d", ".", "the `directory` that the agent works in")
	force := cmd.Flags().Bool("force", false, "take the name from a live agent")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 1 && cmd.ArgsLenAtDash() != 1 {
			return fault.Refuse("run starts one agent").WithHint("put its arguments after --, or start several with `handoff start`")
		}
		members, err := workspace.ParseMembers(args[:1], files.Real(*dir), accept)
		if err != nil {
			return err
		}
		m := members[0]
		m.Args = append(m.Args, args[1:]...)
		d, err := a.desk(m.Dir)
		if err != nil {
			return err
		}
		l, err := workspace.PrepareInScope(d, m, *force)
		if err != nil {
			return err
		}
		for _, note := range l.Notes {
			a.remark("%s: %s.", m.Name, note)
		}
		return l.Exec(cmd.Context(), d.Service)
	}
	return cmd
}

// beginPaneCommand is the first program in each pane that we open.
func beginPaneCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use: workspace.PaneCommand + " PIPE [PROGRAM...]", Hidden: true, DisableFlagParsing: true, Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error { return workspace.BeginPane(args[0], args[1:], a.err) },
	}
}

// launchCommand is what a pane of start runs.
func launchCommand() *cobra.Command {
	return &cobra.Command{
		Use: "launch TICKET", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			l, err := workspace.TakeSavedLaunch(args[0])
			if err != nil {
				return err
			}
			o, err := delivery.Open(l.Home)
			if err != nil {
				return err
			}
			return l.Exec(cmd.Context(), o)
		},
	}
}

func attachCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "attach [NAME]", Short: "Show the team's tmux session, or one agent's pane in it",
		Example: "  handoff attach\n  handoff attach impl", Args: cobra.MaximumNArgs(1),
	}
	var session string
	sessionFlag(cmd, &session)
	return a.atDesk(cmd, func(ctx context.Context, d *delivery.Request, args []string) error {
		if len(args) == 1 {
			return workspace.AttachTo(ctx, d, session, args[0])
		}
		return workspace.Attach(ctx, d, session)
	})
}

func killCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "kill", Short: "End the team's panes; names and mail are kept", Example: "  handoff kill --yes", Args: cobra.NoArgs,
	}
	var session string
	var yes bool
	sessionFlag(cmd, &session)
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask")
	cmd.Flags().BoolVarP(&yes, "force", "f", false, "the same as --yes")
	return a.atDesk(cmd, func(ctx context.Context, d *delivery.Request, _ []string) error {
		killed, err := workspace.Kill(ctx, d, session, func(what string) error {
			if yes || a.agree("End %s?", what) {
				return nil
			}
			return fault.Refuse("%s were left running", what).Coded("E601").WithHint("add --yes to end them")
		})
		if err != nil {
			return err
		}
		a.print("Ended %s. `handoff restore` brings the agents back, and `handoff start` starts them afresh.", killed.What)
		if len(killed.Elsewhere) > 0 {
			a.remark("Still running, in other panes: %s. `handoff remove NAME` ends one.", strings.Join(killed.Elsewhere, ", "))
		}
		return nil
	})
}
