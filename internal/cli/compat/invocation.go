package compat

import (
	"context"
	"os"

	"handoff/internal/op"
	"handoff/internal/platform/files"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/home"
)

// invocation is one run of a command of an older tool.
type invocation struct {
	args  []string
	usage string
	home  home.Home
	entry *op.Entry
}

// action is what a command does.
type action func(ctx context.Context, in *invocation) error

// run prepares the invocation, and does the action.
func (in *invocation) run(ctx context.Context, do action) error {
	if err := op.CheckUnix(); err != nil {
		return err
	}
	h, err := home.Find()
	if err != nil {
		return err
	}
	in.home, in.entry = h, newEntry("")
	defer in.entry.Close()
	return do(ctx, in)
}

// newEntry returns the entry of whoever runs this process, in the given scope or else in their own.
func newEntry(scope string) *op.Entry {
	return op.NewEntry(op.Options{Dir: files.Real("."), Env: os.Environ(), Scope: scope, StartCourier: startCourier})
}

func startCourier(h home.Home) {
	if err := daemon.Ensure(h); err != nil {
		remark("WARN: the courier did not start, so idle agents are not rung: %v", err)
	}
}

func (in *invocation) inSandbox() bool { return in.entry.Spool() != "" }
