package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"handoff/internal/config"
	"handoff/internal/delivery"
	"handoff/internal/fault"
	"handoff/internal/files"
	"handoff/internal/workspace"
)

func teamCommands(a *app) []*cobra.Command {
	return append(scoped(a, startCommand(a), runCommand(a), attachCommand(a), killCommand(a), claimCommand(a)), useCommand(a), launchCommand())
}

func acceptMailFlag(cmd *cobra.Command, accept *bool) {
	cmd.Flags().BoolVar(accept, "accept-mail", false, "let mail in where the client would hold it, as with permissions bypassed")
}

func sessionFlag(cmd *cobra.Command, name *string) {
	cmd.Flags().StringVarP(name, "session", "s", "", "the tmux session's `name` (default handoff-SCOPE)")
}

func startCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "start [[NAME=]CLIENT...]",
		Short: "Open a pane for each agent, and a control shell, in tmux",
		Long: `Open a pane for each agent, and a control shell, in a tmux session of the scope's own.
Agents that are running stay as they are, so running it again repairs what is missing.
With no agents named, it starts those that the scope had.`,
		Example: `  handoff start impl=claude audit=codex
  handoff start impl=claude audit='claude --model opus' --detach`,
	}
	var t workspace.Team
	sessionFlag(cmd, &t.Session)
	acceptMailFlag(cmd, &t.AcceptMail)
	cmd.Flags().StringVarP(&t.Dir, "dir", "d", ".", "the `directory` that the agents work in")
	cmd.Flags().BoolVar(&t.DryRun, "dry-run", false, "say what would be started, and start nothing")
	detach := cmd.Flags().Bool("detach", false, "do not attach to the session")
	asJSON := cmd.Flags().Bool("json", false, "print JSON, and do not attach")
	cmd.RunE = func(cmd *cobra.Command, args []string) (err error) {
		t.Dir = files.Real(t.Dir)
		t.Width, t.Height, _ = term.GetSize(int(a.out.Fd()))
		if t.Members, err = workspace.ParseMembers(args, t.Dir, t.AcceptMail); err != nil {
			return err
		}
		d, err := a.desk(t.Dir)
		if err != nil {
			return err
		}
		started, err := workspace.Start(cmd.Context(), d, t)
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(started)
		}
		return a.welcome(cmd.Context(), d, started, t.DryRun, *detach)
	}
	return cmd
}

// welcome says what start did and, on a terminal, attaches.
func (a *app) welcome(ctx context.Context, d *delivery.Desk, started workspace.Started, dryRun, detach bool) error {
	var notes []string
	for _, agent := range started.Agents {
		switch {
		case !agent.New:
			a.print("%s (%s) is already running.", agent.Name, agent.Client)
		case dryRun:
			a.print("Would start %s in %s: %s", agent.Name, agent.Dir, agent.Command)
		default:
			a.print("Started %s (%s) in pane %s.", agent.Name, agent.Client, agent.Pane)
		}
		for _, note := range agent.Notes {
			notes = append(notes, agent.Name+": "+note)
			a.remark("%s: %s.", agent.Name, note)
		}
	}
	if len(started.Agents) == 0 {
		a.remark("Scope %s has no agents yet: name them, as in `handoff start impl=claude audit=codex`.", started.Scope)
	}
	if stopped := d.Stopped(started.Scope); stopped != "" {
		a.remark("Mail will wait: %s.", stopped)
	}
	if dryRun {
		return nil
	}
	a.ensureCourier(d.Home)
	if detach || !isTerminal(a.in) || !isTerminal(a.out) {
		a.print("Scope %s is in the tmux session %s: see it with `handoff attach`.", started.Scope, started.Session)
		return nil
	}
	return workspace.Attach(ctx, d, started.Session, notes...)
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
			return fault.Refuse("run starts one agent").Try("put its arguments after --, or start several with `handoff start`")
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
		scope, err := workspace.Scope(d, m.Dir)
		if err != nil {
			return err
		}
		settings, err := config.Load(scope.Root)
		if err != nil {
			return err
		}
		if m.Name, err = workspace.Vacant(d.DB, scope.Name, m.Name, *force); err != nil {
			return err
		}
		l, err := workspace.Prepare(d.Office, settings, scope.Name, m)
		if err != nil {
			return err
		}
		for _, note := range l.Notes {
			a.remark("%s: %s.", m.Name, note)
		}
		l.Force = *force
		return l.Become(cmd.Context(), d.Office)
	}
	return cmd
}

