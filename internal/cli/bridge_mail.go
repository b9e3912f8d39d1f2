package cli

import (
	"cmp"
	"context"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/brief"
	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/core/team"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/watch"
	"handoff/internal/storage/project"
	"handoff/internal/work/workspace"
)

// mailVerb completes a verb that also works from a sandbox. A folder that is no repository gets a scope, since these verbs work anywhere.
func (a *app) mailVerb(cmd *cobra.Command, run func(ctx context.Context, args []string) error) *cobra.Command {
	dir := cmd.Flags().StringP("dir", "d", ".", "a `directory` of the project")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if err := a.scopeAt(*dir); err != nil {
			return err
		}
		return run(cmd.Context(), args)
	}
	return cmd
}

func (a *app) scopeAt(dir string) error {
	if sandbox() != "" {
		return nil
	}
	d, err := a.desk(dir)
	if err == nil && d.Scope == "" {
		_, err = workspace.EnsureScope(d, dir)
	}
	if err == nil {
		a.ensureCourier(d.Home)
	}
	return err
}

// post sends words as a note, and remarks on why it waits if it does.
func (a *app) post(ctx context.Context, draft delivery.Draft, words []string) (err error) {
	if draft.Body, err = a.text(words, ""); err != nil {
		return err
	}
	if err := mail.CheckBody(draft.Body); err != nil {
		return err
	}
	draft.Type = mail.TypeNote
	m, err := op.Run(ctx, a.here(), op.Send, draft)
	if err == nil && m.Held != "" {
		a.remark("%s to %s: %s", m.ID, m.To, standing(m))
	}
	return err
}

func bridgeMessage(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "message TARGET TEXT...", Short: "Send mail to the agent in a pane", Example: "  handoff bridge message %2 'The tests pass'", Args: cobra.MinimumNArgs(2),
	}
	var session string
	sessionFlag(cmd, &session)
	from := cmd.Flags().String("from", "", "a `label` to sign it with; the sender is always the caller")
	return a.mailVerb(cmd, func(ctx context.Context, args []string) error {
		to, err := op.Run(ctx, a.here(), op.Addressee, workspace.Target{Session: session, Name: args[0]})
		if err != nil {
			return err
		}
		return a.post(ctx, delivery.Draft{To: to, Label: *from}, args[1:])
	})
}

func bridgeSend(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use: "send TO TEXT...", Short: "Send mail to a name, which need not be an agent yet", Example: "  handoff bridge send audit 'Ready for review'", Args: cobra.MinimumNArgs(2),
	}
	from := cmd.Flags().String("from", "", "a `label` to sign it with; the sender is always the caller")
	return a.mailVerb(cmd, func(ctx context.Context, args []string) error {
		err := a.post(ctx, delivery.Draft{To: args[0], Label: *from, ForceTarget: true}, args[1:])
		if err == nil {
			a.print("Message sent to %s.", args[0])
		}
		return err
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
		got, err := op.Run(ctx, a.here(), op.Mailbox, delivery.FetchOptions{Name: cmp.Or(strings.Join(args, ""), os.Getenv("HANDOFF_AGENT")), Peek: !*take})
		if err != nil {
			return err
		}
		return a.hand(ctx, got, func() error {
			if *asJSON {
				return a.printJSON(append([]*mail.Message{}, got.Messages...))
			}
			var all []string
			for _, m := range got.Messages {
				from := m.From
				if m.Label != "" {
					from = plain.Line(m.Label, 64) + " (" + m.From + ")"
				}
				all = append(all, "["+brief.Timestamp(m.Created.Time)+"] from:"+from+" type:"+m.Type+"\n  "+strings.ReplaceAll(strings.TrimSuffix(m.Body, "\n"), "\n", "\n  "))
			}
			return a.printText(cmp.Or(strings.Join(all, "\n"), "No messages."))
		})
	})
}

func bridgeContext(a *app) *cobra.Command {
	cmd := &cobra.Command{Use: "context", Short: "Print the project's HANDOFF.md", Example: "  handoff bridge context --wait --agent audit", Args: cobra.NoArgs}
	dir := cmd.Flags().StringP("dir", "d", ".", "a `directory` of the project")
	wait := cmd.Flags().Bool("wait", false, "wait until there is one")
	agent := cmd.Flags().String("agent", "", "note in the log that this `name` has read it")
	timeout := timeoutFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		ctx, cancel := context.WithTimeout(cmd.Context(), time.Duration(*timeout))
		defer cancel()
		name, _ := brief.Markdown.FileName()
		root := project.Root(*dir)
		path := filepath.Join(root, name)
		for changes := watch.On(ctx, root); !files.Exists(path); {
			if !*wait {
				a.remark("There is no %s yet: `handoff export` writes it.", path)
				return nil
			}
			if changes.Sleep(ctx, time.Second) != nil {
				return fault.Refuse("no %s came within %s", path, timeout).Exits(fault.WaitEnded).WithHint("have `handoff export` run there, and wait again")
			}
		}
		text, err := files.ReadText(path)
		if err != nil {
			return fault.Refuse("cannot read the brief: %w", err).WithHint("write it again with `handoff export`")
		}
		if err := a.printText(text); err != nil || *agent == "" {
			return err
		}
		if err := cmp.Or(team.CheckName("agent name", *agent), a.scopeAt(*dir)); err != nil {
			return err
		}
		_, err = op.Run(cmd.Context(), a.here(), op.Send, delivery.Draft{To: team.User, Label: *agent, Type: mail.TypeStatus, Silent: true, Body: "context-acknowledged"})
		return err
	}
	return cmd
}
