package compat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"handoff/internal/core/delivery"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/plain"
	"handoff/internal/work/panemail"
)

const (
	paneMsgHelp = `usage: pane-msg send TARGET [--type T] [--ref R] [--from F] [--silent] [--force-target] BODY...
       pane-msg read [TARGET]
       pane-msg peek [TARGET]
       pane-msg status
       pane-msg whoami
       pane-msg sweep [--window 90] [--interval 10]

TARGET is SESSION:WINDOW.PANE, such as shop:1.2, or an agent's name.
See also: handoff send, handoff inbox, handoff status`
	awaitHelp = `usage: pane-inbox-await [--timeout 3600] [--interval 20] [TARGET]

Ends when TARGET, by default this pane, has unread mail. It reads none.
See also: handoff inbox --wait`
)

// PaneMsg runs pane-msg, and returns its exit code.
func PaneMsg(ctx context.Context, args []string) int {
	verbs := map[string]action{
		"send": sendToPane, "read": readPane(false), "peek": readPane(true),
		"status": showMailboxes, "whoami": showOwnPane, "sweep": sweep,
	}
	if len(args) == 0 || verbs[args[0]] == nil {
		fmt.Println(paneMsgHelp)
		return fault.Refused
	}
	return runMultipane(ctx, "pane-msg", &invocation{args: args[1:], usage: paneMsgHelp}, verbs[args[0]])
}

// PaneInboxAwait runs pane-inbox-await, and returns its exit code.
func PaneInboxAwait(ctx context.Context, args []string) int {
	return runMultipane(ctx, "pane-inbox-await", &invocation{args: args, usage: awaitHelp}, awaitMail)
}

