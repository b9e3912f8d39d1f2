package cli

import (
	"bufio"
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/brief/decision"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
)

// suggestionReview is one run of `decisions review`, and what --json prints of it.
type suggestionReview struct {
	Accepted []decision.Decision   `json:"accepted"`
	Rejected []string              `json:"rejected"`
	Pending  []decision.Suggestion `json:"pending"`

	app    *app
	asJSON bool
}

func reviewDecisionsCommand(a *app) *cobra.Command {
	r := &suggestionReview{app: a, Accepted: []decision.Decision{}, Rejected: []string{}}
	var options decision.SettleOptions
	cmd := &cobra.Command{
		Use:   "review",
		Short: "Accept or reject the decisions found in commit messages and transcripts",
		Long: `Accept or reject the decisions found in commit messages and transcripts.

Suggestions are English sentences that state a choice, such as "Switch from JSON files to SQLite". At a terminal it asks
about each. What you have reviewed is not suggested again in any worktree, as long as .handoff/suggestions.json is kept.`,
		Example: "  handoff decisions review\n  handoff decisions review --accept 3f9a1c07be --reject-all",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return r.run(cmd.Context(), options) },
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&options.Accept, "accept", nil, "accept the suggestions with these `ids`")
	flags.StringSliceVar(&options.Reject, "reject", nil, "reject the suggestions with these `ids`")
	flags.BoolVar(&options.AcceptOthers, "accept-all", false, "accept all others")
	flags.BoolVar(&options.RejectOthers, "reject-all", false, "reject all others")
	flags.BoolVarP(&options.AcceptOthers, "yes", "y", false, "the same as --accept-all")
	flags.BoolVar(&r.asJSON, "json", false, "ask nothing, and print what was done and what is pending as JSON")
	cmd.MarkFlagsMutuallyExclusive("accept-all", "reject-all", "yes")
	return cmd
}

// run settles what the flags name. If they name nothing, it goes through the pending suggestions.
func (r *suggestionReview) run(ctx context.Context, options decision.SettleOptions) error {
	if _, err := op.Run(ctx, r.app.here(), op.SuggestDecisions, op.None{}); err != nil {
		r.app.remark("Transcripts suggested nothing: %v", err)
	}
	if err := r.settle(ctx, options); err != nil {
		return err
	}
	settledNothing := len(r.Accepted)+len(r.Rejected) == 0
	if settledNothing && !r.asJSON {
		if err := r.ask(ctx); err != nil {
			return err
		}
	}
	return r.report(ctx)
}

// settle also prints what was settled before an error.
func (r *suggestionReview) settle(ctx context.Context, options decision.SettleOptions) error {
	result, err := op.Run(ctx, r.app.here(), op.SettleSuggestions, options)
	r.Accepted = append(r.Accepted, result.Accepted...)
	r.Rejected = append(r.Rejected, result.Rejected...)
	for _, d := range result.Accepted {
		r.say("Decision recorded: %s (%s)", d.ID, plain.Line(d.Title, 100))
	}
	for _, id := range result.Rejected {
		r.say("Rejected: %s", id)
	}
	return err
}

func (r *suggestionReview) say(format string, args ...any) {
	if !r.asJSON {
		r.app.print(format, args...)
	}
}

// ask shows each suggestion, and asks about it if a person is there. An agent gets the list and is never kept waiting.
func (r *suggestionReview) ask(ctx context.Context) error {
	pending, err := op.Run(ctx, r.app.here(), op.PendingSuggestions, op.None{})
	if err != nil {
		return err
	}
	if len(pending) == 0 {
		r.app.print("No pending decisions to review.")
	}
	answers := bufio.NewScanner(r.app.in)
	for _, s := range pending {
		r.app.print("%s\n", plain.Text(fmt.Sprintf("[%s] %s\n  From:    %s\n  Context: %s", s.ID, s.Title, s.Origin, s.Context)))
		if !isTerminal(r.app.in) {
			continue
		}
		answer, err := r.prompt(ctx, answers)
		if err != nil {
			return err
		}
		switch answer {
		case 'y':
			err = r.settle(ctx, decision.SettleOptions{Accept: []string{s.ID}})
		case 'n':
			err = r.settle(ctx, decision.SettleOptions{Reject: []string{s.ID}})
		case 'q':
			return nil
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// prompt returns the first letter of a valid answer. Enter skips; Ctrl-D and Ctrl-C quit.
func (r *suggestionReview) prompt(ctx context.Context, answers *bufio.Scanner) (byte, error) {
	for {
		fmt.Fprint(r.app.err, "Record it? [y]es, [n]o, [s]kip, [q]uit: ")
		read := make(chan bool, 1)
		go func() { read <- answers.Scan() }()
		select {
		case <-ctx.Done():
			r.app.remark("")
			return 'q', fault.Silent(fault.Refused)
		case ok := <-read:
			if !ok {
				r.app.remark("")
				return 'q', answers.Err()
			}
		}
		switch answer := strings.ToLower(strings.TrimSpace(answers.Text())); answer {
		case "":
			return 's', nil
		case "y", "yes", "n", "no", "s", "skip", "q", "quit":
			return answer[0], nil
		}
	}
}

func (r *suggestionReview) report(ctx context.Context) error {
	pending, err := op.Run(ctx, r.app.here(), op.PendingSuggestions, op.None{})
	if err != nil {
		return err
	}
	r.Pending = pending
	if r.asJSON {
		return r.app.printJSON(r)
	}
	if len(r.Pending) > 0 {
		r.app.remark("%d still pending. Settle one with `handoff decisions review --accept ID` or `--reject ID`.", len(r.Pending))
	}
	return nil
}
