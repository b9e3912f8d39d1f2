package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/op"
	"handoff/internal/platform/files"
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
	var pick succession.ChainOptions
	cmd.Flags().BoolVar(&pick.AllScopes, "all", false, "show every project")
	old := cmd.Flags().String("import", "", "also import this session_chain.db `file`")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		pick.Word = append(args, "")[0]
		roots, err := a.chain(cmd.Context(), pick, *old)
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

func (a *app) chain(ctx context.Context, pick succession.ChainOptions, named string) ([]*succession.Node, error) {
	if sandbox() != "" && named == "" {
		return op.Run(ctx, a.here(), op.Chain, pick)
	}
	d, err := a.anyDesk()
	if err != nil {
		return nil, err
	}
	if path := cmp.Or(named, os.Getenv("CLAUDE_HANDOFF_DB"), filepath.Join(d.Home.Drop, "session_chain.db")); named != "" || files.Exists(path) {
		switch added, err := succession.Import(d.Service, path); {
		case err != nil && named != "":
			return nil, err
		case err != nil:
			a.remark("%v.", err)
		case added > 0 || named != "":
			a.remark("Handoffs imported from %s: %d.", path, added)
		}
	}
	return succession.Chain(d, pick)
}

// printSession draws a session after lead, and what hangs from it after indent.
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
		for j, heir := range link.Successors {
			lead, indent := branch(indent, j, len(link.Successors))
			a.printSession(heir, lead, indent)
		}
	}
}
