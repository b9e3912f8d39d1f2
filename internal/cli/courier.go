package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/core/delivery"
	"handoff/internal/courier"
	"handoff/internal/courier/notify"
	"handoff/internal/op"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/home"
	"handoff/internal/work/fileinbox"
	"handoff/internal/work/relay"
)

// courierJobs lists what the courier does beside ringing.
func courierJobs() []courier.Job {
	return []courier.Job{serveSpools, fileinbox.Watch, notify.Watch, relay.Run}
}

func serveSpools(ctx context.Context, s *delivery.Service) { op.ServeSpools(ctx, s, os.Environ()) }

func courierCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "courier",
		Short:   "Control the background process that rings idle agents",
		Long:    "The courier starts by itself with any command or hook that needs it, unless HANDOFF_COURIER is off.",
		Example: "  handoff courier status",
		Args:    cobra.ArbitraryArgs,
		RunE:    needsSubcommand,
	}
	verb := func(name, short string, run func(context.Context, home.Home) error) *cobra.Command {
		sub := &cobra.Command{Use: name, Short: short, Example: "  handoff courier " + name, Args: cobra.NoArgs,
			RunE: func(cmd *cobra.Command, _ []string) error {
				h, err := teamHome()
				if err != nil {
					return err
				}
				return run(cmd.Context(), h)
			}}
		cmd.AddCommand(sub)
		return sub
	}
	verb("start", "Start it unless it runs", func(ctx context.Context, h home.Home) error {
		if _, err := a.desk("."); err != nil {
			return err
		}
		id, err := daemon.Start(ctx, h)
		if err == nil {
			a.print("The courier is running (pid %d).", id.PID)
		}
		return err
	})
	verb("stop", "End it, until the next command or hook starts it", func(ctx context.Context, h home.Home) error {
		stopped, err := daemon.Stop(ctx, h)
		if stopped && err == nil {
			a.print("The courier has stopped.")
		} else if err == nil {
			a.print("The courier is not running.")
		}
		return err
	})
	var asJSON bool
	verb("status", "Say whether it runs", func(_ context.Context, h home.Home) error {
		id, running := daemon.Running(h)
		switch {
		case asJSON:
			return a.printJSON(map[string]any{"running": running, "pid": id.PID, "log": daemon.LogFile(h)})
		case running:
			a.print("The courier is running (pid %d). Its log is %s.", id.PID, daemon.LogFile(h))
		default:
			a.print("The courier is not running.")
		}
		return nil
	}).Flags().BoolVar(&asJSON, "json", false, "print JSON")
	verb("run", "Be the courier, in the foreground", func(ctx context.Context, h home.Home) error {
		return courier.Run(ctx, h, courierJobs()...)
	})
	return cmd
}
