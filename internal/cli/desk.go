package cli

import (
	"bufio"
	"context"
	"fmt"
	"os"
	"runtime"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/core/delivery"
	"handoff/internal/op/spool"
	"handoff/internal/platform/desktop"
	"handoff/internal/platform/fault"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/home"
)

// scoped gives commands the flag --scope.
func scoped(a *app, commands ...*cobra.Command) []*cobra.Command {
	for _, cmd := range commands {
		cmd.Flags().StringVar(&a.scope, "scope", "", "the team's `name` (default: yours, or this repository's)")
	}
	return commands
}

// teamHome returns the home for a command that needs agents, terminals or the courier.
func teamHome() (home.Home, error) {
	if runtime.GOOS == "windows" {
		return home.Home{}, fault.Refuse("teams and mail do not run on native Windows").WithHint("run handoff and your agents inside WSL")
	}
	return home.Find()
}

// desk opens the store, finds out who is calling, and picks the scope as seen from dir.
func (a *app) desk(dir string) (*delivery.Request, error) {
	if a.opened != nil {
		return a.opened, nil
	}
	h, err := teamHome()
	if err != nil {
		return nil, err
	}
	a.opened, err = delivery.OpenRequest(h, a.scope, dir)
	return a.opened, err
}

// sandbox returns the spool through which this command must work, or "".
func sandbox() string {
	h, err := home.Find()
	if err != nil {
		return ""
	}
	return spool.Needed(h, os.Environ())
}

// call runs an op at our own desk or, from inside a sandbox, through the courier.
func call[In, Out any](ctx context.Context, a *app, op spool.Op[In, Out], in In) (out Out, err error) {
	if dir := sandbox(); dir != "" {
		return op.Call(ctx, dir, a.scope, in)
	}
	first := a.opened == nil
	d, err := a.desk(".")
	if err != nil {
		return out, err
	}
	if first {
		a.ensureCourier(d.Home)
	}
	return op.Run(d, ctx, in)
}

func (a *app) ensureCourier(h home.Home) {
	_ = desktop.Remember(h.Desktop(), os.Environ()) // without it, notifications go to tmux
	if err := daemon.Ensure(h); err != nil {
		a.remark("The courier did not start, so idle agents are not rung: %v", err)
	}
}

// agree asks a person at a terminal a question whose default answer is no.
func (a *app) agree(format string, args ...any) bool {
	if !isTerminal(a.in) {
		return false
	}
	fmt.Fprintf(a.err, format+" [y/N] ", args...)
	answer, _ := bufio.NewReader(a.in).ReadString('\n')
	answer = strings.ToLower(strings.TrimSpace(answer))
	return answer == "y" || answer == "yes"
}
