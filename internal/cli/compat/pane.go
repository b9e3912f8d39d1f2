package compat

import (
	"context"
	"os"
	"runtime"

	"handoff/internal/core/delivery"
	"handoff/internal/op"
	"handoff/internal/op/spool"
	"handoff/internal/platform/fault"
	"handoff/internal/platform/files"
	"handoff/internal/storage/daemon"
	"handoff/internal/storage/home"
)

// pane is one run of a command of an older tool.
type pane struct {
	args  []string
	usage string
	home  home.Home
	spool string // set inside a sandbox
	desk  *delivery.Request
	entry *op.Entry
}

func (p *pane) with(ctx context.Context, run func(*pane, context.Context) error) (err error) {
	if runtime.GOOS == "windows" {
		return fault.Refuse("teams and mail do not run on native Windows").WithHint("run handoff and your agents inside WSL")
	}
	if p.home, err = home.Find(); err != nil {
		return err
	}
	p.spool = spool.Needed(p.home, os.Environ())
	p.entry = op.NewEntry(op.Options{Dir: files.Real("."), Env: os.Environ()})
	err = run(p, ctx)
	if p.desk != nil {
		_ = p.desk.DB.Close() // every commit is on disk already
	}
	return err
}

// open opens the desk, in the given scope if there is one, and sees that the courier runs.
func (p *pane) open(scope string) (err error) {
	if p.desk, err = delivery.OpenRequest(p.home, scope, files.Real("."), os.Environ()); err != nil {
		return err
	}
	p.entry = op.EntryFor(p.desk)
	if err := daemon.Ensure(p.home); err != nil {
		remark("WARN: the courier did not start, so idle agents are not rung: %v", err)
	}
	return nil
}
