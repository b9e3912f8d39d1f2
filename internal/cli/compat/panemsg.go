package compat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/pflag"
	"golang.org/x/term"

	"handoff/internal/core/delivery"
	"handoff/internal/op"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/watch"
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
	verbs := map[string]func(*pane, context.Context) error{
		"send": (*pane).sendMsg, "read": readMsgs(false), "peek": readMsgs(true),
		"status": (*pane).mailboxes, "whoami": (*pane).whoami, "sweep": (*pane).sweep,
	}
	if len(args) == 0 || verbs[args[0]] == nil {
		fmt.Println(paneMsgHelp)
		return fault.Refused
	}
	return multipane(ctx, "pane-msg", &pane{args: args[1:], usage: paneMsgHelp}, verbs[args[0]])
}

// PaneInboxAwait runs pane-inbox-await, and returns its exit code.
func PaneInboxAwait(ctx context.Context, args []string) int {
	return multipane(ctx, "pane-inbox-await", &pane{args: args, usage: awaitHelp}, (*pane).await)
}

// multipane runs a command of claude-multipane.
func multipane(ctx context.Context, name string, p *pane, run func(*pane, context.Context) error) int {
	err := p.with(ctx, func(p *pane, ctx context.Context) error {
		if p.spool == "" {
			if err := p.open(""); err != nil {
				return err
			}
		}
		return run(p, ctx)
	})
	if errors.Is(err, pflag.ErrHelp) {
		fmt.Println(p.usage)
	} else if err != nil {
		f := fault.Of(err)
		fmt.Fprintln(os.Stderr, plain.Text(strings.TrimSpace(fmt.Sprintf("%s: %v\n%s", name, err, f.Hint))))
		return f.Exit
	}
	return 0
}

func (p *pane) wrong(format string, args ...any) error {
	return fault.Refuse(format, args...).WithHint("%s", p.usage)
}

// seconds parses two flags that each give a time, and returns the other words.
func (p *pane) seconds(limitFlag string, limit, interval float64) (total, step time.Duration, words []string, err error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Float64Var(&limit, limitFlag, limit, "")
	flags.Float64Var(&interval, "interval", interval, "")
	if err = flags.Parse(p.args); err != nil && !errors.Is(err, pflag.ErrHelp) {
		err = p.wrong("%w", err)
	} else if valid := limit >= 0 && limit < 1e9 && interval >= 0 && interval < 1e9; !valid {
		err = p.wrong("--%s and --interval take a number of seconds", limitFlag)
	}
	return time.Duration(limit * float64(time.Second)), time.Duration(max(interval, 0.1) * float64(time.Second)), flags.Args(), err
}

// draft reads flags wherever they stand after the target. Every other word, an unknown flag too, is part of the body.
func (p *pane) draft() (d delivery.Draft, forced bool, err error) {
	if len(p.args) == 0 || p.args[0] == "" || strings.HasPrefix(p.args[0], "--") {
		return d, false, p.wrong("send needs a target first")
	}
	d.To = p.args[0]
	var body []string
	for i := 1; i < len(p.args); i++ {
		word := p.args[i]
		switch value := map[string]*string{"--type": &d.Type, "--ref": &d.Ref, "--from": &d.Label}[word]; {
		case value != nil && i+1 == len(p.args):
			return d, false, p.wrong("%s needs a value", word)
		case value != nil:
			i++
			*value = p.args[i]
		case word == "--nudge", word == "--silent", word == "--force-nudge":
			d.Silent, forced = word == "--silent", word == "--force-nudge"
		case word == "--force-target":
			d.ForceTarget = true
		default:
			body = append(body, word)
		}
	}
	if d.Body = strings.Join(body, " "); strings.TrimSpace(d.Body) == "" {
		err = p.wrong("the message is empty")
	}
	return d, forced, err
}

func (p *pane) sendMsg(ctx context.Context) error {
	draft, forced, err := p.draft()
	if err != nil {
		return err
	}
	sent, err := op.Run(ctx, p.entry, op.PaneSend, draft)
	switch {
	case err != nil:
		return err
	case draft.Silent:
		fmt.Printf("queued → %s (no send-time nudge; the courier wakes its reader once that is free)\n", sent.Target)
	case sent.Held != "":
		fmt.Printf("queued → %s (not nudged — %s)\n", sent.Target, plain.Text(sent.Held))
		if forced {
			fmt.Fprintln(os.Stderr, "pane-msg: --force-nudge never types into a draft, a dialog or a shell; the mail goes as soon as it safely can")
		}
	case forced:
		fmt.Printf("queued + nudged (forced) → %s\n", sent.Target)
	default:
		fmt.Printf("queued + nudged → %s (input was clear)\n", sent.Target)
	}
	return nil
}

