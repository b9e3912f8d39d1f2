package compat

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/spf13/pflag"

	"handoff/internal/op"
	"handoff/internal/platform/files"
	"handoff/internal/platform/plain"
	"handoff/internal/platform/watch"
)

// waitArgs are the arguments of a command that waits.
type waitArgs struct {
	total, interval time.Duration
	words           []string
}

// parseWait reads --interval and the flag for the total time. Both are in seconds, and so are their defaults.
func (in *invocation) parseWait(totalFlag string, total, interval float64) (waitArgs, error) {
	flags := pflag.NewFlagSet("", pflag.ContinueOnError)
	flags.SetOutput(io.Discard)
	flags.Float64Var(&total, totalFlag, total, "")
	flags.Float64Var(&interval, "interval", interval, "")
	err := flags.Parse(in.args)
	switch {
	case errors.Is(err, pflag.ErrHelp):
		return waitArgs{}, err
	case err != nil:
		return waitArgs{}, in.usageError("%w", err)
	case !isSeconds(total) || !isSeconds(interval):
		return waitArgs{}, in.usageError("--%s and --interval take a number of seconds", totalFlag)
	}
	return waitArgs{
		total:    time.Duration(total * float64(time.Second)),
		interval: time.Duration(max(interval, 0.1) * float64(time.Second)),
		words:    flags.Args(),
	}, nil
}

// isSeconds reports whether a number is a time that a Duration can hold. NaN is not.
func isSeconds(n float64) bool { return n >= 0 && n < 1e9 }

// sweep has the courier ring for all unread mail, and waits until it is read.
func sweep(ctx context.Context, in *invocation) error {
	wait, err := in.parseWait("window", 90, 10)
	if err != nil {
		return err
	}
	if len(wait.words) > 0 {
		return in.usageError("sweep takes no target")
	}
	changes := watch.On(ctx, in.home.Events())
	end := time.Now().Add(wait.total)
	for wake := true; ; wake = false {
		boxes, err := op.Run(ctx, in.entry, op.PaneList, wake)
		if err != nil {
			return err
		}
		var left []string
		for _, box := range boxes {
			if box.Unread > 0 {
				left = append(left, fmt.Sprintf("%s (%d)", box.Target, box.Unread))
			}
		}
		if len(left) == 0 {
			fmt.Println("sweep: all mail is read")
			return nil
		}
		if time.Now().After(end) || changes.Sleep(ctx, min(wait.interval, time.Until(end))) != nil {
			fmt.Printf("sweep: still unread: %s; `handoff doctor` says why\n", plain.Text(strings.Join(left, ", ")))
			return nil
		}
	}
}

// awaitMail succeeds whether or not mail came, since its end is what wakes the agent that runs it.
func awaitMail(ctx context.Context, in *invocation) error {
	wait, err := in.parseWait("timeout", 3600, 20)
	if err != nil {
		return err
	}
	if len(wait.words) > 1 {
		return in.usageError("give at most one target")
	}
	target := strings.Join(wait.words, "")
	if target == "" && os.Getenv("TMUX_PANE") == "" {
		fmt.Println("pane-inbox-await: not inside tmux, so there is no pane to wait for")
		return nil
	}
	changes := watch.On(ctx, in.home.Events())
	box, err := op.Run(ctx, in.entry, op.PaneCount, target)
	if err != nil {
		return err
	}
	writableDir := cmp.Or(in.entry.Spool(), in.home.Dir)
	lock, err := files.TryLock(filepath.Join(writableDir, "await-"+url.PathEscape(box.Target)+".lock"))
	if errors.Is(err, files.ErrLocked) {
		fmt.Printf("pane-inbox-await: another is already waiting for %s\n", box.Target)
		return nil
	}
	if err != nil {
		return err
	}
	defer lock.Close()
	for end := time.Now().Add(wait.total); box.Queued == 0; {
		if time.Now().After(end) || changes.Sleep(ctx, min(wait.interval, time.Until(end))) != nil {
			fmt.Printf("pane-inbox-await: no mail for %s within %gs — run it again to go on waiting\n", box.Target, wait.total.Seconds())
			return nil
		}
		if box, err = op.Run(ctx, in.entry, op.PaneCount, target); err != nil {
			return err
		}
	}
	fmt.Printf("📨 %d unread message(s) waiting for %s — run 'pane-msg read'\n", box.Queued, box.Target)
	return nil
}
