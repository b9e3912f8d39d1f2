package cli

import (
	"cmp"
	"context"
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
	return scoped(a, sendCommand(a), replyCommand(a), askCommand(a), doneCommand(a),
		inboxCommand(a), showCommand(a), logCommand(a), retryCommand(a))
}

// sendFlags is what the flags of send, reply and ask say.
type sendFlags struct {
	draft       delivery.Draft
	file        string
	waitFor     string // a state of the message, or "" for no wait
	wantsAnswer bool   // the wait ends with an answer, which is printed
	timeout     *seconds
	asJSON      bool
}

// declare gives cmd the flags, and returns it.
func (s *sendFlags) declare(cmd *cobra.Command, defaultType string) *cobra.Command {
	f := cmd.Flags()
	f.StringVar(&s.file, "file", "", "read the text from this `path`")
	f.StringVar(&s.draft.Type, "type", defaultType, strings.Join(mail.Types(), ", ")+"; a task or question is owed an answer")
	f.StringVar(&s.draft.Ref, "ref", "", "what it concerns, such as an issue number")
	f.StringVar(&s.draft.Label, "from", "", "a `label` to sign it with; the sender is always the caller")
	f.StringVar(&s.draft.Key, "id", "", "a `key` that makes the command repeatable: the same key sends once")
	f.BoolVar(&s.asJSON, "json", false, "print JSON")
	if !s.wantsAnswer {
		f.BoolVar(&s.draft.Silent, "silent", false, "wake nobody; it comes with the recipient's next turn")
		f.StringVar(&s.waitFor, "wait", "", "wait until it is in this `state`: sent, delivered, read or done")
	}
	if cmd.Name() != "reply" {
		f.BoolVar(&s.draft.ForceTarget, "force-target", false, "keep it for a name that no agent has yet")
	}
	s.timeout = timeoutFlag(cmd)
	return cmd
}

func sendCommand(a *app) *cobra.Command {
	s := &sendFlags{}
	return s.declare(&cobra.Command{
		Use:   "send TO [TEXT...]",
		Short: "Send a message to an agent, or to user",
		Long: `Send a message to NAME, SCOPE/NAME or user; add @HOST for another machine (see "handoff relay").
With no text, or with -, it is read from standard input.

Mail of type done, like silent mail, wakes nobody. An answer settles the recipient's oldest request with the same --ref,
and so does an answer that Claude Code sends with its own SendMessage tool.

If a task or question stays unanswered, its sender is told when the recipient ends its turn, hits a usage limit or dies.
That is put off while the recipient waits for an answer of its own, or for 10 idle minutes if you interrupted or prompted it.`,
		Example: `  handoff send audit --type task 'Review the change to cart.go'
  git diff | handoff send audit --wait read
  handoff send impl -- '--force is not needed'`,
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s.draft.To = args[0]
			return a.send(cmd.Context(), s, args[1:])
		},
	}, mail.TypeNote)
}

func replyCommand(a *app) *cobra.Command {
	s := &sendFlags{}
	return s.declare(&cobra.Command{
		Use:     "reply ID [TEXT...]",
		Short:   "Answer a message",
		Long:    "Answer a message that was sent to you, and mark it done. A reply of type status or question leaves a request open.",
		Example: "  handoff reply 7kq2m4xw3abc 'Approved, with one nit in total()'",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s.draft.ReplyTo = args[0]
			return a.send(cmd.Context(), s, args[1:])
		},
	}, mail.TypeAnswer)
}

func askCommand(a *app) *cobra.Command {
	s := &sendFlags{wantsAnswer: true, waitFor: string(mail.Done)}
	return s.declare(&cobra.Command{
		Use:   "ask TO [TEXT...]",
		Short: "Send a question and print its answer",
		Long: `Send a question and wait for the answer. If the wait ends early it exits 3, and the answer comes later as mail.

A wait ends early when the time runs out, the team is halted, or the asking agent has other mail, so two agents that ask
each other do not deadlock. It also ends when the asking agent's turn does, and in Codex after 8 seconds.`,
		Example: "  handoff ask impl 'Which branch has the fix?' --timeout 5m",
		Args:    cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			s.draft.To = args[0]
			return a.send(cmd.Context(), s, args[1:])
		},
	}, mail.TypeQuestion)
}

