package cli

import (
	"context"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"handoff/internal/op"
	"handoff/internal/platform/desktop"
	"handoff/internal/platform/files"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/home"
)

// app is what commands share. It opens nothing until a command asks.
type app struct {
	ctx      context.Context // the running command's, for helpers that are not given it
	in       *os.File
	out, err *os.File
	parsed   bool   // the flags and arguments were accepted, so an error is no usage error
	scope    string // --scope
	entry    *op.Entry
}

func newApp() *app { return &app{in: os.Stdin, out: os.Stdout, err: os.Stderr} }

// here returns the entry to hand to op.Run. It is aimed at the current directory, unless at has named another.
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

func (a *app) close() {
	if a.entry != nil {
		a.entry.Close()
	}
}

// keepToLane refuses a command that a model aims at a folder which is not its own.
// It has an entry of its own, since a command may still name its scope.
func keepToLane(cmd *cobra.Command) error {
	in := op.CommandInDir{Command: strings.TrimPrefix(cmd.CommandPath(), "handoff "), Dir: workDir(cmd)}
	_, err := op.Run(cmd.Context(), op.NewEntry(op.Options{Env: os.Environ()}), op.KeepToLane, in)
	return err
}

// ensureCourier starts the courier unless it runs. A failure is only remarked on, since mail still flows at every hook.
func (a *app) ensureCourier(h home.Home) {
	_ = desktop.Remember(h.Desktop(), os.Environ()) // Without this record, notifications go to tmux.
	if err := daemon.Ensure(h); err != nil {
		a.remark("The courier did not start, so idle agents are not rung: %v", err)
	}
}
