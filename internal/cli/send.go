package cli

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"handoff/internal/core/delivery"
	"handoff/internal/core/mail"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
)

func mailCommands(a *app) []*cobra.Command {
	return scoped(a, sendCommand(a), replyCommand(a), askCommand(a), doneCommand(a), inboxCommand(a), showCommand(a), logCommand(a), retryCommand(a))
}

// seconds is a duration flag that also takes a bare number.
type seconds time.Duration

func (s *seconds) String() string { return time.Duration(*s).String() }
func (s *seconds) Type() string   { return "duration" }

func (s *seconds) Set(text string) error {
	if _, err := strconv.ParseFloat(text, 64); err == nil {
		text += "s"
	}
	d, err := time.ParseDuration(text)
	if err != nil || d <= 0 {
		return fault.Refuse("write a time such as 30s or 5m")
	}
	*s = seconds(d)
	return nil
}

func timeoutFlag(cmd *cobra.Command) *seconds {
	timeout := seconds(delivery.DefaultWait)
	cmd.Flags().Var(&timeout, "timeout", "how long to wait before exiting 3")
	return &timeout
}

// sending is what send, reply and ask share.
type sending struct {
	delivery.Draft
	file, wait string
	timeout    *seconds
	answer     bool
	json       bool
}

func (s *sending) flags(cmd *cobra.Command, defaultType string) *cobra.Command {
	f := cmd.Flags()
	f.StringVar(&s.file, "file", "", "read the text from this `path`")
	f.StringVar(&s.Type, "type", defaultType, strings.Join(mail.Types(), ", ")+"; a task or question is owed an answer")
	f.StringVar(&s.Ref, "ref", "", "what it concerns, such as an issue number")
	f.StringVar(&s.Label, "from", "", "a `label` to sign it with; the sender is always the caller")
	f.StringVar(&s.Key, "id", "", "a `key` that makes the command repeatable: the same key sends once")
	f.BoolVar(&s.json, "json", false, "print JSON")
	if !s.answer {
		f.BoolVar(&s.Silent, "silent", false, "wake nobody; it comes with the recipient's next turn")
		f.StringVar(&s.wait, "wait", "", "wait until it is in this `state`: sent, delivered, read or done")
	}
	if cmd.Name() != "reply" {
		f.BoolVar(&s.ForceTarget, "force-target", false, "keep it for a name that no agent has yet")
	}
	s.timeout = timeoutFlag(cmd)
	return cmd
}

func sendCommand(a *app) *cobra.Command {
	s := &sending{}
	return s.flags(&cobra.Command{
		Use:   "send TO [TEXT...]",
		Short: "Send a message to an agent, or to user",
		Long:  "Send a message to NAME, SCOPE/NAME or user; add @HOST for another machine (see `handoff relay`).\nWith no text, or with -, it is read from standard input.",
		Example: `  handoff send audit --type task 'Review the change to cart.go'
  git diff | handoff send audit --wait read
  handoff send impl -- '--force is not needed'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s.To = args[0]
			return s.run(cmd.Context(), a, args[1:])
		},
	}, mail.TypeNote)
}

func replyCommand(a *app) *cobra.Command {
	s := &sending{}
	return s.flags(&cobra.Command{
		Use:     "reply ID [TEXT...]",
		Short:   "Answer a message",
		Long:    "Answer a message that was sent to you, and mark it done. A reply of type status or question leaves a request open.",
		Example: "  handoff reply 7kq2m4xw3abc 'Approved, with one nit in total()'",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s.ReplyTo = args[0]
			return s.run(cmd.Context(), a, args[1:])
		},
	}, mail.TypeAnswer)
}

func askCommand(a *app) *cobra.Command {
	s := &sending{answer: true, wait: string(mail.Done)}
	return s.flags(&cobra.Command{
		Use:     "ask TO [TEXT...]",
		Short:   "Send a question and print its answer",
		Long:    "Send a question and wait for the answer. If the wait ends early it exits 3, and the answer comes later as mail.",
		Example: "  handoff ask impl 'Which branch has the fix?' --timeout 5m",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s.To = args[0]
			return s.run(cmd.Context(), a, args[1:])
		},
	}, mail.TypeQuestion)
}

func (s *sending) run(ctx context.Context, a *app, words []string) (err error) {
	if !slices.Contains(mail.Types(), s.Type) {
		return fault.Refuse("unknown type %q", s.Type).WithHint("use one of %s", strings.Join(mail.Types(), ", "))
	}
	if s.wait != "" && !mail.Done.Reached(mail.State(s.wait)) {
		return fault.Refuse("cannot wait for the state %q", s.wait).WithHint("use sent, delivered, read or done")
	}
	if s.Body, err = a.text(words, s.file); err != nil {
		return err
	}
	// JSON would mend bad bytes on the way through a spool.
	if err := mail.CheckBody(s.Body); err != nil {
		return err
	}
	m, err := op.Run(ctx, a.here(), op.Send, s.Draft)
	if err != nil {
		return err
	}
	if s.wait == "" {
		return a.printReceipt(m, s.json)
	}
	w, err := op.Run(ctx, a.here(), op.Wait, delivery.WaitOptions{ID: m.ID, State: mail.State(s.wait), Answer: s.answer, Timeout: time.Duration(*s.timeout)})
	switch {
	case err != nil:
		return fault.Refuse("message %s is sent, but the wait failed: %w", m.ID, err).Exits(fault.WaitEnded).WithHint("follow it with `handoff show %s`", m.ID)
	case w.Early != "":
		return cmp.Or[error](a.printReceipt(w.Message, s.json), fault.Refuse("the wait ended: %s", w.Early).Exits(fault.WaitEnded).
			WithHint("nothing is lost, so do not send it again; an answer comes as mail, and `handoff show %s` follows it", m.ID))
	case len(w.Answer.Messages) == 0:
		if s.answer {
			a.remark("It was closed without an answer.")
		}
		return a.printReceipt(w.Message, s.json)
	}
	answer := w.Answer.Messages[len(w.Answer.Messages)-1]
	return a.hand(ctx, w.Answer, func() error {
		if s.json {
			return a.printJSON(answer)
		}
		return a.printText(cmp.Or(w.Answer.Text, answer.Body))
	})
}

// printReceipt says where a message stands.
func (a *app) printReceipt(m *mail.Message, asJSON bool) error {
	if asJSON {
		return a.printJSON(m)
	}
	to := m.To
	if strings.Contains(m.From, "/") && mail.Host(m.From+m.To) == "" {
		to = m.Scope + "/" + to
	}
	a.print("%s to %s: %s", m.ID, to, standing(m))
	return nil
}

func standing(m *mail.Message) string {
	if m.Held == "" {
		return string(m.State)
	}
	return string(m.State) + ", held: " + plain.Text(m.Held)
}

func doneCommand(a *app) *cobra.Command {
	return changeCommand(a, op.Done, &cobra.Command{
		Use: "done ID...", Short: "Close a message without an answer; it wakes nobody", Example: "  handoff done 7kq2m4xw3abc",
	})
}

func retryCommand(a *app) *cobra.Command {
	return changeCommand(a, op.Retry, &cobra.Command{
		Use: "retry ID...", Short: "Queue a dead message again, or one that a rewind took away", Example: "  handoff retry 7kq2m4xw3abc",
	})
}

func changeCommand(a *app, row op.Op[string, *mail.Message], cmd *cobra.Command) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.Args = cobra.MinimumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		for _, id := range ids {
			m, err := op.Run(cmd.Context(), a.here(), row, id)
			if err == nil {
				err = a.printReceipt(m, *asJSON)
			}
			if err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}