// checkEarly makes the operations' checks of the flags before any text is typed or sent.
func (s *sendFlags) checkEarly() error {
	if err := op.CheckType(s.draft.Type); err != nil {
		return err
	}
	if s.waitFor == "" {
		return nil
	}
	return op.CheckWaitState(mail.State(s.waitFor))
}

func (a *app) send(ctx context.Context, s *sendFlags, words []string) error {
	if err := s.checkEarly(); err != nil {
		return err
	}
	body, err := a.text(words, s.file)
	if err != nil {
		return err
	}
	s.draft.Body = body
	m, err := op.Run(ctx, a.here(), op.Send, s.draft)
	if err != nil {
		return err
	}
	if s.waitFor == "" {
		return a.printReceipt(m, s.asJSON)
	}
	return a.waitForMessage(ctx, s, m.ID)
}

// waitForMessage waits as the flags say. Each failure says that the message is sent, so that nobody sends it again.
func (a *app) waitForMessage(ctx context.Context, s *sendFlags, id string) error {
	options := delivery.WaitOptions{ID: id, State: mail.State(s.waitFor), Answer: s.wantsAnswer, Timeout: time.Duration(*s.timeout)}
	waited, err := op.Run(ctx, a.here(), op.Wait, options)
	if err != nil {
		return fault.Refuse("message %s is sent, but the wait failed: %w", id, err).Exits(fault.WaitEnded).
			WithHint("follow it with `handoff show %s`", id)
	}
	if waited.Early != "" {
		if err := a.printReceipt(waited.Message, s.asJSON); err != nil {
			return err
		}
		return fault.Refuse("the wait ended: %s", waited.Early).Exits(fault.WaitEnded).
			WithHint("nothing is lost, so do not send it again; an answer comes as mail, and `handoff show %s` follows it", id)
	}
	answers := waited.Answer.Messages
	if len(answers) == 0 {
		if s.wantsAnswer {
			a.remark("It was closed without an answer.")
		}
		return a.printReceipt(waited.Message, s.asJSON)
	}
	answer := answers[len(answers)-1]
	return a.printAndConfirm(ctx, waited.Answer, func() error {
		if s.asJSON {
			return a.printJSON(answer)
		}
		return a.printText(cmp.Or(waited.Answer.Text, answer.Body))
	})
}

// printReceipt says where a message stands.
func (a *app) printReceipt(m *mail.Message, asJSON bool) error {
	if asJSON {
		return a.printJSON(m)
	}
	to := m.To
	crossesScopes := strings.Contains(m.From, "/") && mail.Host(m.From+m.To) == ""
	if crossesScopes {
		to = m.Scope + "/" + to
	}
	a.print("%s to %s: %s", m.ID, to, standing(m))
	return nil
}

// standing returns a message's state, with the reason if it is held.
func standing(m *mail.Message) string {
	if m.Held == "" {
		return string(m.State)
	}
	return string(m.State) + ", held: " + plain.Text(m.Held)
}

func doneCommand(a *app) *cobra.Command {
	return a.forEachMessage(op.Done, &cobra.Command{
		Use:     "done ID...",
		Short:   "Close a message without an answer; it wakes nobody",
		Example: "  handoff done 7kq2m4xw3abc",
	})
}

func retryCommand(a *app) *cobra.Command {
	return a.forEachMessage(op.Retry, &cobra.Command{
		Use:     "retry ID...",
		Short:   "Queue a dead message again, or one that a rewind took away",
		Example: "  handoff retry 7kq2m4xw3abc",
	})
}

// forEachMessage completes a command that runs one operation on each of its ids, and stops at the first failure.
func (a *app) forEachMessage(row op.Op[string, *mail.Message], cmd *cobra.Command) *cobra.Command {
	asJSON := cmd.Flags().Bool("json", false, "print JSON")
	cmd.Args = cobra.MinimumNArgs(1)
	cmd.RunE = func(cmd *cobra.Command, ids []string) error {
		for _, id := range ids {
			m, err := op.Run(cmd.Context(), a.here(), row, id)
			if err != nil {
				return err
			}
			if err := a.printReceipt(m, *asJSON); err != nil {
				return err
			}
		}
		return nil
	}
	return cmd
}
