package cli

import (
	"cmp"
	"context"
	"fmt"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
)

func inboxCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "inbox [NAME]",
		Short: "Print unread mail and mark it read",
		Long:  "Print your unread mail and mark it read. An agent can only peek at another's inbox.",
		Example: `  handoff inbox
  handoff inbox audit --peek
  handoff inbox --wait --timeout 10m`,
		Args: cobra.MaximumNArgs(1),
	}
	peek := cmd.Flags().Bool("peek", false, "leave the mail unread")
	wait := cmd.Flags().Bool("wait", false, "wait for mail if there is none")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	timeout := timeoutFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		options := delivery.FetchOptions{Name: strings.Join(args, ""), Peek: *peek, Framed: !*asJSON}
		if *wait {
			options.Wait = time.Duration(*timeout)
		}
		got, err := op.Run(cmd.Context(), a.here(), op.Inbox, options)
		if err != nil {
			return err
		}
		return a.printAndConfirm(cmd.Context(), got, func() error {
			switch {
			case *asJSON:
				return a.printJSON(append([]*mail.Message{}, got.Messages...))
			case len(got.Messages) == 0:
				a.remark("No unread mail.")
				return nil
			}
			return a.printText(cmp.Or(got.Text, renderMessages(got.Messages...)))
		})
	}
	return cmd
}

// printAndConfirm prints fetched mail and then confirms it, so that mail which could not be printed stays unread.
func (a *app) printAndConfirm(ctx context.Context, got delivery.FetchResult, show func() error) error {
	signal.Ignore(syscall.SIGPIPE) // A closed pipe must be an error that can be recorded, and not the end of this process.
	printErr := show()
	if got.More > 0 {
		a.remark("%d more to come: run `handoff inbox` again.", got.More)
	}
	if got.Receipt.Mark == "" {
		return printErr
	}
	got.Receipt.Printed = printErr == nil
	_, err := op.Run(context.WithoutCancel(ctx), a.here(), op.Confirm, got.Receipt)
	if printErr != nil {
		return fault.Refuse("cannot print the mail, so it stays unread: %w", printErr).WithHint("run `handoff inbox` again")
	}
	return err
}

// renderMessages renders messages whole, for a person.
func renderMessages(messages ...*mail.Message) string {
	var all []string
	for _, m := range messages {
		all = append(all, fmt.Sprintf("── %s to %s, %s: %s\n%s\n",
			m.Heading(), m.To, m.Created.Local().Format(time.DateTime), standing(m), strings.TrimSuffix(m.Body, "\n")))
	}
	return strings.Join(all, "\n")
}

func showCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "show ID",
		Short: "Print a message whole, with its state",
		Example: `  handoff show 7kq2m4xw3abc
  handoff show 7kq2m4xw3abc --body > review.patch`,
		Args: cobra.ExactArgs(1),
	}
	body := cmd.Flags().Bool("body", false, "print only the text, byte for byte")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.MarkFlagsMutuallyExclusive("body", "json")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		m, err := op.Run(cmd.Context(), a.here(), op.Show, args[0])
		switch {
		case err != nil:
			return err
		case *asJSON:
			return a.printJSON(m)
		case *body && isTerminal(a.out):
			return a.printText(m.Body)
		case *body:
			_, err = a.out.WriteString(m.Body)
			return err
		}
		return a.printText(renderMessages(m))
	}
	return cmd
}