// runMultipane runs a command of claude-multipane, and reports as that tool did.
func runMultipane(ctx context.Context, name string, in *invocation, do action) int {
	err := in.run(ctx, func(ctx context.Context, in *invocation) error {
		// This creates the store, whose changes the commands that wait are going to watch.
		if !in.inSandbox() {
			if _, err := op.Run(ctx, in.entry, op.WhoAmI, op.None{}); err != nil {
				return err
			}
		}
		return do(ctx, in)
	})
	if errors.Is(err, pflag.ErrHelp) {
		fmt.Println(in.usage)
		return 0
	}
	if err != nil {
		f := fault.Of(err)
		fmt.Fprintln(os.Stderr, plain.Text(strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", name, err, f.Hint))))
		return f.Exit
	}
	return 0
}

func (in *invocation) usageError(format string, args ...any) error {
	return fault.Refuse(format, args...).WithHint("%s", in.usage)
}

// sendArgs are the arguments of `pane-msg send`.
type sendArgs struct {
	delivery.Draft
	forceNudge bool
}

// parseSend reads flags wherever they stand after the target. Every other word, an unknown flag too, is part of the body.
func (in *invocation) parseSend() (sendArgs, error) {
	if len(in.args) == 0 || in.args[0] == "" || strings.HasPrefix(in.args[0], "--") {
		return sendArgs{}, in.usageError("send needs a target first")
	}
	parsed := sendArgs{Draft: delivery.Draft{To: in.args[0]}}
	values := map[string]*string{"--type": &parsed.Type, "--ref": &parsed.Ref, "--from": &parsed.Label}
	var body []string
	for rest := in.args[1:]; len(rest) > 0; rest = rest[1:] {
		switch word := rest[0]; word {
		case "--type", "--ref", "--from":
			if len(rest) == 1 {
				return sendArgs{}, in.usageError("%s needs a value", word)
			}
			rest = rest[1:]
			*values[word] = rest[0]
		case "--nudge", "--silent", "--force-nudge": // The last of these holds.
			parsed.Silent, parsed.forceNudge = word == "--silent", word == "--force-nudge"
		case "--force-target":
			parsed.ForceTarget = true
		default:
			body = append(body, word)
		}
	}
	parsed.Body = strings.Join(body, " ")
	if strings.TrimSpace(parsed.Body) == "" {
		return sendArgs{}, in.usageError("the message is empty")
	}
	return parsed, nil
}

func sendToPane(ctx context.Context, in *invocation) error {
	args, err := in.parseSend()
	if err != nil {
		return err
	}
	sent, err := op.Run(ctx, in.entry, op.PaneSend, args.Draft)
	if err != nil {
		return err
	}
	switch {
	case args.Silent:
		fmt.Printf("queued → %s (no send-time nudge; the courier wakes its reader once that is free)\n", sent.Target)
	case sent.Held != "":
		fmt.Printf("queued → %s (not nudged — %s)\n", sent.Target, plain.Text(sent.Held))
		if args.forceNudge {
			fmt.Fprintln(os.Stderr, "pane-msg: --force-nudge never types into a draft, a dialog or a shell; the mail goes as soon as it safely can")
		}
	case args.forceNudge:
		fmt.Printf("queued + nudged (forced) → %s\n", sent.Target)
	default:
		fmt.Printf("queued + nudged → %s (input was clear)\n", sent.Target)
	}
	return nil
}

// readPane prints a pane's mail and then confirms it, so that mail which could not be printed stays unread.
func readPane(peek bool) action {
	return func(ctx context.Context, in *invocation) error {
		if len(in.args) > 1 {
			return in.usageError("give at most one target")
		}
		got, err := op.Run(ctx, in.entry, op.PaneRead, delivery.FetchOptions{Name: strings.Join(in.args, ""), Peek: peek})
		if err != nil {
			return err
		}
		text := renderPaneMail(got)
		if term.IsTerminal(int(os.Stdout.Fd())) {
			text = plain.Text(text)
		}
		signal.Ignore(syscall.SIGPIPE)
		_, printErr := fmt.Print(text)
		var confirmErr error
		if got.Receipt.Mark != "" {
			got.Receipt.Printed = printErr == nil
			_, confirmErr = op.Run(context.WithoutCancel(ctx), in.entry, op.Confirm, got.Receipt)
		}
		if printErr != nil {
			return fault.Refuse("cannot print the mail, so it stays unread: %w", printErr)
		}
		return confirmErr
	}
}

func renderPaneMail(got panemail.ReadResult) string {
	if got.Total == 0 {
		return "(inbox empty)\n"
	}
	if len(got.Messages) == 0 {
		return "(no new messages)\n"
	}
	var text strings.Builder
	for i, m := range got.Messages {
		ref := ""
		if m.Ref != "" {
			ref = " ref=" + m.Ref
		}
		from, at := cmp.Or(m.Label, m.From), m.Created.UTC().Format(time.RFC3339)
		fmt.Fprintf(&text, "── #%d [%s] from %s%s  %s\n%s\n\n", i+1, m.Type, from, ref, at, m.Body)
	}
	return text.String()
}

func showMailboxes(ctx context.Context, in *invocation) error {
	boxes, err := op.Run(ctx, in.entry, op.PaneList, false)
	if err != nil {
		return err
	}
	if len(boxes) == 0 {
		fmt.Println("(no mailboxes yet)")
	}
	staleMinutes, err := strconv.Atoi(os.Getenv("PANE_MSG_STALE_MIN"))
	if err != nil {
		staleMinutes = 10
	}
	for _, box := range boxes {
		fmt.Println(mailboxLine(box, staleMinutes, time.Now()))
	}
	return nil
}

func mailboxLine(box panemail.Mailbox, staleMinutes int, now time.Time) string {
	line := fmt.Sprintf("%-16s %d unread (%d total)", plain.Text(box.Key), box.Unread, box.Total)
	minutes := int(now.Sub(box.Oldest).Minutes())
	switch {
	case box.Unread == 0:
		return line
	case minutes >= staleMinutes:
		return fmt.Sprintf("%s  ⚠ STALE %dmin", line, minutes)
	}
	return fmt.Sprintf("%s  (oldest %dmin)", line, minutes)
}

func showOwnPane(ctx context.Context, in *invocation) error {
	box, err := op.Run(ctx, in.entry, op.PaneCount, "")
	if err != nil {
		return err
	}
	fmt.Print(box.Target)
	return nil
}
