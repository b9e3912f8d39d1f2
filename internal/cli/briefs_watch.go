package cli

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"handoff/internal/brief"
	"handoff/internal/brief/export"
	"handoff/internal/platform/plain"
)

func watchCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "watch",
		Short:   "Keep HANDOFF.md up to date in the background",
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
	return a.inProject(cmd, func(ctx context.Context, p *brief.Project, _ []string) (err error) {
		if flags.Changed("debounce") {
			p.Config.Daemon.DebounceMS = *debounce
		}
		if flags.Changed("threshold") {
			p.Config.Daemon.ChangeThreshold = *threshold
		}
		w, text := export.WatcherStatus(p), "No watcher is running."
		switch {
		case *foreground:
			return export.Watch(ctx, p, func(format string, args ...any) { a.print("%s", plain.Text(fmt.Sprintf(format, args...))) })
		case *stop && w.Running:
			text = fmt.Sprintf("Watcher stopped (PID: %d)", w.PID)
			w, err = export.Watcher{}, export.StopWatcher(ctx, p)
		case w.Running:
			text = fmt.Sprintf("Watcher running (PID: %d)\nStarted: %s\nRewrites: %d\nChanges since the last: %d", w.PID, w.StartedAt, w.Rewrites, w.Pending)
		case !*stop && !*status:
			w, err = export.StartWatcher(ctx, p)
			text = fmt.Sprintf("Watcher started (PID: %d)\nEnd it with `handoff watch --stop`.", w.PID)
		}
		if err != nil {
			return err
		}
		if *asJSON {
			return a.printJSON(w)
		}
		a.print("%s", text)
		return nil
	})
}
