package cli

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/brief/export"
	"handoff/internal/cli/compat"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/proc"
	"handoff/internal/storage/config"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/project"
	"handoff/internal/work/install"
	"handoff/internal/work/panemail"
)

func installCommands(a *app) []*cobra.Command {
	return []*cobra.Command{setupCommand(a), uninstallCommand(a), doctorCommand(a),
		oldCommand("pane-msg", compat.PaneMsg), oldCommand("pane-inbox-await", compat.PaneInboxAwait)}
}

// oldCommand is what a link of that name runs. It reads its own flags, and reports in its own words.
func oldCommand(name string, run func(context.Context, []string) int) *cobra.Command {
	return &cobra.Command{Use: name, Hidden: true, DisableFlagParsing: true, RunE: func(cmd *cobra.Command, args []string) error {
		if exit := run(cmd.Context(), args); exit != 0 {
			return fault.Silent(exit)
		}
		return nil
	}}
}

func machine() (m install.Machine, err error) {
	m.Env, m.OldNames = os.Environ(), compat.Names()
	if m.Home, err = teamHome(); err != nil {
		return m, err
	}
	if !filepath.IsAbs(m.Env.Get("HOME")) {
		return m, fault.Refuse("HOME is not set, so the clients' settings cannot be found").WithHint("set HOME")
	}
	m.Handoff, err = proc.Self()
	return m, err
}

func setupCommand(a *app) *cobra.Command {
	var (
		ask  consent
		o    install.Options
		only []string
	)
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Add hooks, skills and the MCP server to your clients",
		Long: "Find the installed clients, show a plan, and add what lets a session that you start by hand `claim` a name.\n" +
			"Settings are edited in place, and `handoff uninstall` gives them back as they were.",
		Example: "  handoff setup --dry-run\n  handoff setup --yes --service --compat\n  handoff setup --only skills --client claude",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&only, "only", nil, "install only these `parts`: "+install.JoinParts(install.AllParts(), ", "))
	flags.StringSliceVar(&o.Clients, "client", nil, "set up these `clients`, found or not: "+strings.Join(install.ClientNames(), ", "))
	asService := flags.Bool("service", false, "also have launchd or systemd keep the courier running")
	withCompat := flags.Bool("compat", false, "also link the old tools' command names into ~/.local/bin")
	noKeys := flags.Bool("no-keybindings", false, "leave the Alt keys out of tmux.conf")
	noClipboard := flags.Bool("no-clipboard", false, "leave copying to the clipboard out of tmux.conf")
	noLabels := flags.Bool("no-pane-labels", false, "leave the labels on pane borders out of tmux.conf")
	ask.flags(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		if o.Parts, err = chosenParts(only, *asService, *withCompat); err != nil {
			return err
		}
		if flags.Changed("only") && len(only) == 0 || flags.Changed("client") && len(o.Clients) == 0 {
			return fault.Refuse("--only and --client each need a name").WithHint("leave the flag out to get them all")
		}
		own, err := config.Load("")
		if err != nil {
			return err
		}
		o.Tmux = own.Tmux
		o.Tmux.Keybindings, o.Tmux.Clipboard, o.Tmux.PaneLabels = o.Tmux.Keybindings && !*noKeys, o.Tmux.Clipboard && !*noClipboard, o.Tmux.PaneLabels && !*noLabels
		return a.setup(cmd.Context(), o, ask)
	}
	return cmd
}

func chosenParts(only []string, service, links bool) (parts []install.Part, err error) {
	for _, name := range only {
		if parts = append(parts, install.Part(name)); !slices.Contains(install.AllParts(), install.Part(name)) {
			return nil, fault.Refuse("--only: there is no part %q", name).WithHint("choose from %s", install.JoinParts(install.AllParts(), ", "))
		}
	}
	if len(only) == 0 {
		parts = install.DefaultParts()
	}
	if service {
		parts = append(parts, install.Service)
	}
	if links {
		parts = append(parts, install.Compat)
	}
	return parts, nil
}

func (a *app) setup(ctx context.Context, o install.Options, ask consent) error {
	m, err := machine()
	if err != nil {
		return err
	}
	plan, err := m.Setup(o)
	if err != nil {
		return err
	}
	var old panemail.OldMail
	if slices.Contains(o.Parts, install.Mail) {
		old = panemail.FindOldMail(m.Home, m.Env, project.Root("."))
		plan.Imports, plan.Notes = old.Len(), append(plan.Notes, old.Warnings...)
	}
	if err := ask.given(a, plan); err != nil {
		return err
	}
	work := plan.HasChanges()
	if !ask.dryRun {
		err = errors.Join(plan.Apply(ctx), a.importMail(ctx, old))
	}
	if plan.Leftovers = m.Leftovers(ctx); ask.asJSON {
		return errors.Join(err, a.printJSON(plan))
	}
	switch {
	case err != nil:
	case !work:
		a.print("Everything is set up already.")
	case ask.dryRun:
		a.remark("This was a dry run: nothing was changed.")
	case slices.Equal(o.Parts, []install.Part{install.Skills}):
		a.remark("Done. New sessions have the skills: try /handoff, which is $handoff in Codex.")
	case !slices.Contains(o.Parts, install.Hooks):
		a.remark("Done.")
	default:
		a.remark("Done. In a new session, tell the agent to run `handoff claim NAME`. `handoff doctor` checks it all.")
	}
	for _, note := range plan.Notes {
		a.remark("%s", plain.Text(note))
	}
	printFindings(a.err, plan.Leftovers)
	return err
}

func (a *app) importMail(ctx context.Context, old panemail.OldMail) error {
	if old.Len() == 0 {
		return nil
	}
	d, err := a.desk(".")
	if err != nil {
		return err
	}
	return old.Import(ctx, d.Service)
}

func uninstallCommand(a *app) *cobra.Command {
	var ask consent
	cmd := &cobra.Command{
		Use:     "uninstall",
		Short:   "Undo setup, and keep mail and decisions",
		Long:    "Give back each file as setup found it or, if you have edited it since, take out only our entries. The courier and every `watch` are stopped.",
		Example: "  handoff uninstall --dry-run\n  handoff uninstall --yes",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			m, err := machine()
			if err != nil {
				return err
			}
			plan, err := m.Uninstall()
			if err != nil {
				return err
			}
			plan.Watchers = export.WatchedRoots(m.Home, project.Root("."))
			if err := ask.given(a, plan); err != nil {
				return err
			}
			if !ask.dryRun {
				err = plan.Apply(cmd.Context())
				_, stopErr := daemon.Stop(cmd.Context(), m.Home)
				err = errors.Join(err, stopErr, export.StopWatchers(cmd.Context(), plan.Watchers), m.UnbindKeys(cmd.Context()))
			}
			switch {
			case ask.asJSON:
				return errors.Join(err, a.printJSON(plan))
			case err != nil:
			case !plan.HasChanges():
				a.print("There is nothing to undo.")
			case ask.dryRun:
				a.remark("This was a dry run: nothing was changed.")
			default:
				a.remark("Done. Mail stays in %s and %s, and decisions in your repositories.", tilde(m.Home.Dir), tilde(m.Home.Drop))
				a.remark("A session that is still open keeps its hooks until you end it. You can now delete %s.", tilde(m.Handoff))
			}
			return err
		},
	}
	ask.flags(cmd)
	return cmd
}
