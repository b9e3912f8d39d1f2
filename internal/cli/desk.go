package cli

import (
	"bufio"
	"fmt"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/core/delivery"
	"handoff/internal/op"
	"handoff/internal/op/spool"
	"handoff/internal/platform/desktop"
	"handoff/internal/platform/files"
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
	if err := op.CheckUnix(); err != nil {
		return home.Home{}, err
	}
	return home.Find()
}

// here returns the way to op.Run for a command that is aimed at the current directory, or at the one last given to at.
func (a *app) here() *op.Entry {
	if a.entry == nil {
		a.entry = op.NewEntry(op.Options{Dir: files.Real("."), Env: os.Environ(), Scope: a.scope, StartCourier: a.ensureCourier})
	}
	return a.entry
}

// at is here for a command that --dir aims at another directory.
func (a *app) at(dir string) *op.Entry {
	a.here().SetDir(files.Real(dir))
	return a.entry
}

// desk opens the store for a command that has no row yet.
func (a *app) desk(dir string) (*delivery.Request, error) {
	if a.entry != nil && dir == "." {
		return a.entry.Request(op.NeedsTeam)
	}
	return a.at(dir).Request(op.NeedsTeam)
}

// sandbox returns the spool through which this command must work, or "".
func sandbox() string {
	h, err := home.Find()
	if err != nil {
		return ""
	}
	return spool.Needed(h, os.Environ())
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
