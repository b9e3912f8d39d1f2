package scheduler

import "runtime/debug"

// busyGCPercent gives the heap room while tasks are worked on. With the courier's own thrifty setting,
// collecting garbage would take a fifth of a run's CPU time.
const busyGCPercent = 300

// collector sets the pace of the process's garbage collector by whether there are tasks.
type collector struct {
	isBusy      bool
	idlePercent int
}

func (c *collector) setBusy(isBusy bool) {
	if isBusy == c.isBusy {
		return
	}
	c.isBusy = isBusy
	if isBusy {
		c.idlePercent = debug.SetGCPercent(busyGCPercent)
	} else {
		debug.SetGCPercent(c.idlePercent)
	}
}
