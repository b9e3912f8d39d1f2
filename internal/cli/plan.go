package cli

import (
	"bufio"
	"context"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/op"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/work/tasks"
)

func planCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "plan GOAL...",
		Short: "Have an agent draft a plan, for you to read and edit",
		Long: `A read-only agent explores the project, may ask you questions, and hands back a checklist for "handoff do --plan".
No file is overwritten, and no task is started.

Its questions appear in your terminal; without one, answer with "handoff reply". It gives up after five plans that do not
parse, or two reminders. If the file has appeared meanwhile, the plan goes to PLAN-2.md.`,
		Example: "  handoff plan 'Move checkout to the new payment API' --client codex",
	}
	var opts tasks.PlanOptions
	output := cmd.Flags().StringP("output", "o", "PLAN.md", "write the plan to this new `file`; - is standard output")
	cmd.Flags().StringVar(&opts.Client, "client", "", "the `client` that plans, with its arguments (default: that of tasks)")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.RunE = func(cmd *cobra.Command, words []string) (err error) {
		if opts.Goal, err = a.text(words, ""); err != nil {
			return err
		}
		if *output != "-" {
			opts.Output = filepath.Join(files.Real(filepath.Dir(*output)), filepath.Base(*output))
		}
		opts.Say = func(line string) { a.remark("%s", plain.Text(line)) }
		opts.Ask = a.askForLine
		drafted, err := op.Run(cmd.Context(), a.here(), op.DraftPlan, opts)
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printJSON(drafted)
		case drafted.Path == "":
			return a.printText(drafted.Text)
		}
		path := filepath.Join(filepath.Dir(*output), filepath.Base(drafted.Path))
		a.print("Wrote %s, with %s. Read and edit it, then run `%s`.",
			path, plain.Count(drafted.Tasks, "task"), plain.Shell("handoff", "do", "--plan", path))
		return nil
	}
	return cmd
}

// askForLine shows a question, and returns the line that the person types. Without a terminal that is "".
func (a *app) askForLine(ctx context.Context, question string) string {
	a.remark("%s", plain.Text(question))
	if !isTerminal(a.in) {
		return ""
	}
	fmt.Fprint(a.err, "> ")
	typed := make(chan string, 1)
	go func() {
		line, _ := bufio.NewReader(a.in).ReadString('\n')
		typed <- strings.TrimSpace(line)
	}()
	select {
	case line := <-typed:
		return line
	case <-ctx.Done():
		return ""
	}
}