func readMsgs(peek bool) func(*pane, context.Context) error {
	return func(p *pane, ctx context.Context) error {
		if len(p.args) > 1 {
			return p.wrong("give at most one target")
		}
		got, err := op.Run(ctx, p.entry, op.PaneRead, delivery.FetchOptions{Name: strings.Join(p.args, ""), Peek: peek})
		if err != nil {
			return err
		}
		signal.Ignore(syscall.SIGPIPE)
		_, printErr := fmt.Print(render(got))
		if got.Receipt.Mark != "" {
			got.Receipt.Printed = printErr == nil
			_, err = op.Run(context.WithoutCancel(ctx), p.entry, op.Confirm, got.Receipt)
		}
		if printErr != nil {
			return fault.Refuse("cannot print the mail, so it stays unread: %w", printErr)
		}
		return err
	}
}

func render(got panemail.ReadResult) string {
	var text strings.Builder
	for i, m := range got.Messages {
		ref := ""
		if m.Ref != "" {
			ref = " ref=" + m.Ref
		}
		fmt.Fprintf(&text, "── #%d [%s] from %s%s  %s\n%s\n\n", i+1, m.Type, cmp.Or(m.Label, m.From), ref, m.Created.UTC().Format(time.RFC3339), m.Body)
	}
	switch {
	case got.Total == 0:
		return "(inbox empty)\n"
	case len(got.Messages) == 0:
		return "(no new messages)\n"
	case term.IsTerminal(int(os.Stdout.Fd())):
		return plain.Text(text.String())
	}
	return text.String()
}

func (p *pane) mailboxes(ctx context.Context) error {
	boxes, err := op.Run(ctx, p.entry, op.PaneList, false)
	if err == nil && len(boxes) == 0 {
		fmt.Println("(no mailboxes yet)")
	}
	stale, notSet := strconv.Atoi(os.Getenv("PANE_MSG_STALE_MIN"))
	if notSet != nil {
		stale = 10
	}
	for _, box := range boxes {
		age, minutes := "", int(time.Since(box.Oldest).Minutes())
		if box.Unread > 0 && minutes >= stale {
			age = fmt.Sprintf("  ⚠ STALE %dmin", minutes)
		} else if box.Unread > 0 {
			age = fmt.Sprintf("  (oldest %dmin)", minutes)
		}
		fmt.Printf("%-16s %d unread (%d total)%s\n", plain.Text(box.Key), box.Unread, box.Total, age)
	}
	return err
}

func (p *pane) whoami(ctx context.Context) error {
	box, err := op.Run(ctx, p.entry, op.PaneCount, "")
	fmt.Print(box.Target)
	return err
}

func (p *pane) sweep(ctx context.Context) error {
	window, interval, words, err := p.seconds("window", 90, 10)
	if err != nil || len(words) > 0 {
		return cmp.Or(err, p.wrong("sweep takes no target"))
	}
	changes := watch.On(ctx, p.home.Events())
	for first, end := true, time.Now().Add(window); ; first = false {
		boxes, err := op.Run(ctx, p.entry, op.PaneList, first)
		var left []string
		for _, box := range boxes {
			if box.Unread > 0 {
				left = append(left, fmt.Sprintf("%s (%d)", box.Target, box.Unread))
			}
		}
		switch {
		case err != nil:
			return err
		case len(left) == 0:
			fmt.Println("sweep: all mail is read")
			return nil
		case time.Now().After(end) || changes.Sleep(ctx, min(interval, time.Until(end))) != nil:
			fmt.Printf("sweep: still unread: %s; `handoff doctor` says why\n", plain.Text(strings.Join(left, ", ")))
			return nil
		}
	}
}

// await exits 0 whatever the outcome, since its end is what wakes the agent that runs it.
func (p *pane) await(ctx context.Context) error {
	timeout, interval, words, err := p.seconds("timeout", 3600, 20)
	if err != nil || len(words) > 1 {
		return cmp.Or(err, p.wrong("give at most one target"))
	}
	target := strings.Join(words, "")
	if target == "" && os.Getenv("TMUX_PANE") == "" {
		fmt.Println("pane-inbox-await: not inside tmux, so there is no pane to wait for")
		return nil
	}
	changes := watch.On(ctx, p.home.Events())
	box, err := op.Run(ctx, p.entry, op.PaneCount, target)
	if err != nil {
		return err
	}
	lock, err := files.TryLock(filepath.Join(cmp.Or(p.spool, p.home.Dir), "await-"+url.PathEscape(box.Target)+".lock"))
	if errors.Is(err, files.ErrLocked) {
		fmt.Printf("pane-inbox-await: another is already waiting for %s\n", box.Target)
		return nil
	} else if err != nil {
		return err
	}
	defer lock.Close()
	for end := time.Now().Add(timeout); box.Queued == 0; {
		if time.Now().After(end) || changes.Sleep(ctx, min(interval, time.Until(end))) != nil {
			fmt.Printf("pane-inbox-await: no mail for %s within %gs — run it again to go on waiting\n", box.Target, timeout.Seconds())
			return nil
		}
		if box, err = op.Run(ctx, p.entry, op.PaneCount, target); err != nil {
			return err
		}
	}
	fmt.Printf("📨 %d unread message(s) waiting for %s — run 'pane-msg read'\n", box.Queued, box.Target)
	return nil
}
