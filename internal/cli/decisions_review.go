package cli

import (
	"bufio"
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/brief/decision"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/storage/project"
	"handoff/internal/work/succession"
)

// suggestionReview is one run of `decisions review`, and what --json prints of it.
type suggestionReview struct {
	Accepted []decision.Decision   `json:"accepted"`
	Rejected []string              `json:"rejected"`
	Pending  []decision.Suggestion `json:"pending"`

	app    *app
	root   string
	asJSON bool
}

func reviewDecisionsCommand(a *app) *cobra.Command {
	r := &suggestionReview{app: a, Accepted: []decision.Decision{}, Rejected: []string{}}
	var accept, reject []string
	var acceptAll, rejectAll bool
	cmd := &cobra.Command{
		Use:     "review",
		Short:   "Accept or reject the decisions found in commit messages and transcripts",
		Example: "  handoff decisions review\n  handoff decisions review --accept 3f9a1c07be --reject-all",
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) (err error) {
			r.root = project.Root(".")
			if err := succession.SuggestDecisions(r.root); err != nil {
				a.remark("Transcripts suggested nothing: %v", err)
			}
			if r.Pending, err = decision.Pending(r.root); err != nil {
				return err
			}
			for _, s := range r.Pending {
				switch {
				case slices.Contains(accept, s.ID) || slices.Contains(reject, s.ID):
				case acceptAll:
					accept = append(accept, s.ID)
				case rejectAll:
					reject = append(reject, s.ID)
				}
			}
			switch {
			case len(accept)+len(reject) > 0:
				err = r.settle(accept, reject)
			case r.asJSON:
			case len(r.Pending) == 0:
				a.print("No pending decisions to review.")
			default:
				err = r.ask(cmd.Context())
			}
			if err != nil {
				return err
			}
			return r.report()
		},
	}
	flags := cmd.Flags()
	flags.StringSliceVar(&accept, "accept", nil, "accept the suggestions with these `ids`")
	flags.StringSliceVar(&reject, "reject", nil, "reject the suggestions with these `ids`")
	flags.BoolVar(&acceptAll, "accept-all", false, "accept all others")
	flags.BoolVar(&rejectAll, "reject-all", false, "reject all others")
	flags.BoolVarP(&acceptAll, "yes", "y", false, "the same as --accept-all")
	flags.BoolVar(&r.asJSON, "json", false, "ask nothing, and print what was done and what is pending as JSON")
	cmd.MarkFlagsMutuallyExclusive("accept-all", "reject-all", "yes")
	return cmd
}

func (r *suggestionReview) settle(accept, reject []string) error {
	accepted, rejected, err := decision.Settle(r.root, accept, reject)
	r.Accepted, r.Rejected = append(r.Accepted, accepted...), append(r.Rejected, rejected...)
	for _, d := range accepted {
		r.say("Decision recorded: %s (%s)", d.ID, plain.Line(d.Title, 100))
	}
	for _, id := range rejected {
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
	answers := bufio.NewScanner(r.app.in)
	for _, s := range r.Pending {
		r.app.print("%s\n", plain.Text(fmt.Sprintf("[%s] %s\n  From:    %s\n  Context: %s", s.ID, s.Title, s.Origin, s.Context)))
		if !isTerminal(r.app.in) {
			continue
		}
		answer, err := r.prompt(ctx, answers)
		switch answer {
		case 'y':
			err = r.settle([]string{s.ID}, nil)
		case 'n':
			err = r.settle(nil, []string{s.ID})
		case 'q':
			return err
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

func (r *suggestionReview) report() (err error) {
	if r.Pending, err = decision.Pending(r.root); err != nil {
		return err
	}
	if r.asJSON {
		return r.app.printJSON(r)
	}
	if len(r.Pending) > 0 {
		r.app.remark("%d still pending. Settle one with `handoff decisions review --accept ID` or `--reject ID`.", len(r.Pending))
	}
	return nil
}
