package cli

import (
	"fmt"
	"os"
	"sync/atomic"
	"time"

	"handoff/internal/brief"
)

// showProgress keeps one line of a terminal up to date once work has taken a while. progress is nil without a terminal.
func (a *app) showProgress() (progress brief.Progress, clearLine func()) {
	if !isTerminal(a.err) || os.Getenv("TERM") == "dumb" {
		return nil, func() {}
	}
	var line atomic.Value
	line.Store("Working")
	progress = func(step string, done, total int) {
		if total > 0 {
			step = fmt.Sprintf("%s: %d of %d", step, done, total)
		}
		line.Store(step)
	}
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		a.redrawUntil(stop, &line)
	}()
	return progress, func() {
		close(stop)
		<-stopped
	}
}

// redrawUntil draws a line again and again, with the seconds that have passed, and erases it when stop is closed.
func (a *app) redrawUntil(stop <-chan struct{}, line *atomic.Value) {
	began := time.Now()
	erase := "" // Nothing needs erasing before the first line is drawn.
	for {
		select {
		case <-stop:
			fmt.Fprint(a.err, erase)
			return
		case <-time.After(400 * time.Millisecond):
			fmt.Fprintf(a.err, "%s%s (%ds)", erase, line.Load(), int(time.Since(began).Seconds()))
			erase = "\r\x1b[K"
		}
	}
}
