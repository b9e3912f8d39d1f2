package cli

import (
	"context"
	"errors"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/cli/compat"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/config"
	"handoff/internal/storage/home"
	"handoff/internal/work/install"
)

func installCommands(a *app) []*cobra.Command {
	return []*cobra.Command{
		setupCommand(a), uninstallCommand(a), doctorCommand(a),
		oldCommand("pane-msg", compat.PaneMsg), oldCommand("pane-inbox-await", compat.PaneInboxAwait),
	}
}

// oldCommand is what a link of that name runs. It reads its own flags, and reports in its own words.
func oldCommand(name string, run func(context.Context, []string) int) *cobra.Command {
	return &cobra.Command{
		Use:                name,
		Hidden:             true,
		DisableFlagParsing: true,
		RunE: func(cmd *cobra.Command, args []string) error {
			if exit := run(cmd.Context(), args); exit != 0 {
				return fault.Silent(exit)
			}
			return nil
		},
	}
}

// setupFlags are the flags that choose what setup installs.
type setupFlags struct {
	only, clients                 []string
	withService, withCompat       bool
	noKeys, noClipboard, noLabels bool
}

func (f *setupFlags) add(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.only, "only", nil, "install only these `parts`: "+install.JoinParts(install.AllParts(), ", "))
	flags.StringSliceVar(&f.clients, "client", nil, "set up these `clients`, found or not: "+strings.Join(install.ClientNames(), ", "))
	flags.BoolVar(&f.withService, "service", false, "also have launchd or systemd keep the courier running")
	flags.BoolVar(&f.withCompat, "compat", false, "also link the old tools' command names into ~/.local/bin")
	flags.BoolVar(&f.noKeys, "no-keybindings", false, "leave the Alt keys out of tmux.conf")
	flags.BoolVar(&f.noClipboard, "no-clipboard", false, "leave copying to the clipboard out of tmux.conf")
	flags.BoolVar(&f.noLabels, "no-pane-labels", false, "leave the labels on pane borders out of tmux.conf")
}

// options lays the flags over the user's settings.
func (f *setupFlags) options(cmd *cobra.Command) (install.Options, error) {
	parts, err := install.ParseParts(f.only)
	if err != nil {
		return install.Options{}, err
	}
	if f.withService {
		parts = append(parts, install.Service)
	}
	if f.withCompat {
		parts = append(parts, install.Compat)
	}
	emptyOnly := cmd.Flags().Changed("only") && len(f.only) == 0
	emptyClient := cmd.Flags().Changed("client") && len(f.clients) == 0
	if emptyOnly || emptyClient {
		return install.Options{}, fault.Refuse("--only and --client each need a name").WithHint("leave the flag out to get them all")
	}
	settings, err := config.Load(home.OrNone(os.Getenv), "")
	if err != nil {
		return install.Options{}, err
	}
	options := install.Options{Parts: parts, Clients: f.clients, Tmux: settings.Tmux}
	options.Tmux.Keybindings = options.Tmux.Keybindings && !f.noKeys
	options.Tmux.Clipboard = options.Tmux.Clipboard && !f.noClipboard
	options.Tmux.PaneLabels = options.Tmux.PaneLabels && !f.noLabels
	return options, nil
}

func setupCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "setup",
		Short: "Add hooks, skills and the MCP server to your clients",
		Long: `Find the installed clients, show a plan, and add what lets a session that you start by hand "claim" a name.
Settings are edited in place, and "handoff uninstall" gives them back as they were.

Comments, order, indentation, line endings, the mode, the owner and symbolic links are kept; a hard link is not. A skill,
hook, link or MCP server that you wrote or edited stays, and the plan says so. A second run changes nothing, and a run from
another copy of handoff points the entries at that copy. If it is interrupted, the next setup or uninstall completes it.

No file is changed if one does not parse, is not UTF-8, is read-only or is too large; --client can leave that client out.
A sudo that has kept your HOME is refused.

--service installs the systemd user unit handoff-courier.service, or the launchd agent local.agent-mail.courier, whose label
avoids our name because Pane Handoff's installer deletes every agent that has it. It matters only for mail that comes after
a reboot from a file or another machine. With systemd, also run "loginctl enable-linger".`,
		Example: "  handoff setup --dry-run\n  handoff setup --yes --service --compat\n  handoff setup --only skills --client claude",
		Args:    cobra.NoArgs,
	}
	var choice setupFlags
	var flags planFlags
	choice.add(cmd)
	flags.add(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := choice.options(cmd)
		if err != nil {
			return err
		}
		return a.setup(cmd.Context(), options, flags)
	}
	return cmd
}

