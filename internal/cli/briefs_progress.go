package cli

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"handoff/internal/brief"
)

// showProgress keeps one line of a terminal up to date once work has taken a while. done clears it.
func (a *app) showProgress(p *brief.Project) (done func()) {
	if !isTerminal(a.err) || os.Getenv("TERM") == "dumb" {
		return func() {}
	}
	var line atomic.Value
	line.Store("Working")
	p.Progress = func(step string, done, total int) {
		if total > 0 {
			step = fmt.Sprintf("%s: %d of %d", step, done, total)
		}
		line.Store(step)
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for began, erase := time.Now(), ""; ; erase = "\r\x1b[K" {
			select {
			case <-stop:
				fmt.Fprint(a.err, erase)
				return
			case <-time.After(400 * time.Millisecond):
				fmt.Fprintf(a.err, "%s%s (%ds)", erase, line.Load(), int(time.Since(began).Seconds()))
			}
		}
	}()
	return func() { close(stop); <-stopped }
}
