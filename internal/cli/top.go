package cli

import (
	"os"
	"strconv"

	"github.com/spf13/cobra"

	"handoff/internal/cli/dashboard"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
)

func topCommands(a *app) []*cobra.Command {
	cmd := &cobra.Command{
		Use:   "top",
		Short: "Watch every team live: who is on what, who is stuck, and the mail",
		Long: `Watch every team live. Those who need you come first; ? lists the keys.
Without a terminal, the picture is printed once.

First come agents that are blocked by a dialog, wait for you, are at a usage limit, hold stale mail, or have gone with work
waiting. Tasks stand above the agents, at most 100 of each open state, and stay for a day after they end.

GIT is commits ahead of and behind the integration branch, and "!" there is a predicted conflict, which can take a minute
or more to show. CTX is the context in use. MAIL is unread messages, with "!" if some are stale. Empty columns are left out.

- Anywhere: arrows, j, k, g and G select; Tab goes between the lists; Enter jumps to the pane or opens the thread; q goes back.
- On an agent: s sends a note (Tab makes it a task or a question); t opens its latest thread and marks your mail in it
  read; h and r halt and resume its team; n replaces it with a fresh session, after asking.
- On a task: d shows its diff (the first 20,000 lines) and t its history; a approves and x rejects; r retries and c cancels;
  s answers its agent's question. An approval is refused if the worker has handed back again since.`,
		Example: `  handoff top
  handoff top --scope shop --json`,
		Args: cobra.NoArgs,
	}
	asJSON := cmd.Flags().Bool("json", false, "print JSON, once")
	cmd.Flags().StringVar(&a.scope, "scope", "", "show only the team of this `name`")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if a.here().Spool() != "" {
			return fault.Refuse("top is for a person, and cannot run in a sandbox").WithHint("run `handoff status`")
		}
		caller, err := op.Run(cmd.Context(), a.here(), op.WhoAmI, op.None{})
		if err != nil {
			return err
		}
		entry := a.here()
		if a.scope == "" {
			entry = entry.InScope("") // Without --scope, top shows every team and not only the caller's.
		}
		if !*asJSON && isTerminal(a.in) && isTerminal(a.out) {
			return dashboard.Run(cmd.Context(), entry, caller.Name)
		}
		board, err := op.Run(cmd.Context(), entry, op.Overview, op.None{})
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(board)
		}
		width, _ := strconv.Atoi(os.Getenv("COLUMNS"))
		a.print("%s", dashboard.Text(board, width))
		return nil
	}
	return []*cobra.Command{cmd}
}