func (a *app) setup(ctx context.Context, options install.Options, flags planFlags) error {
	plan, err := op.Run(ctx, a.here(), op.PlanSetup, op.SetupInput{Options: options, OldNames: compat.Names()})
	if err != nil {
		return err
	}
	if err := a.confirmPlan(plan, flags); err != nil {
		return err
	}
	outcome := setupOutcome(options.Parts)
	hadChanges := plan.HasChanges()
	// One failure stops nothing else, and the notes and leftovers are printed all the same.
	var failure error
	if !flags.dryRun {
		_, failure = op.Run(ctx, a.here(), op.ApplySetup, plan)
		if plan.Imports > 0 {
			_, importErr := op.Run(ctx, a.here(), op.ImportOldMail, plan.OldMail)
			failure = errors.Join(failure, importErr)
		}
	}
	if plan.Leftovers, err = op.Run(ctx, a.here(), op.FindLeftovers, compat.Names()); err != nil {
		return errors.Join(failure, err)
	}
	if flags.asJSON {
		return errors.Join(failure, a.printJSON(plan))
	}
	switch {
	case failure != nil:
	case !hadChanges:
		a.print("Everything is set up already.")
	case flags.dryRun:
		a.remark("This was a dry run: nothing was changed.")
	default:
		a.remark("%s", outcome)
	}
	for _, note := range plan.Notes {
		a.remark("%s", plain.Text(note))
	}
	printFindings(a.err, plan.Leftovers)
	return failure
}

// setupOutcome says what to try after a setup of these parts.
func setupOutcome(parts []install.Part) string {
	switch {
	case slices.Equal(parts, []install.Part{install.Skills}):
		return "Done. New sessions have the skills: try /handoff, which is $handoff in Codex."
	case slices.Contains(parts, install.Hooks):
		return "Done. Check it with `handoff doctor`. Then, in a repository, try `handoff do TEXT` or `handoff start NAME=CLIENT`.\n" +
			"To name a session that you open yourself, tell its agent to run `handoff claim NAME`."
	}
	return "Done."
}

func uninstallCommand(a *app) *cobra.Command {
	var flags planFlags
	cmd := &cobra.Command{
		Use:   "uninstall",
		Short: "Undo setup, and keep mail and decisions",
		Long: `Give back each file as setup found it or, if you have edited it since, take out only our entries. The courier and every "watch" are stopped,
and a run of tasks is paused.

The record of what setup did is setup.json in HANDOFF_HOME. Without it, our entries are known by their text, so a permission
rule of yours that equals one of ours goes too. If you only delete the program, its hooks do nothing.`,
		Example: "  handoff uninstall --dry-run\n  handoff uninstall --yes",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.uninstall(cmd.Context(), flags) },
	}
	flags.add(cmd)
	return cmd
}

func (a *app) uninstall(ctx context.Context, flags planFlags) error {
	plan, err := op.Run(ctx, a.here(), op.PlanUninstall, compat.Names())
	if err != nil {
		return err
	}
	if err := a.confirmPlan(plan, flags); err != nil {
		return err
	}
	var failure error
	if !flags.dryRun {
		_, failure = op.Run(ctx, a.here(), op.ApplyUninstall, plan)
	}
	switch {
	case flags.asJSON:
		return errors.Join(failure, a.printJSON(plan))
	case failure != nil:
		return failure
	case !plan.HasChanges():
		a.print("There is nothing to undo.")
	case flags.dryRun:
		a.remark("This was a dry run: nothing was changed.")
	default:
		m := plan.Machine
		a.remark("Done. Mail stays in %s and %s, and decisions in your repositories.", tilde(m.Home.Dir), tilde(m.Home.Drop))
		for _, root := range plan.Runs {
			a.remark("The tasks in %s keep their lanes and agents. There, `handoff end` ends the agents, and `handoff do` goes on.", plain.Text(tilde(root)))
		}
		lastStep := "delete " + tilde(m.Handoff)
		if packages := m.NpmPackages(); len(packages) > 0 {
			lastStep = "run `npm uninstall -g " + strings.Join(packages, " ") + "`"
		}
		a.remark("A session that is still open keeps its hooks until you end it. You can now %s.", lastStep)
	}
	return nil
}
