package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/brief"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/op"
	"handoff/internal/platform/plain"
	"handoff/internal/work/workspace"
)

// mailVerb completes a verb that also works from a sandbox, and in a folder that is no repository.
func (a *app) mailVerb(cmd *cobra.Command, run func(ctx context.Context, args []string) error) *cobra.Command {
	dir := projectDirFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := ensureScope(cmd.Context(), a.at(*dir)); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
	return cmd
}

// ensureScope gives the entry's folder a scope. A sandbox belongs to an agent, which has one.
func ensureScope(ctx context.Context, e *op.Entry) error {
	if e.Spool() != "" {
		return nil
	}
	_, err := op.Run(ctx, e, op.EnsureScope, op.None{})
	return err
}

// sendNote sends words as a note, and remarks on why it waits if it does.
func (a *app) sendNote(ctx context.Context, draft delivery.Draft, words []string) error {
	body, err := a.text(words, "")
	if err != nil {
		return err
	}
	draft.Type, draft.Body = mail.TypeNote, body
	m, err := op.Run(ctx, a.here(), op.Send, draft)
	if err != nil {
		return err
	}
	if m.Held != "" {
		a.remark("%s to %s: %s", m.ID, m.To, standing(m))
	}
	return nil
}

func bridgeMessage(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "message TARGET TEXT...",
		Short:   "Send mail to the agent in a pane",
		Example: "  handoff bridge message %2 'The tests pass'",
		Args:    cobra.MinimumNArgs(2),
	}
	var session string
	sessionFlag(cmd, &session)
	from := cmd.Flags().String("from", "", "a `label` to sign it with; the sender is always the caller")
	return a.mailVerb(cmd, func(ctx context.Context, args []string) error {
		to, err := op.Run(ctx, a.here(), op.Addressee, workspace.Target{Session: session, Name: args[0]})
		if err != nil {
			return err
		}
		return a.sendNote(ctx, delivery.Draft{To: to, Label: *from}, args[1:])
	})
}

func bridgeSend(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "send TO TEXT...",
		Short:   "Send mail to a name, which need not be an agent yet",
		Example: "  handoff bridge send audit 'Ready for review'",
		Args:    cobra.MinimumNArgs(2),
	}
	from := cmd.Flags().String("from", "", "a `label` to sign it with; the sender is always the caller")
	return a.mailVerb(cmd, func(ctx context.Context, args []string) error {
		if err := a.sendNote(ctx, delivery.Draft{To: args[0], Label: *from, ForceTarget: true}, args[1:]); err != nil {
			return err
		}
		a.print("Message sent to %s.", args[0])
		return nil
	})
}

func bridgeInbox(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "inbox [NAME]",
		Short:   "Print unread mail, and leave it unread",
		Long:    "Print the unread mail of NAME, else of HANDOFF_AGENT, else your own.",
		Example: "  handoff bridge inbox audit --delete",
		Args:    cobra.MaximumNArgs(1),
	}
	take := cmd.Flags().Bool("delete", false, "mark it read; the log keeps it")
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	return a.mailVerb(cmd, func(ctx context.Context, args []string) error {
		name := cmp.Or(strings.Join(args, ""), os.Getenv("HANDOFF_AGENT"))
		got, err := op.Run(ctx, a.here(), op.Mailbox, delivery.FetchOptions{Name: name, Peek: !*take})
		if err != nil {
			return err
		}
		return a.printAndConfirm(ctx, got, func() error {
			if *asJSON {
				return a.printJSON(append([]*mail.Message{}, got.Messages...))
			}
			return a.printText(renderMailbox(got.Messages))
		})
	})
}

// renderMailbox writes messages in the form that scripts for handoff-cli's file mailbox read.
func renderMailbox(messages []*mail.Message) string {
	if len(messages) == 0 {
		return "No messages."
	}
	var all []string
	for _, m := range messages {
		from := m.From
		if m.Label != "" {
			from = plain.Line(m.Label, 64) + " (" + m.From + ")"
		}
		body := strings.ReplaceAll(strings.TrimSuffix(m.Body, "\n"), "\n", "\n  ")
		all = append(all, fmt.Sprintf("[%s] from:%s type:%s\n  %s", brief.Timestamp(m.Created.Time), from, m.Type, body))
	}
	return strings.Join(all, "\n")
}

func bridgeContext(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "context",
		Short:   "Print the project's HANDOFF.md",
		Example: "  handoff bridge context --wait --agent audit",
		Args:    cobra.NoArgs,
	}
	dir := projectDirFlag(cmd)
	wait := cmd.Flags().Bool("wait", false, "wait until there is one")
	agent := cmd.Flags().String("agent", "", "note in the log that this `name` has read it")
	timeout := timeoutFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var waitUpTo time.Duration
		if *wait {
			waitUpTo = time.Duration(*timeout)
		}
		found, err := op.Run(cmd.Context(), a.at(*dir), op.ReadContext, waitUpTo)
		if err != nil {
			return err
		}
		if !found.Exists {
			a.remark("There is no %s yet: `handoff export` writes it.", found.Path)
			return nil
		}
		if err := a.printText(found.Text); err != nil || *agent == "" {
			return err
		}
		return a.acknowledgeContext(cmd.Context(), *agent)
	}
	return cmd
}

// acknowledgeContext notes in the log that an agent has read the brief. It wakes nobody.
func (a *app) acknowledgeContext(ctx context.Context, agent string) error {
	if err := team.CheckName("agent name", agent); err != nil {
		return err
	}
	if err := ensureScope(ctx, a.here()); err != nil {
		return err
	}
	note := delivery.Draft{To: team.User, Label: agent, Type: mail.TypeStatus, Silent: true, Body: "context-acknowledged"}
	_, err := op.Run(ctx, a.here(), op.Send, note)
	return err
}
