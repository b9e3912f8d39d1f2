package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"handoff/internal/brief/export"
	"handoff/internal/op"
	"handoff/internal/platform/plain"
)

func watchCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "watch",
		Short: "Keep HANDOFF.md up to date in the background",
		Long: `Keep HANDOFF.md up to date in the background.

It rewrites the file once enough files have changed and then rested, at most once a minute. It keeps the summary of your
last export, but none of its options. Dotfiles do not count. It looks every 2 to 10 seconds, and logs to .handoff/daemon.log.`,
		Example: "  handoff watch --threshold 1\n  handoff watch --stop",
		Args:    cobra.NoArgs,
	}
	flags := cmd.Flags()
	stop := flags.Bool("stop", false, "end the watcher")
	status := flags.Bool("status", false, "say whether a watcher runs")
	foreground := flags.Bool("no-detach", false, "stay in the foreground")
	debounce := flags.Int("debounce", 0, "how many `ms` the files must rest (default: the setting, or 2000)")
	threshold := flags.Int("threshold", 0, "how many `changes` call for a rewrite (default: the setting, or 3)")
	asJSON := flags.Bool("json", false, "print the watcher's state as JSON")
	cmd.MarkFlagsMutuallyExclusive("stop", "status", "no-detach")
	return a.inProject(cmd, func(ctx context.Context, entry *op.Entry, _ []string) error {
		options := export.WatchOptions{
			Action:     export.WatchStart,
			DebounceMS: ifChanged(cmd, "debounce", debounce),
			Threshold:  ifChanged(cmd, "threshold", threshold),
			Log:        func(format string, args ...any) { a.print("%s", plain.Text(fmt.Sprintf(format, args...))) },
		}
		switch {
		case *foreground:
			options.Action = export.WatchInForeground
		case *stop:
			options.Action = export.WatchStop
		case *status:
			options.Action = export.WatchReport
		}
		result, err := op.Run(ctx, entry, op.WatchBrief, options)
		if err != nil {
			return err
		}
		if *foreground {
			return nil
		}
		if *asJSON {
			return a.printJSON(result.After)
		}
		a.printWatcher(result.Before, result.After)
		return nil
	})
}

func (a *app) printWatcher(before, after export.Watcher) {
	switch {
	case before.Running && after.Running:
		a.print("Watcher running (PID: %d)\nStarted: %s\nRewrites: %d\nChanges since the last: %d",
			after.PID, after.StartedAt, after.Rewrites, after.Pending)
	case before.Running:
		a.print("Watcher stopped (PID: %d)", before.PID)
	case after.Running:
		a.print("Watcher started (PID: %d)\nEnd it with `handoff watch --stop`.", after.PID)
	default:
		a.print("No watcher is running.")
	}
}
