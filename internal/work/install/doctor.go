package install

import (
	"context"
	"time"
)

// CheckOptions give Check what only its caller can do.
type CheckOptions struct {
	RunDemo  func() error     // passes mail between two stand-in agents
	TryWrite func() error     // opens the store and writes to it
	Report   func(...Finding) // is given each finding as soon as it is made
}

// Check runs the checks of `doctor` that concern no agent, and reports whether the store can be used.
// The checks after that of the store need it, so they stop with it.
func (m Machine) Check(ctx context.Context, opts CheckOptions) (storeWorks bool) {
	opts.Report(m.checkPrograms(ctx)...)
	opts.Report(m.checkNotifiers(time.Now())...)
	opts.Report(m.checkTrash()...)
	opts.Report(m.checkGates(time.Now())...)
	opts.Report(m.checkRoundTrip(opts.RunDemo))
	storeFinding := m.checkStore(opts.TryWrite)
	opts.Report(storeFinding)
	if storeFinding.Status != OK {
		return false
	}
	opts.Report(m.checkCourier(ctx)...)
	opts.Report(m.checkHookLog(time.Now())...)
	return true
}