// launchCommand is what a pane of start runs.
func launchCommand() *cobra.Command {
	return &cobra.Command{
		Use: "launch TICKET", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			l, err := workspace.TakeTicket(args[0])
			if err != nil {
				return err
			}
			o, err := delivery.Open(l.Home)
			if err != nil {
				return err
			}
			return l.Become(cmd.Context(), o)
		},
	}
}

func attachCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "attach", Short: "Show the team's tmux session", Example: "  handoff attach", Args: cobra.NoArgs}
	var session string
	sessionFlag(cmd, &session)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		d, err := a.desk(".")
		if err != nil {
			return err
		}
		return workspace.Attach(cmd.Context(), d, session)
	}
	return cmd
}

func killCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "kill", Short: "End the team's tmux session; names and mail are kept", Example: "  handoff kill --yes", Args: cobra.NoArgs,
	}
	var session string
	var yes bool
	sessionFlag(cmd, &session)
	dir := cmd.Flags().StringP("dir", "d", ".", "a `directory` of the project")
	cmd.Flags().BoolVar(&yes, "yes", false, "do not ask")
	cmd.Flags().BoolVarP(&yes, "force", "f", false, "the same as --yes")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		d, err := a.desk(*dir)
		if err != nil {
			return err
		}
		what, err := workspace.Kill(cmd.Context(), d, session, func(what string) error {
			if yes || a.agree("End %s?", what) {
				return nil
			}
			return fault.Refuse("%s were left running", what).Coded("E601").Try("add --yes to end them")
		})
		if err == nil {
			a.print("Ended %s. `handoff restore` brings the agents back, and `handoff start` starts them afresh.", what)
		}
		return err
	}
	return cmd
}

func claimCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "claim NAME",
		Short:   "Give a name to the session that calls it, or to the next one in this shell",
		Example: "  handoff claim audit",
		Args:    cobra.ExactArgs(1),
	}
	var accept bool
	acceptMailFlag(cmd, &accept)
	force := cmd.Flags().Bool("force", false, "take the name from a live agent")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		d, err := a.desk(".")
		if err != nil {
			return err
		}
		agent, err := workspace.Claim(cmd.Context(), d, args[0], files.Real("."), *force, accept)
		if err != nil {
			return err
		}
		a.ensureCourier(d.Home)
		if d.Client == nil {
			a.print("The next session with handoff's hooks that starts in this shell is %s.", agent.Address(""))
			return nil
		}
		briefing, err := delivery.Briefing(d.DB, agent)
		a.print("%s", briefing)
		return err
	}
	return cmd
}

func useCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "use SCOPE",
		Short:   "Choose the scope for this pane or session",
		Example: "  handoff use shop",
		Args:    cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			a.scope = args[0]
			d, err := a.desk(".")
			if err != nil {
				return err
			}
			scope, err := d.Use(args[0], ".")
			if err != nil {
				return err
			}
			a.print("This pane now uses the scope %s.", scope.Name)
			if d.Agent != nil && d.Agent.Scope != scope.Name {
				a.remark("You are the agent %s, whose scope comes first; `handoff claim NAME --scope %s` moves you.", d.Agent.Address(""), scope.Name)
			} else if set := os.Getenv("HANDOFF_SCOPE"); set != "" && set != scope.Name {
				a.remark("HANDOFF_SCOPE is %s here, and comes first.", set)
			}
			return nil
		},
	}
}
