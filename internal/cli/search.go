package cli

import (
	"cmp"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/op"
	"handoff/internal/platform/plain"
	"handoff/internal/work/search"
)

func searchCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "search WORDS",
		Short: "Find words in the transcripts, mail, decisions and session documents, newest first",
		Long: `Find words in this team's transcripts, mail, decisions and session documents, newest first.
A text must hold all the words, in any order and any case. Secrets are neither shown nor found.

It reads every session of the team's agents, and those that began in its worktrees and joined no other team. It keeps no
index. Rewound turns, subagents' conversations and earlier searches are left out. An agent can search only its own team.`,
		Example: "  handoff search rounding tax\n  handoff search vendor --agent user\n  handoff search --since 2h --json -- --force",
	}
	var options search.Options
	flags := cmd.Flags()
	flags.StringVar(&options.Agent, "agent", "", "only what is from or for the agent of this `name`; user gives the person's own words")
	since := flags.String("since", "", "only what is newer than "+plain.SinceHelp)
	flags.IntVarP(&options.Limit, "limit", "n", search.DefaultLimit, "the most results to show")
	flags.BoolVar(&options.NoTools, "no-tools", false, "leave out commands and the output of tools")
	flags.BoolVar(&options.Full, "full", false, "show up to 16,000 bytes of each text, and not 400")
	asJSON := flags.Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options.Words = strings.Join(args, " ")
		var err error
		if options.Since, err = plain.ParseSince(*since, time.Now()); err != nil {
			return err
		}
		result, err := op.Run(cmd.Context(), a.here(), op.Search, options)
		if err != nil {
			return a.hintAtSandbox(err)
		}
		for _, warning := range result.Warnings {
			a.remark("warning: %s", warning)
		}
		if *asJSON {
			err = a.printJSON(result.Hits)
		} else {
			a.printHits(result.Hits)
		}
		if result.More {
			a.remark("There are older results. Add a word, --no-tools or --agent, or raise --limit.")
		}
		return err
	}
	return cmd
}

// printHits indents every line of a text, so that none can pass for the heading of another speaker.
func (a *app) printHits(hits []search.Hit) {
	if len(hits) == 0 {
		a.remark("Nothing holds all these words.")
	}
	for i, hit := range hits {
		if i > 0 {
			a.print("")
		}
		when := "at an unknown time"
		if !hit.Time.IsZero() {
			when = hit.Time.Local().Format("2006-01-02 15:04")
		}
		a.print("%s  %s  (%s)", when, cmp.Or(hit.Who, "someone"), placeOfHit(hit))
		for line := range strings.Lines(hit.Text) {
			if line = strings.TrimRight(line, " \t\n"); line != "" {
				a.print("    %s", line)
			}
		}
	}
}

func placeOfHit(hit search.Hit) string {
	switch hit.Source {
	case search.Transcript:
		return hit.Kind + " in " + hit.Agent + "'s session " + hit.ID
	case search.Mail:
		return "mail " + hit.ID + " to " + hit.Agent
	case search.Decision:
		return hit.Kind + " decision " + hit.ID
	}
	return "document " + plain.Text(hit.Path)
}
