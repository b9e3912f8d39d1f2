package cli

import (
	"context"
	"os"

	"github.com/spf13/cobra"

	"handoff/internal/courier"
	"handoff/internal/op"
	"handoff/internal/platform/files"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/home"
)

func courierCommand(a *app) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "courier",
		Short:   "Control the background process that rings idle agents",
		Long:    "The courier starts by itself with any command or hook that needs it, unless HANDOFF_COURIER is off.",
		Example: "  handoff courier status",
		Args:    cobra.ArbitraryArgs,
		RunE:    needsSubcommand,
	}
	cmd.AddCommand(
		courierVerb("start", "Start it unless it runs", a.startCourierAndWait),
		courierVerb("stop", "End it, until the next command or hook starts it", a.stopCourier),
		courierStatusCommand(a),
		courierVerb("run", "Be the courier, in the foreground", courier.Run),
	)
	return cmd
}

func courierVerb(name, short string, run func(context.Context, home.Home) error) *cobra.Command {
	return &cobra.Command{
		Use:     name,
		Short:   short,
		Example: "  handoff courier " + name,
		Args:    cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := op.CheckUnix(); err != nil {
				return err
			}
			h, err := home.Find()
			if err != nil {
				return err
			}
			return run(cmd.Context(), h)
		},
	}
}

func (a *app) startCourierAndWait(ctx context.Context, h home.Home) error {
	id, err := courier.Start(ctx, h, files.Real("."), os.Environ())
	if err != nil {
		return err
	}
	a.print("The courier is running (pid %d).", id.PID)
	return nil
}

func (a *app) stopCourier(ctx context.Context, h home.Home) error {
	wasRunning, err := daemon.Stop(ctx, h)
	if err != nil {
		return err
	}
	if wasRunning {
		a.print("The courier has stopped.")
	} else {
		a.print("The courier is not running.")
	}
	return nil
}

func courierStatusCommand(a *app) *cobra.Command {
	var asJSON bool
	cmd := courierVerb("status", "Say whether it runs", func(_ context.Context, h home.Home) error {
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
	})
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	return cmd
}
