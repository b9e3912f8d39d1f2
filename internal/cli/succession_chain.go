package cli

import (
	"cmp"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/op"
	"handoff/internal/platform/plain"
	"handoff/internal/work/succession"
)

func chainCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "chain [AGENT|LANE|ID]",
		Short: "Show the sessions of each line of work as a tree, with their documents",
		Long: `Show the sessions of each line of work as a tree, with their documents.
An old session_chain.db is imported by itself, from CLAUDE_HANDOFF_DB or ~/.claude/handoff.`,
		Example: "  handoff chain\n  handoff chain impl --json\n  handoff chain --all --import ~/backup/session_chain.db",
		Args:    cobra.MaximumNArgs(1),
	}
	var options succession.ChainOptions
	cmd.Flags().BoolVar(&options.AllScopes, "all", false, "show every project")
	old := cmd.Flags().String("import", "", "also import this session_chain.db `file`")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Word = append(args, "")[0]
		if err := a.importChain(cmd.Context(), *old); err != nil {
			return err
		}
		roots, err := op.Run(cmd.Context(), a.here(), op.Chain, options)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printJSON(roots)
		case len(roots) == 0:
			a.remark("There is no such line of work. `handoff next` begins one, and --all shows those of other projects.")
		}
		for _, root := range roots {
			a.printSession(root, "", "")
		}
		return nil
	}
	return cmd
}

// importChain imports an old session_chain.db. Only the failure of a file that the user named is an error.
func (a *app) importChain(ctx context.Context, named string) error {
	if named == "" && a.here().Spool() != "" { // A sandbox cannot write to the store.
		return nil
	}
	result, err := op.Run(ctx, a.here(), op.ImportChain, named)
	switch {
	case err != nil:
		return a.hintAtSandbox(err)
	case result.Problem != "":
		a.remark("%s.", result.Problem)
	case result.Added > 0 || named != "":
		a.remark("Handoffs imported from %s: %d.", result.Path, result.Added)
	}
	return nil
}

// printSession prints a session's line after lead, and the lines of its documents and their successors after indent.
func (a *app) printSession(n *succession.Node, lead, indent string) {
	line := fmt.Sprintf("S%d %s %s", n.Number, n.Client, cmp.Or(n.Session, "(no session)"))
	if n.Agent != "" {
		line += " (now " + n.Agent + ")"
	}
	a.print("%s%s", lead, plain.Line(line, 200))
	branch := func(indent string, i, of int) (string, string) {
		if i == of-1 {
			return indent + "└─ ", indent + "   "
		}
		return indent + "├─ ", indent + "│  "
	}
	for i, link := range n.Documents {
		lead, indent := branch(indent, i, len(n.Documents))
		facts := link.Created.Local().Format("2006-01-02 15:04") + " " + link.Summary
		if len(link.Successors) == 0 {
			facts += " (not taken up)"
		}
		a.print("%s%s", lead, plain.Line(strings.Join(strings.Fields(link.ID+" "+facts), " "), 200))
		if link.Path != "" {
			a.print("%s%s", indent, plain.Text(link.Path))
		}
		for j, successor := range link.Successors {
			lead, indent := branch(indent, j, len(link.Successors))
			a.printSession(successor, lead, indent)
		}
	}
}
