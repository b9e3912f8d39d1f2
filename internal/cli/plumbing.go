package cli

import (
	"encoding/json"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/cli/demo"
	"handoff/internal/client/standin"
	"handoff/internal/courier"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/home"
)

func plumbingCommands(a *app) []*cobra.Command {
	return []*cobra.Command{trustCommand(a), repairCommand(a), demoCommand(a), courierCommand(a), hookCommand(), standInCommand()}
}

func repairCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair",
		Short: "Keep a damaged store aside, and go on with all that can be read of it",
		Long: `Check the whole store. If it is damaged, keep its files under damaged/ beside it, and put in its place a new one with every
record that can still be read. A sound store is left as it is.

You are told in each team what was saved, and so is the sender of each waiting message whose text was lost. A message whose
whole record was lost leaves no trace. If SQLite's list of tables is gone, nothing is saved, but "sqlite3 FILE .recover" may
find text in the copy. The store of a newer handoff is left for that one to repair.`,
		Example: "  handoff repair",
		Args:    cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		h, err := home.Find()
		if err != nil {
			return err
		}
		r, err := courier.Repair(cmd.Context(), h)
		if err != nil {
			return err
		}
		if r.Damaged {
			a.ensureCourier(h)
		}
		if *asJSON {
			return a.printJSON(r)
		}
		a.print("%s", r)
		return nil
	}
	return cmd
}

func demoCommand(a *app) *cobra.Command {
	return &cobra.Command{
		Use:     "demo",
		Short:   "Watch stand-in agents work, review and merge a plan, with no account",
		Example: "  handoff demo",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := op.CheckUnix(); err != nil {
				return err
			}
			return demo.Run(cmd.Context(), a.out, isTerminal(a.in) && isTerminal(a.out))
		},
	}
}

// hookCommand only has a help page: main runs a real hook before it builds the command tree.
func hookCommand() *cobra.Command {
	return &cobra.Command{
		Use:     "hook CLIENT [EVENT]",
		Short:   "What a client's hooks run; reads the event on standard input",
		Example: "  handoff hook claude",
		RunE:    func(cmd *cobra.Command, _ []string) error { return cmd.Help() },
	}
}

// standInCommand runs the scripted client that the demo and the tests use.
func standInCommand() *cobra.Command {
	var o standin.Options
	cmd := &cobra.Command{Use: standin.Name, Hidden: true, Args: cobra.NoArgs}
	cmd.Flags().StringVar(&o.Dir, "dir", ".", "where its transcripts go")
	cmd.Flags().StringVar(&o.Resume, "resume", "", "the session to go on with")
	cmd.Flags().StringVar(&o.Prompt, "prompt", "", "its first prompt")
	cmd.Flags().DurationVar(&o.Pace, "pace", 0, "a pause before each reply")
	cmd.Flags().DurationVar(&o.DeafFor, "deaf-for", 0, "how long it drops Enter after a paste")
	cmd.Flags().StringVar(&o.Lose, "lose", "", "a file whose appearing makes it discard a hook's output")
	rules := cmd.Flags().String("rules", "", "a JSON file that scripts its model")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *rules != "" {
			data, err := os.ReadFile(*rules)
			if err != nil {
				return fault.Refuse("--rules: %w", err)
			}
			if err := json.Unmarshal(data, &o.Rules); err != nil {
				return fault.Refuse("--rules: %w", err)
			}
		}
		return standin.Run(cmd.Context(), o)
	}
	return cmd
}
