package cli

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/op"
	"handoff/internal/platform/plain"
)

// defaultLogLength is how many messages `handoff log` lists unless it is told otherwise.
const defaultLogLength = 50

func logCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "log",
		Short: "List the mail, oldest first",
		Long: "List the scope's mail, or with no scope all mail. With --follow, the lines of the file inbox and the switches come too.\n" +
			"With --follow and --json, each change of a message is one object on a line.",
		Example: `  handoff log --follow
  handoff log --json`,
		Args: cobra.NoArgs,
	}
	follow := cmd.Flags().BoolP("follow", "f", false, "go on to print each new message and change of state")
	limit := cmd.Flags().IntP("last", "n", defaultLogLength, "only the last `N` messages; 0, the default with --json, is all")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options := delivery.LogOptions{Limit: *limit}
		dumpsAll := *asJSON && !*follow && !cmd.Flags().Changed("last")
		if dumpsAll || *limit <= 0 {
			options.Limit = -1
		}
		got, err := op.Run(cmd.Context(), a.here(), op.Log, options)
		switch {
		case err != nil:
			return err
		case *follow:
			return a.followLog(cmd.Context(), got, *asJSON)
		case *asJSON:
			return a.printJSON(got.Messages)
		case len(got.Messages) == 0:
			a.remark("No mail yet.")
		}
		for _, m := range got.Messages {
			a.printLogLine(m, got.Scope == "", false)
		}
		return nil
	}
	return cmd
}

// followLog prints the messages that it is given, and then each change until ctx ends.
func (a *app) followLog(ctx context.Context, got delivery.LogResult, asJSON bool) error {
	if !asJSON {
		go a.followLines(ctx)
	}
	shown := map[string]bool{}
	for {
		for _, m := range got.Messages {
			if asJSON {
				if err := writeJSON(a.out, m, ""); err != nil {
					return err
				}
				continue
			}
			a.printLogLine(m, got.Scope == "", shown[m.ID])
			shown[m.ID] = true
		}
		var err error
		got, err = op.Run(ctx, a.here(), op.Log, delivery.LogOptions{Follow: true, Rev: got.Rev})
		if ctx.Err() != nil {
			return nil
		}
		if err != nil {
			return err
		}
	}
}

// followLines prints the file inbox's lines until ctx ends. If the store fails, the mail's own loop says so.
func (a *app) followLines(ctx context.Context) {
	for last := int64(0); ctx.Err() == nil; {
		lines, err := op.Run(ctx, a.here(), op.LogLines, last)
		if err != nil {
			return
		}
		for _, line := range lines {
			a.print("%s", line.Text)
			last = line.N
		}
	}
}

// printLogLine prints a message with the start of its text or, if it was shown before, its new state alone.
func (a *app) printLogLine(m *mail.Message, withScope, again bool) {
	to := m.To
	if withScope {
		to = m.Scope + "/" + to
	}
	if again {
		a.print("%s  %s  %s", time.Now().Format(time.TimeOnly), m.ID, standing(m))
		return
	}
	a.print("%s  %s  %s → %s  %s, %s\n    %s",
		plain.Clock(m.Created.Time), m.ID, m.From, to, m.Type, standing(m), plain.Line(m.Body, 100))
}
