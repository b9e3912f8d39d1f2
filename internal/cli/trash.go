package cli

import (
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/core/lane"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/trash"
)

func trashCommand(a *app) *cobra.Command {
	cmd := trashListCommand(a)
	cmd.Use, cmd.Short = "trash", "List, restore or empty what handoff has set aside"
	cmd.Long = `When handoff removes a worktree, it deletes only what is in git or provably a cache. The rest lies in a private trash
until you restore it or empty the trash. Without a subcommand, this lists the entries.`
	cmd.Example = "  handoff trash\n  handoff trash restore 20260131-094500-k3fq\n  handoff trash empty"
	list := cmd.RunE
	cmd.Args = cobra.ArbitraryArgs
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			return needsSubcommand(cmd, args)
		}
		return list(cmd, args)
	}
	cmd.AddCommand(trashListCommand(a), trashRestoreCommand(a), trashEmptyCommand(a))
	return cmd
}

func trashListCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the entries, oldest first", Example: "  handoff trash list --json", Args: cobra.NoArgs}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		list, err := op.Run(cmd.Context(), a.here(), op.ListTrash, op.None{})
		if err != nil {
			return err
		}
		entries := list.Entries
		if *asJSON {
			return a.printJSON(entries)
		}
		for _, e := range entries {
			a.say("%s  %s ago, %s: %s (%s)\n  %s", e.ID, plain.Age(time.Since(e.Time)), trash.Size(e.Bytes), e.Why, e.From, lane.Abbreviate(e.Names))
		}
		if len(entries) == 0 {
			a.remark("The trash is empty.")
		} else {
			a.remark("%s in %s. `%s` brings an entry back.", trash.Size(trash.Total(entries)), plain.Text(list.Dir), trash.RestoreCommand("ID"))
		}
		return nil
	}
	return cmd
}

func trashRestoreCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "restore ID",
		Short: "Move an entry's files back, overwriting nothing",
		Long: `Move an entry's files back to where they were. A file whose place is taken stays in the trash, and the exit code is 1.
To have them in a lane again, add the lane first. The start of an id is enough.

Submodule repositories and staged versions go back to the lane's git directory, or else to a folder restored-git-ID.`,
		Example: "  handoff trash restore 20260131-094500-k3fq --to ~/rescued",
		Args:    cobra.ExactArgs(1),
	}
	to := cmd.Flags().String("to", "", "put the files in this `folder` instead")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if *to != "" {
			*to = files.Real(*to)
		}
		done, err := op.Run(cmd.Context(), a.here(), op.RestoreFromTrash, op.TrashRestoreOptions{ID: args[0], To: *to})
		if err != nil {
			return err
		}
		if !*asJSON {
			a.printRestored(done)
		} else if err := a.printJSON(done); err != nil {
			return err
		}
		if len(done.InTheWay) > 0 {
			return fault.Refuse("these stay in the trash, since other files have their place: %s", lane.Abbreviate(done.InTheWay)).
				WithHint("put them elsewhere with `%s --to DIR`", trash.RestoreCommand(done.ID))
		}
		return nil
	}
	return cmd
}

func (a *app) printRestored(r trash.RestoreResult) {
	if len(r.Restored) > 0 {
		a.say("Restored to %s: %s", r.To, lane.Abbreviate(r.Restored))
	}
	if r.GitTo != "" {
		a.say("What lay in its git directory is in %s.", r.GitTo)
	}
}

func trashEmptyCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "empty [ID...]",
		Short:   "Delete all entries, or the named ones, for good",
		Long:    "Delete all entries, or the named ones, for good. It asks first, and no agent may run it.",
		Example: "  handoff trash empty",
	}
	yes := cmd.Flags().BoolP("yes", "y", false, "do not ask")
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		entries, err := op.Run(cmd.Context(), a.here(), op.PickTrash, ids)
		if err != nil {
			return err
		}
		if len(entries) == 0 {
			a.print("The trash is empty.")
			return nil
		}
		what := plain.Count(len(entries), "entry") + " (" + trash.Size(trash.Total(entries)) + ")"
		if !*yes && !a.agree("Delete %s for good?", what) {
			return fault.Refuse("nothing was deleted").WithHint("to delete %s for good, answer yes at a terminal or add --yes", what)
		}
		if _, err := op.Run(cmd.Context(), a.here(), op.EmptyTrash, entries); err != nil {
			return err
		}
		a.print("Deleted %s.", what)
		return nil
	}
	return cmd
}
